"""From each output's candidates, take the set that is best supported and agrees most."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import NamedTuple

from ctrlsum_plugin.checking.checker import Checker, Source
from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.core.outputs import LABELS
from ctrlsum_plugin.core.support import WEAK
from ctrlsum_plugin.generation.search import Candidate
from ctrlsum_plugin.text.words import words

Candidates = Mapping[str, Sequence[Candidate]]
Classify = Callable[[str, str], Sequence[Candidate]]
"""Given a label's name and a text, its classes with their log-probabilities."""

MOST_CANDIDATES = 12
_MOST_READ = 3
"""Candidates of one output that the backbone reads. Any other is taken to be like those."""
_LACKING_COST = 100.0
"""Of a claim with a number or a name that its source lacks."""
_SURE = math.log(0.9)


class Weights(NamedTuple):
    """Costs are in the search's own unit, log-probability a token. They were chosen on
    validation data."""

    headline: float = 1.0
    """The cost of no support at all, for any output but the summary."""
    summary: float = 0.5
    enough: float = 0.8
    """Support beyond this earns nothing, so most documents need only their best checked."""
    agreement: float = 0.1
    enough_agreement: float = 0.5
    gist: float = 1.0
    consensus: float = 2.0
    """For a line's likeness to its rivals: what most candidates say is seldom a slip."""
    category: float = 0.5
    """What the chosen texts' own category counts for, where the source's has 1."""


def choose(
    candidates: Candidates,
    source: Source,
    checker: Checker,
    classify: Classify,
    gist: str = "",
    weights: Weights = Weights(),  # noqa: B008
) -> dict[str, Candidate]:
    """One candidate for each output that has any. A summary gains by its likeness to `gist`."""
    texts = {name: found for name, found in candidates.items() if found and name not in LABELS}
    chosen = _texts(texts, source, checker, gist, weights)
    written = ". ".join(joined(candidate.text) for candidate in chosen.values())
    for name in filter(candidates.get, LABELS):
        chosen[name] = found = candidates[name][0]
        if found.score < _SURE and written.strip():
            second = {joined(other.text): other.score for other in classify(name, written)}
            least = min(second.values())
            chosen[name] = max(
                candidates[name],
                key=lambda one: one.score + weights.category * second.get(joined(one.text), least),
            )
    return chosen


def claims_of(candidate: Candidate) -> list[str]:
    return [candidate.text] if isinstance(candidate.text, str) else candidate.text


class _Term(NamedTuple):
    """A cost that takes the checker: of a candidate against the source or, with `summary`,
    against the summary of that rank."""

    output: str
    rank: int
    summary: int | None = None
    is_read: bool = False
    """Whether it is what the checker's backbone adds to the estimate of its first stage."""


def _texts(
    texts: Candidates, source: Source, checker: Checker, gist: str, weights: Weights
) -> dict[str, Candidate]:
    """Costs only lower a set's worth. So only the leader's are looked up, one at a time, until a
    leader has none left: it is then the best of all."""

    surcharges: dict[str, list[float]] = {name: [] for name in texts}

    def cost(term: _Term) -> float:
        candidate = texts[term.output][term.rank]
        if term.summary is not None:
            summary = claims_of(texts["summary"][term.summary])
            agreement = checker.summary(summary, source.language).estimate(joined(candidate.text))
            return weights.agreement * max(1 - agreement / weights.enough_agreement, 0)
        weight = weights.summary if term.output == "summary" else weights.headline
        claims, paid = claims_of(candidate), surcharges[term.output]
        estimates = list(map(source.estimate, claims))
        if not term.is_read:
            return weight * fmean([max(1 - one / weights.enough, 0) for one in estimates] or [1])
        if len(paid) >= _MOST_READ:
            return fmean(paid)
        # The chosen set must be read for its record anyway. Only a weak one makes us read more.
        falls = [
            max(min(estimate, weights.enough) - support["score"], 0) / weights.enough
            for estimate, support in zip(estimates, source.check(claims), strict=True)
            if support["score"] < WEAK and "unjudged" not in support
        ]
        paid.append(weight * sum(falls) / max(len(claims), 1))
        return paid[-1]

    def terms_of(ranks: Mapping[str, int]) -> list[_Term]:
        shorter = [name for name in ranks if name != "summary" and "summary" in ranks]
        return [
            *(_Term(name, rank) for name, rank in ranks.items()),
            *(_Term(name, ranks[name], ranks["summary"]) for name in shorter),
            *(_Term(name, rank, is_read=True) for name, rank in ranks.items()),
        ]

    def unchecked(name: str, candidate: Candidate) -> float:
        lacking = sum(bool(source.missing(claim)) for claim in claims_of(candidate))
        text, rivals = joined(candidate.text), texts[name][:MOST_CANDIDATES]
        if name == "summary":
            gain = weights.gist * _likeness(text, gist)
        else:
            gain = weights.consensus * fmean(_likeness(text, joined(one.text)) for one in rivals)
        return candidate.score + gain - _LACKING_COST * lacking

    own = {name: [unchecked(name, one) for one in texts[name][:MOST_CANDIDATES]] for name in texts}
    sets = [
        dict(zip(own, ranks, strict=True))
        for ranks in product(*(range(len(s)) for s in own.values()))
    ]
    worth = [sum(own[name][rank] for name, rank in ranks.items()) for ranks in sets]
    unpaid = [terms_of(ranks) for ranks in sets]
    while unpaid[leader := worth.index(max(worth))]:
        term = unpaid[leader][0]
        price = cost(term)
        for number, terms in enumerate(unpaid):
            if term in terms:
                terms.remove(term)
                worth[number] -= price
    return {name: texts[name][rank] for name, rank in sets[leader].items()}


def _likeness(one: str, other: str) -> float:
    """The F-score of their words."""
    ours, theirs = Counter(words(one)), Counter(words(other))
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)
