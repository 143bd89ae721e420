"""Ranking candidates, against worths that are worked out by hand."""

import math

import pytest

from ctrlsum_plugin.generation.search import Candidate
from ctrlsum_plugin.inference.writing.options import Length
from ctrlsum_plugin.inference.writing.reranking import (
    RankingFeatures,
    agreeing_label,
    least_faulty,
    ranked,
)


class Table:
    """A source and a verifier in one. It knows which claims are weak."""

    def __init__(self, *weak):
        self.weak, self.read = weak, []

    def estimate(self, claim):
        return 0.1 if claim in self.weak else 0.9

    def rule_fault(self, claim):
        return "digit" * claim[0].isdigit()

    def fault(self, claim):
        self.read.append(claim)
        return self.rule_fault(claim) or "weak" * (claim in self.weak)


def candidates(scores):
    return [Candidate(text, score, []) for text, score in scores.items()]


@pytest.mark.parametrize(
    ("weights", "gain"),
    [
        # Likenesses to all three have the means 1/3 and 1/2.
        ({"consensus": 2}, 1 / 3),
        ({"support": 0.5}, 0.5 * (0.9 - 0.1)),
        # "dam bursts" shares one word of two with the guide.
        ({"agreement": 1}, 0.5),
    ],
)
def test_a_feature_makes_up_for_so_much_likelihood_and_no_more(weights, gain):
    for behind, wanted in (gain - 0.01, "dam bursts"), (gain + 0.01, "mayor quits"):
        found = candidates({"mayor quits": 0, "dam bursts": -behind, "dam fails": -2})
        best = ranked(found, RankingFeatures(**weights), None, Table("mayor quits"), "dam holds")[0]
        assert best.text == wanted


@pytest.mark.parametrize(("behind", "wanted"), [(0.4, "a b c d"), (0.6, "a b")])
def test_half_the_length_costs_a_half(behind, wanted):
    assert (
        ranked(candidates({"a b": 0, "a b c d": -behind}), RankingFeatures(), Length(4))[0].text
        == wanted
    )


def test_the_first_that_passes_is_taken_and_at_most_three_are_read():
    found = candidates(dict.fromkeys(["7", "a", "b", "c", "d"], 0))
    table = Table("a")
    assert (least_faulty(found, table).text, table.read) == ("b", ["a", "b"])
    table = Table("a", "b", "c")
    assert (least_faulty(found, table).text, table.read) == ("a", ["a", "b", "c"])


@pytest.mark.parametrize(("sure", "wanted"), [(0.6, "sport"), (0.7, "news")])
def test_a_doubtful_category_follows_what_was_written(sure, wanted):
    def classes(**chances):
        return candidates({name: math.log(chance) for name, chance in chances.items()})

    # At half weight the odds of 4 to 1 become 2 to 1. That overturns 6 to 4, but not 7 to 3.
    first, second = classes(news=sure, sport=1 - sure), classes(sport=0.8, news=0.2)
    assert agreeing_label("category", first, "text", lambda *_: second).text == wanted
