"""Evidence, scores and what they cost."""

import math
import unicodedata

import numpy as np
import pytest

import ctrlsum_plugin
from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.checking.index import SourceIndex
from ctrlsum_plugin.checking.scope import NOT_ENGLISH, TOO_LONG
from ctrlsum_plugin.checking.training.store import balancing_weights
from ctrlsum_plugin.core.document import Document, Section
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.corpus import document_from
from entailers import BIAS, WEIGHTS

SENTENCES = [
    "Harwick beat Stanmoor on Saturday.",
    "Rain kept the ferries in port.",
    "Diego Alvar scored twice before the interval.",
]
TEXT = "\n\n".join(SENTENCES)


def test_the_evidence_is_the_sentences_that_a_claim_draws_on():
    claims = [
        "Alvar scored twice as Harwick beat Stanmoor.",
        "The ferry stayed in port.",
        "Owls hoot.",
    ]
    found = ctrlsum_plugin.check(TEXT, claims)
    evidence = [[TEXT[start:end] for start, end in each["offsets"]] for each in found]
    assert evidence == [SENTENCES[::2], SENTENCES[1:2], []]
    assert found[2]["score"] == 0
    assert ctrlsum_plugin.check(TEXT, " ".join(claims)) == found
    assert ctrlsum_plugin.check(SENTENCES, iter(claims))[1]["offsets"] == [[35, 65]]


def test_a_shared_negation_is_no_evidence():
    (found,) = ctrlsum_plugin.check("Harwick won. Not all came.", "Harwick has not won.")
    assert found["offsets"] == [[0, 12]]


def test_an_accent_stored_apart_is_the_same_letter():
    source, claims = "Zoë ran the café.", ["Zoë ran the café.", "Zoë ran a café."]
    apart = [unicodedata.normalize("NFD", claim) for claim in claims]
    assert ctrlsum_plugin.check(source, apart) == ctrlsum_plugin.check(source, claims)


def test_evidence_is_found_by_meaning():
    (found,) = ctrlsum_plugin.check("It rained. The doctor left.", "A physician departed.")
    assert found["offsets"] == [[11, 27]]


def test_a_heading_is_evidence_with_an_empty_span():
    document = Document("", "It rained. We won.", {}, "", sections=(Section("Owls hoot", 11),))
    assert ctrlsum_plugin.check(document, ["Owls hoot."])[0]["offsets"] == [[11, 11]]


def test_a_score_is_the_head_worked_by_hand():
    """The source has three of its five words of content, and two of its four triples."""
    logit = BIAS + WEIGHTS["missing_name"] + WEIGHTS["words"] * 3 / 5 + WEIGHTS["triples"] * 2 / 4
    (found,) = ctrlsum_plugin.check(TEXT, ["Rain kept the ferries near Oslo."])
    assert found["score"] == pytest.approx(1 / (1 + math.exp(-logit)), abs=1e-3)
    assert found["missing"] == ["Oslo"]


def premise(text, claim):
    index = SourceIndex(document_from({"text": text}, "", 0), "en", lambda x: np.zeros((len(x), 1)))
    return index.retrieve(claim).premise


def test_the_model_reads_the_sentences_around_the_evidence():
    near = "This is a myth. The mayor took a bribe. Nobody believes it."
    assert premise(f"It rained. {near} Owls hoot.", "The mayor took a bribe.") == near


def test_the_model_reads_who_is_speaking():
    chat = 'Ann: Hello. I\'ll bring my tent\nTom: Kay said "I am ill"\nAnn: oh\nTom: yes'
    wanted = 'Ann: Hello. Ann will bring Ann\'s tent. Tom: Kay said "I am ill" Ann: oh. Tom: yes.'
    assert premise(chat, "Ann will bring a tent.") == wanted


def test_a_long_sentence_is_read_where_it_bears_on_the_claim():
    found = premise(["and so on " * 200 + "the owls hoot " + "and so on " * 200], "Owls hoot.")
    assert "owls hoot" in found and len(found.split()) < 60


def test_both_labels_weigh_the_same_in_each_group():
    cells = [("a", 1)] * 3 + [("a", 0), ("b", 0), ("b", 0)]
    assert balancing_weights(cells) == pytest.approx([2 / 3] * 3 + [2, 1, 1])


def test_words_alone_notice_a_swap_and_a_negation():
    source = Checker(entailment=False).source(TEXT)
    assert source.estimate("Harwick beat Stanmoor.") > 0.5
    for claim in (
        "Stanmoor beat Harwick on Saturday.",
        "Harwick didn't beat Stanmoor on Saturday.",
    ):
        assert source.estimate(claim) < 0.5


def test_the_model_reads_no_pair_twice_and_nothing_that_the_first_stage_is_sure_of():
    checker = Checker()
    assert checker.source(SENTENCES[1]).check(["rain kept the ferries in port"])[0]["score"] == 1
    assert checker.tokens == 0
    for _ in range(2):
        checker.source(TEXT).check(["Rain kept the ferries in port?"] * 2)
    # The whole source, the claim, and three tokens around them.
    assert checker.tokens == (once := (6 + 7 + 8) + 7 + 3)
    checker.clear_cache()
    checker.source(TEXT).check(["Rain kept the ferries in port?"])
    assert checker.tokens == 2 * once


def test_a_copied_sentence_is_read_where_its_neighbour_may_deny_it():
    checker = Checker()
    checker.source(f"{SENTENCES[1]} That was made up.").check(SENTENCES[1:2])
    assert checker.tokens > 0


def test_a_headline_is_also_checked_against_the_summary():
    found = Checker().source(TEXT).supports(SENTENCES[0], SENTENCES[1:])
    assert (found["headline"]["score"], found["headline"]["agreement"]) == (1, 0)


@pytest.mark.parametrize(
    ("source", "claim", "reason"),
    [
        ("Der Fahrer war nicht betrunken.", "Der Fahrer war betrunken.", NOT_ENGLISH),
        ("El tren llegó tarde.", "El tren llegó tarde.", NOT_ENGLISH),
        (TEXT, "Harwick hat am Samstag gegen Stanmoor verloren.", NOT_ENGLISH),
        (TEXT, "Rain kept the ferries in port" + " and in port" * 60, TOO_LONG),
    ],
)
def test_what_it_cannot_judge_it_does_not_pass(source, claim, reason):
    checker = Checker()
    (found,) = checker.source(source).check([claim])
    assert (found["score"], found["unjudged"], checker.tokens) == (0, reason, 0)


@pytest.mark.parametrize("arguments", [(None, ["a"]), (3, ["a"]), ("a", 3), ("a", [["b"]])])
def test_wrong_arguments_are_bad_input(arguments):
    with pytest.raises(InputError, match="check"):
        ctrlsum_plugin.check(*arguments)
