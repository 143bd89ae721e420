"""Whose words a sentence reports."""

import random

import pytest

from ctrlsum_plugin.inference.conversation.attribution import Attribution
from ctrlsum_plugin.readers.corpus import document_from

THREAD = """Ann Lee: Why does the nightly build fail after the upgrade?

Bo Wu: Delete the stale cache directory.

Will: Yes, delete the stale cache. Could you update the install guide?

Ann Lee: Sure. I'll book the meeting room for Friday."""


def attribution(text=THREAD):
    return Attribution(document_from({"text": text}, "", 0))


@pytest.mark.parametrize(
    "claim",
    [
        "Ann Lee asks why the nightly build fails.",
        "Bo and Will recommend deleting the stale cache.",
        "Ann will book the meeting room for Friday.",
        "Ann will update the install guide.",
        "Ann says that the install guide will be updated.",
        "Will asks Ann to update the install guide.",
        "Ann agrees to delete the stale cache directory.",
        "Ann Lee said: “I'll book the meeting room for Friday.”",
        "The nightly build fails after the upgrade.",
        "Bo's advice is about the nightly build.",
    ],
)
def test_a_true_report_passes(claim):
    assert not attribution().fault(claim)


@pytest.mark.parametrize(
    "claim",
    [
        "Bo Wu asks why the nightly build fails.",
        "Wu asks why the nightly build fails.",
        "Ann and Will recommend deleting the stale cache.",
        "Will will book the meeting room for Friday.",
        "Ann asks why the build fails, and Bo will book the meeting room.",
        "I'll book the meeting room for Friday.",
        "Delete the stale cache directory.",
        "Ann says that the nightly build fails after the upgrade and that the cache is stale.",
        "According to Ann, the stale cache directory should be deleted.",
    ],
)
def test_words_under_the_wrong_name_are_caught(claim):
    assert attribution().fault(claim)


def test_the_stand_in_quotes_the_one_who_spoke():
    found = attribution()
    assert found.stand_in("Bo will book the meeting room.") == (
        "Ann Lee said: “I'll book the meeting room for Friday.”"
    )
    assert found.stand_in("Will wonders why the build fails.").startswith("Ann Lee asked: “Why")
    assert found.stand_in("Bo likes jazz.") == ""


@pytest.mark.parametrize("seed", range(5))
def test_a_promise_belongs_to_its_maker_whatever_the_labels(seed):
    draw = random.Random(seed)
    names = draw.sample(["Speaker 1", "Speaker 11", "Dr. Ito", "altheim", "C++ Lead", "Zoë"], 3)
    tasks = draw.sample(["paint the fence", "order new chairs", "phone the bank", "mend a tap"], 3)
    promised = list(zip(names, tasks, strict=True))
    lines = [f"{name}: I'll {task}." for name, task in promised] + [f"{n}: Bye." for n in names]
    found = attribution("\n\n".join(lines))
    for name in names:
        for maker, task in promised:
            assert bool(found.fault(f"{name} will {task}.")) == (name != maker)


def test_text_with_no_speakers_has_nothing_to_misattribute():
    assert not attribution("The build fails.").fault("Ann says that the build fails.")
