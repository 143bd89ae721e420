"""Whether two sentences on one matter disagree in a figure."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctrlsum_plugin.checking.facts.numbers import MONTHS, is_no_count
from ctrlsum_plugin.checking.facts.quantities import Quantity, quantities_in
from ctrlsum_plugin.checking.facts.terms import Sentence
from ctrlsum_plugin.checking.facts.units import meanings
from ctrlsum_plugin.text.words import words

_YEARS = range(1800, 2101)
_MONTHS = {*MONTHS, *(month[:3] for month in MONTHS), "sept"}
# How many tokens before and after a number tell what it counts.
_BEFORE, _AFTER = 10, 4
_BETWEEN_DATES = 0.7
_CLOCK = re.compile(r"\b\d\d?:\d\d\b")
_CLAUSE_END = re.compile(r"[,;:] |[—–()，；。、]")
# These find digits that are part of something else, as in "COVID-19", "9/11" and "4:30".
_GLUED_BEFORE, _GLUED_AFTER = re.compile(r"(?:[A-Za-z]-?|\d[/:])$"), re.compile(r"[/:]\d")


class Figure(NamedTuple):
    value: float
    kind: str
    """A currency, a percentage, a year or a day. It is empty for any other."""
    phrase: str
    """The words around it, with the same number in the place of any. It is empty where the number
    stands alone, as the year of a citation does."""


def figures_in(sentence: Sentence) -> list[Figure]:
    return [
        Figure(quantity.value, _kind(quantity), _phrase(quantity))
        for quantity in quantities_in(sentence)
        if not is_no_count(sentence.tokens, quantity.number) and not _is_glued(quantity)
    ]


def competing_figures(
    ours: Sequence[Figure], theirs: Sequence[Figure]
) -> Iterator[tuple[Figure, Figure]]:
    """Pairs of one kind, of which neither is in the other's sentence."""
    ours, theirs = _unmatched(ours, theirs), _unmatched(theirs, ours)
    return ((one, other) for one in ours for other in theirs if one.kind == other.kind)


def is_altered(one: Sentence, other: Sentence) -> bool:
    """Whether they give two times of day, or the same numbers with another unit or in each other's
    place."""
    times = [set(_CLOCK.findall(sentence.text)) for sentence in (one, other)]
    if all(times) and times[0].isdisjoint(times[1]):
        return True
    ours, theirs = (
        {quantity.value: meanings(quantity.unit) for quantity in quantities_in(s) if quantity.unit}
        for s in (one, other)
    )
    if any(ours[v] and theirs[v] and ours[v].isdisjoint(theirs[v]) for v in ours.keys() & theirs):
        return True
    first, second = ([t for t in s.terms if not t.startswith("#")] for s in (one, other))
    is_shuffled = one.number_terms != other.number_terms and sorted(one.number_terms) == sorted(
        other.number_terms
    )
    return is_shuffled and first == second


def distance(one: Figure, other: Figure) -> float:
    """How far apart two figures are, from 0 to 1. Two counts of one thing are seldom far apart. Any
    two dates are near, so they get a fixed distance."""
    if one.kind in ("year", "day"):
        return _BETWEEN_DATES
    low, high = sorted((abs(one.value), abs(other.value)))
    return min(math.log(high / low), 1) if low else float(high > 0)


def _unmatched(figures: Sequence[Figure], others: Sequence[Figure]) -> list[Figure]:
    values = {other.value for other in others}
    return [figure for figure in figures if figure.value not in values]


def _is_glued(quantity: Quantity) -> bool:
    sentence, (first, after, _) = quantity.sentence, quantity.number
    start, end = sentence.tokens[first].start, sentence.tokens[after - 1].end
    is_glued = _GLUED_BEFORE.search(sentence.text, max(start - 2, 0), start)
    return sentence.text[start].isdigit() and bool(
        is_glued or _GLUED_AFTER.match(sentence.text, end)
    )


def _phrase(quantity: Quantity) -> str:
    text, tokens, (first, after, _) = (
        quantity.sentence.text,
        quantity.sentence.tokens,
        quantity.number,
    )
    before = text[tokens[max(first - _BEFORE, 0)].start : tokens[first].start]
    following = text[tokens[after - 1].end : tokens[: after + _AFTER][-1].end]
    before, following = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(following)[0]
    return f"{before}10{following}".strip() if words(before + following) else ""


def _kind(quantity: Quantity) -> str:
    first, after, _ = quantity.number
    tokens = quantity.sentence.tokens
    if quantity.unit and not quantity.unit.isalpha():
        return quantity.unit
    if tokens[first].text.isdecimal() and quantity.value in _YEARS:
        return "year"
    beside = (token.key for token in tokens[max(first - 2, 0) : after + 2] if token.text.istitle())
    return "day" if quantity.value <= 31 and not _MONTHS.isdisjoint(beside) else ""
