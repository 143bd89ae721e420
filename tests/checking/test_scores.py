"""Evidence, scores and what they cost."""

import json
import math
import unicodedata

import pytest

import ctrlsum_plugin
from commands import ROOT
from ctrlsum_plugin.backends.int8.entailment.runtime import MODEL
from ctrlsum_plugin.backends.pretrained import is_whole, local_folder
from ctrlsum_plugin.checking.checker import NOT_ENGLISH, WEIGHTS, Checker
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError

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


def test_a_score_is_the_regression_worked_by_hand():
    """The tiny model always says 0.6, 0.3 and 0.1. Of four triples, the source has two."""
    weight = json.loads(WEIGHTS.read_bytes())["entailment"]
    logit = weight["bias"] + weight["missing"] + weight["triples"] * 0.5
    logit += weight["copied_and_contradicted"] * 0.5**2 * math.log(1 / 9)
    logit += weight["entailed"] * math.log(0.6 / 0.4) + weight["contradicted"] * math.log(1 / 9)
    (found,) = ctrlsum_plugin.check(TEXT, ["Rain kept the ferries near Oslo."])
    assert found["score"] == pytest.approx(1 / (1 + math.exp(-logit)), abs=1e-3)
    assert found["missing"] == ["Oslo"]


def test_a_claim_of_two_sentences_is_also_judged_by_the_nearer_alone():
    class Recording(Checker):
        def verdicts(self, pairs):
            self.pairs = pairs
            return [[math.log(p) for p in each] for each in ((0.8, 0.1, 0.1), (0.1, 0.1, 0.8))]

    checker, claim = Recording(), "Diego Alvar scored twice on Saturday."
    (features,) = checker.source(TEXT).features([claim])
    assert checker.pairs == [(" ".join(SENTENCES[::2]), claim), (SENTENCES[2], claim)]
    assert features["entailed"] == pytest.approx(math.log(4))
    # The source has two of its four triples.
    assert features["copied_and_contradicted"] == pytest.approx(0.5**2 * math.log(4))


def test_words_alone_notice_a_swap_and_a_negation():
    source = Checker(entailment=False).source(TEXT)
    assert source.estimate("Harwick beat Stanmoor.") > 0.5
    for claim in (
        "Stanmoor beat Harwick on Saturday.",
        "Harwick didn't beat Stanmoor on Saturday.",
    ):
        assert source.estimate(claim) < 0.5


def test_the_model_reads_no_pair_twice_and_no_copied_sentence():
    checker = Checker()
    assert checker.source(TEXT).check(["rain kept the ferries in port"])[0]["score"] == 1
    assert checker.tokens == 0
    for _ in range(2):
        checker.source(TEXT).check(["Rain kept the ferries in port?"] * 2)
    # Six words and a mark each, and four tokens around them.
    assert checker.tokens == 7 + 7 + 4


def test_a_headline_is_also_checked_against_the_summary():
    found = Checker().source(TEXT).supports(SENTENCES[0], SENTENCES[1:])
    assert (found["headline"]["score"], found["headline"]["agreement"]) == (1, 0)


def test_another_language_needs_no_model_and_gets_a_note():
    checker = Checker()
    source = checker.source(Document("", "Der Zug kam spät an.", {}, "", language="de"))
    assert 0 < source.check(["Der Zug kam früh an."])[0]["score"] < 1
    assert (checker.tokens, source.notes) == (0, [NOT_ENGLISH])


@pytest.mark.parametrize("arguments", [(None, ["a"]), (3, ["a"]), ("a", 3), ("a", [["b"]])])
def test_wrong_arguments_are_bad_input(arguments):
    with pytest.raises(InputError, match="check"):
        ctrlsum_plugin.check(*arguments)


@pytest.mark.slow
def test_the_real_model_tells_the_cases_apart(monkeypatch):
    """The weights were fitted to these, so this guards the whole path; it measures nothing."""
    if not ((folder := local_folder(MODEL)) and is_whole(folder, weights=True)):
        pytest.skip("the entailment model is not downloaded")
    monkeypatch.delenv("CTRLSUM_CHECKER")
    checker = Checker()
    lines = (ROOT / "examples/checker/cases.jsonl").read_text(encoding="utf-8").splitlines()
    for case in map(json.loads, lines[:3]):
        source = checker.source(case.pop("text"))
        true = [each["score"] for each in source.check(case.pop("supported"))]
        false = [each["score"] for claims in case.values() for each in source.check(claims)]
        assert max(false) < min(0.5, *true)
