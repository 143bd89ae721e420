"""A quantity is compared whole: its value, its sign, its bound, and its unit or currency."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ctrlsum_plugin.checking.facts.numbers import ORDINAL_ENDINGS, Number
from ctrlsum_plugin.checking.facts.terms import Sentence
from ctrlsum_plugin.checking.facts.tokens import FUNCTION_WORDS
from ctrlsum_plugin.checking.facts.units import converted, meanings

_SIGN = re.compile(r"(?:(?<![\w%)\-–])(?<!\d )(?P<mark>[-−–+])|\b(?:minus|negative) )$", re.I)
_BELOW_ZERO = re.compile(r"(?: ?\S+){0,2} below (?:zero|freezing)", re.IGNORECASE)
_FALL = re.compile(r"(?i)\b(?:f[ae]ll|drop|decl|decreas|down|los[ste]|lower|shr[aiu]nk|cut|reduc)")
_BOUND = re.compile(
    r"(?i)(?:(?P<denied>\b(?:no|not) )?(?:(?P<above>[>≥]=?|\b(?:more than|greater than|at least))"
    r"|[<≤]=?|\b(?:less than|fewer than|at most))) ?$"
)
_UNIT = re.compile(
    r"[ \u00a0\u202f-]?(?:(?P<percent>per ?cent\b)|(?P<points>percentage points?)"
    r"|(?:(?:°|degrees? ) ?(?=[CF]\b|[Cc]elsius|[Ff]ahrenheit))?"
    r"(?P<word>[^\W\d_]+(?![\w.'’]\w)|[^\w\s,.;:!?'’\"“”()\[\]/&|–—-]))"
)
_REACH = 24
"""The number of characters before a number that are searched for its sign and its bound."""


class Quantity(NamedTuple):
    number: Number
    sentence: Sentence
    start: int
    end: int
    """The quantity is `sentence.text[start:end]`, including its sign, bound and unit."""
    sign: int
    """The sign is -1 or 1, or 0 if none is written. `bound` is -1 for "less than" and 1 for
    "more"."""
    bound: int
    unit: str
    """The currency before it or else the word after it, which may be no unit at all."""

    @property
    def value(self) -> float:
        """The signed value. An ambiguous "5m" is read as metres."""
        return self.number.values[-1 if self.unit == "m" else 0] * (self.sign or 1)

    @property
    def is_negative(self) -> bool | None:
        """None for the 3% of "fell by 3%", which the source may write as -3%."""
        return None if not self.sign and _FALL.search(self.sentence.text) else self.sign < 0


class KnownQuantities:
    """The quantities of a source."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._all = [one for sentence in sentences for one in quantities_in(sentence)]
        self._by_value: defaultdict[float, list[Quantity]] = defaultdict(list)
        for quantity in self._all:
            for value in quantity.number.values:
                self._by_value[value].append(quantity)

    def is_altered(self, ours: Quantity) -> bool:
        """Whether the source has its value, but with another sign, bound, unit or currency."""
        same = [one for value in ours.number.values for one in self._by_value.get(value, ())]
        fitting = [one for one in same if not _conflict(ours, one)]
        if len(fitting) == len(same) or any(one.unit == ours.unit for one in fitting):
            return False
        # A bare 5 elsewhere does not support "5 g" where the dose is "5 mg".
        content = set(ours.sentence.content)
        nearest = max(same, key=lambda one: len(content.intersection(one.sentence.content)))
        is_confirmed = any(
            one.sentence is nearest.sentence or (one.unit and _is_one_unit(ours.unit, one.unit))
            for one in fitting
        )
        return not is_confirmed and not self.has_in_another_unit(ours)

    def has_in_another_unit(self, ours: Quantity) -> bool:
        """Whether the source has it in another unit, as 5 miles for 8 km, to the claim's
        precision."""
        if not ours.unit or not self._all or not (units := meanings(ours.unit)):
            return False
        last_digit = 10.0 ** -len(f"{ours.value:f}".rstrip("0").partition(".")[2])
        margin = min(last_digit / 2, abs(ours.value) / 20)
        return any(
            math.isclose(converted(one.value, theirs, unit), ours.value, abs_tol=margin)
            for one in self._all
            if one.unit and units.isdisjoint(meanings(one.unit))
            for theirs, unit in product(meanings(one.unit), units)
        )


def quantities_in(sentence: Sentence) -> Iterator[Quantity]:
    text, tokens = sentence.text, sentence.tokens
    for number in sentence.numbers:
        start, end, unit = tokens[number.first].start, tokens[number.after - 1].end, ""
        before = tokens[number.first - 1] if number.first else None
        if (before and unicodedata.category(before.text[0]) == "Sc") or (
            before and len(before.text) == 3 and before.text.isupper() and _is_money(before.text)
        ):
            start, unit = before.start, before.text
        elif (after := _UNIT.match(text, end)) and _may_be_unit(after):
            end = after.end()
            unit = "%" if after["percent"] else "pp" if after["points"] else after["word"]
        elif len(number.values) > 1 and tokens[number.after - 1].key == "m":
            unit = "m"
        sign = -1 if _BELOW_ZERO.match(text, end) else 0
        if mark := _SIGN.search(text, max(start - _REACH, 0), start):
            start, sign = mark.start(), 1 if mark["mark"] == "+" else -1
        bound = 0
        if mark := _BOUND.search(text, max(start - _REACH, 0), start):
            start, bound = mark.start(), 1 if bool(mark["above"]) != bool(mark["denied"]) else -1
        yield Quantity(number, sentence, start, end, sign, bound, unit)


def _may_be_unit(after: re.Match[str]) -> bool:
    """To Pint "in", "at" and "as" are units, and the "st" of "21st" is a stone."""
    word = (after["word"] or "").lower()
    return word not in FUNCTION_WORDS - {"am"} and word not in ORDINAL_ENDINGS


def _is_money(code: str) -> bool:
    return code in meanings(code)


def _conflict(ours: Quantity, theirs: Quantity) -> bool:
    if {ours.is_negative, theirs.is_negative} == {True, False} or ours.bound * theirs.bound < 0:
        return True
    if not (ours.unit and theirs.unit) or _is_one_spelling(ours.unit, theirs.unit):
        return False
    # The m of "5m people" is a million.
    if "m" in (ours.unit, theirs.unit) and ours.number.values[0] == theirs.number.values[0] >= 1e6:
        return False
    both_are_units = meanings(ours.unit) and meanings(theirs.unit)
    return bool(both_are_units) and not _is_one_unit(ours.unit, theirs.unit)


def _is_one_spelling(one: str, other: str) -> bool:
    """Letter case tells mW from MW, unless one of the texts has lost its capitals."""
    if len(one) > 3 or len(other) > 3 or one.islower() or other.islower():
        return one.lower().removesuffix("s") == other.lower().removesuffix("s")
    return one == other


def _is_one_unit(one: str, other: str) -> bool:
    return _is_one_spelling(one, other) or not meanings(one).isdisjoint(meanings(other))
