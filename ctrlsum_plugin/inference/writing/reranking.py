"""Rank an output's candidates by a linear model, and take the best one that passes the check."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ctrlsum_plugin.checking.checker import Source
from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.core.outputs import LABELS
from ctrlsum_plugin.generation.search import Candidate
from ctrlsum_plugin.inference.writing.options import Length
from ctrlsum_plugin.inference.writing.verification import Verifier
from ctrlsum_plugin.text.words import words

Candidates = Mapping[str, Sequence[Candidate]]
Classify = Callable[[str, str], Sequence[Candidate]]
"""Given a label's name and a text, its classes with their log-probabilities."""
Fault = Callable[[str], str]

MOST_CANDIDATES = 12
_MOST_READ = 3
"""How many candidates of one output the entailment model reads at most."""
_CONFIDENT_LABEL = math.log(0.9)
_WRITTEN_WEIGHT = 0.5
"""The weight of a label's prediction from the chosen texts. That from the source has 1."""
_STEM_LETTERS = 6


class RankingFeatures(NamedTuple):
    """A candidate's features, or their weights. A folder with no weights gets these."""

    likelihood: float = 1.0
    """The search's score: the mean log-probability of a token."""
    length_miss: float = -1.0
    """The share by which it misses the length that was asked for."""
    repeats: float = -0.2
    """How many long words a line says again: "Robustness against adversarial adversaries"."""
    support: float = 0.0
    """The mean estimate of the checker's first stage."""
    consensus: float = 0.0
    """Its mean word overlap with the other candidates, as in minimum Bayes risk decoding."""
    agreement: float = 0.0
    """A headline's word overlap with the summary, or a summary's with the brief's guide."""


def features_of(
    candidates: Sequence[Candidate], length: Length | None, source: Source | None, guide: str
) -> list[RankingFeatures]:
    """Without a source, the last three features are zero."""
    texts, found = [joined(one.text) for one in candidates], []
    for candidate, text in zip(candidates, texts, strict=True):
        claims = claims_of(candidate)
        miss = abs(length.of(claims) / max(length.amount, 1) - 1) if length else 0.0
        stems = [word[:_STEM_LETTERS] for word in words(text) if len(word) >= _STEM_LETTERS]
        repeats = len(stems) - len(set(stems)) if isinstance(candidate.text, str) else 0
        own = RankingFeatures(candidate.score, miss, repeats)
        if source:
            own = own._replace(
                support=fmean([*map(source.estimate, claims)] or [0]),
                consensus=fmean(_word_f1(text, other) for other in texts),
                agreement=_word_f1(text, guide),
            )
        found.append(own)
    return found


def ranked(
    candidates: Sequence[Candidate],
    weights: RankingFeatures,
    length: Length | None = None,
    source: Source | None = None,
    guide: str = "",
) -> list[Candidate]:
    """The distinct candidates, best first."""
    unique: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda one: -one.score):
        unique.setdefault(joined(candidate.text), candidate)
    if len(candidates := [*unique.values()][:MOST_CANDIDATES]) < 2:
        return candidates
    scores = [
        sum(weight * value for weight, value in zip(weights, own, strict=True))
        for own in features_of(candidates, length, source, guide)
    ]
    return [candidates[at] for at in sorted(range(len(scores)), key=lambda at: -scores[at])]


def least_faulty(candidates: Sequence[Candidate], verifier: Verifier) -> Candidate:
    """The first with no fault, or else the one with the smallest share of faulty claims."""

    def share(fault: Fault, candidate: Candidate) -> float:
        return fmean([bool(fault(claim)) for claim in claims_of(candidate)] or [1])

    read = []
    for one in sorted(candidates, key=lambda one: share(verifier.rule_fault, one))[:_MOST_READ]:
        read.append((share(verifier.fault, one), one))
        if not read[-1][0]:
            break
    return min(read, key=lambda pair: pair[0])[1]


def agreeing_label(
    name: str, classes: Sequence[Candidate], written: str, classify: Classify
) -> Candidate:
    """A doubtful class gives way to the one that is likeliest for both the source and the texts."""
    if classes[0].score >= _CONFIDENT_LABEL or not written.strip():
        return classes[0]
    second = {joined(one.text): _WRITTEN_WEIGHT * one.score for one in classify(name, written)}
    least = min(second.values())
    return max(classes, key=lambda one: one.score + second.get(joined(one.text), least))


def choose(candidates: Candidates, source: Source, classify: Classify) -> dict[str, Candidate]:
    """One candidate for each output that has any, with the default weights and no rewriting."""
    chosen = {
        name: least_faulty(ranked(found, RankingFeatures()), Verifier(source))
        for name, found in candidates.items()
        if found and name not in LABELS
    }
    written = ". ".join(joined(candidate.text) for candidate in chosen.values())
    for name in filter(candidates.get, LABELS):
        chosen[name] = agreeing_label(name, candidates[name], written, classify)
    return chosen


def claims_of(candidate: Candidate) -> list[str]:
    return [candidate.text] if isinstance(candidate.text, str) else candidate.text


def _word_f1(one: str, other: str) -> float:
    ours, theirs = Counter(words(one)), Counter(words(other))
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)
