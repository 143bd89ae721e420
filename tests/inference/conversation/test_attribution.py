"""Whose words a sentence reports."""

import random

import pytest

from ctrlsum_plugin.inference.conversation.attribution import (
    MISATTRIBUTED,
    REFUSED,
    UNSPOKEN_STANCE,
    Attribution,
)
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
        "They will book the meeting room for Friday.",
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


DISPUTE = """Ines: I think we should patch the library roof and replace it in five years.

Karl: I disagree. We should replace the whole roof this summer.

Ruth: Karl is right. A patch would not last.

Ines: I can see that I am outvoted."""


@pytest.mark.parametrize(
    ("claim", "fault"),
    [
        ("Ruth agreed with Karl.", ""),
        ("Karl disagreed with Ines.", ""),
        ("Karl did not agree with Ines.", ""),
        ("Karl thinks that the library roof should be replaced this summer.", ""),
        ("Ruth agreed with Ines and Karl.", UNSPOKEN_STANCE),
        ("Karl agrees with Ruth.", UNSPOKEN_STANCE),
        ("Karl agrees.", UNSPOKEN_STANCE),
        ("Ruth disagreed with Karl.", UNSPOKEN_STANCE),
        ("Ruth says that a patch would not last and agrees with Ines.", UNSPOKEN_STANCE),
        ("Ines thinks that the library roof should be replaced this summer.", MISATTRIBUTED),
    ],
)
def test_a_side_is_reported_only_for_those_who_took_it(claim, fault):
    assert attribution(DISPUTE).fault(claim) == fault


@pytest.mark.parametrize(
    ("further", "reply", "fault"),
    [
        ("", "No, I need my money back.", REFUSED),
        ("", "Thanks. I'd rather have my money back.", REFUSED),
        ("", "No problem, Monday suits me.", ""),
        ("Is there anything else?", "No, thanks.", ""),
    ],
)
def test_a_refused_offer_is_not_reported_as_taken_up(further, reply, fault):
    offer = "I can send a replacement on Monday."
    found = attribution(f"Ann: My parcel is lost.\n\nAgent: {offer} {further}\n\nAnn: {reply}")
    assert found.fault("Agent will send a replacement.") == fault
    assert found.fault("Agent offered to send a replacement.") == ""
    assert ("Ann replied: “" in found.stand_in("Agent will send a replacement.")) == bool(fault)


def test_the_stand_in_is_for_the_half_that_was_misattributed():
    claim = "Ann says that the nightly build fails after the upgrade and that the cache is stale."
    assert attribution().stand_in(claim) == "Bo Wu said: “Delete the stale cache directory.”"
