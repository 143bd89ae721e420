"""Choosing together, against trying every set."""

import math
import random
from itertools import product

import pytest

from ctrlsum_plugin.generation.search import Candidate
from ctrlsum_plugin.inference.writing.choosing import Weights, choose

WEIGHTS = Weights(
    headline=1, summary=0.5, enough=0.8, agreement=0.2, enough_agreement=0.5, category=1
)


class Table:
    """A source and a checker in one, with scores that are looked up."""

    language = "en"

    def __init__(self, score, estimate=None):
        self.score, self.estimate, self.asked = score, estimate or score, []

    def missing(self, claim):
        return []

    def check(self, claims):
        self.asked += claims
        return [{"score": self.score(claim)} for claim in claims]

    def summary(self, sentences, language):
        return Table(lambda headline: self.score(f"{headline} {sentences[0]}"))


def candidates(rng):
    return {
        "headline": [Candidate(f"h{n}", -0.1 * n * rng.random(), []) for n in range(4)],
        "summary": [Candidate([f"s{n}"], -0.1 * n * rng.random(), []) for n in range(4)],
    }


@pytest.mark.parametrize("seed", range(20))
def test_it_finds_the_best_set(seed):
    found, table = (
        candidates(random.Random(seed)),
        Table(lambda key: random.Random(f"{seed}{key}").random()),
    )

    def worth(pair):
        headline, summary = pair
        keys = headline.text, summary.text[0], f"{headline.text} {summary.text[0]}"
        own, theirs, agreement = map(table.score, keys)
        support = min(own, 0.8) / 0.8 + 0.5 * min(theirs, 0.8) / 0.8
        return headline.score + summary.score + support + 0.2 * min(agreement, 0.5) / 0.5

    chosen = choose(found, table, table, None, weights=WEIGHTS)
    assert tuple(chosen.values()) == max(product(*found.values()), key=worth)


def test_only_the_leaders_are_checked_where_they_are_well_supported():
    table = Table(lambda key: 0.9)
    choose(candidates(random.Random(0)), table, table, None, weights=WEIGHTS)
    assert table.asked == ["h0", "s0"]


def test_a_leader_that_proves_weak_gives_way_and_few_are_read():
    found = {"headline": [Candidate(f"h{n}", -0.01 * n, []) for n in range(8)]}
    table = Table(lambda key: 0.1 if key == "h0" else 0.9, estimate=lambda key: 0.9)
    assert choose(found, table, table, None, weights=WEIGHTS)["headline"].text == "h1"
    table = Table(lambda key: 0.1, estimate=lambda key: 0.9)
    assert choose(found, table, table, None, weights=WEIGHTS)["headline"].text == "h0"
    assert table.asked == ["h0", "h1", "h2"]


@pytest.mark.parametrize(("sure", "wanted"), [(0.6, "sport"), (0.85, "news")])
def test_a_doubtful_category_follows_what_was_written(sure, wanted):
    def classes(**chances):
        return [Candidate(name, math.log(chance), []) for name, chance in chances.items()]

    # 0.6 * 0.2 < 0.4 * 0.8, but 0.85 * 0.2 > 0.15 * 0.8.
    found = candidates(random.Random(0)) | {"category": classes(news=sure, sport=1 - sure)}
    table = Table(lambda key: 0.9)
    chosen = choose(found, table, table, lambda *_: classes(sport=0.8, news=0.2), weights=WEIGHTS)
    assert chosen["category"].text == wanted


def test_of_summaries_nearly_as_likely_the_one_most_like_the_gist_wins():
    found = {"summary": [Candidate(["dogs bark"], -0.2, []), Candidate(["cats purr"], -0.3, [])]}
    table = Table(lambda key: 0.9)
    chosen = (choose(found, table, table, None, gist)["summary"].text for gist in ("", "Cats nap"))
    assert list(chosen) == [["dogs bark"], ["cats purr"]]


@pytest.mark.parametrize(("behind", "wanted"), [(0.3, "dam bursts"), (0.4, "mayor quits")])
def test_of_headlines_nearly_as_likely_the_one_most_like_the_others_wins(behind, wanted):
    # Mean likenesses of 1/3 and 1/2, at a weight of 2, differ by 1/3.
    scores = {"mayor quits": 0, "dam bursts": -behind, "dam fails": -1}
    found = {"headline": [Candidate(text, score, []) for text, score in scores.items()]}
    table = Table(lambda key: 0.9)
    assert choose(found, table, table, None)["headline"].text == wanted
