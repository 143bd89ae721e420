"""The numbers and dates in a text, by value: "40" is "forty", and "£1.2m" is "1.2 million"."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from text_to_num import find_numbers

from ctrlsum_plugin.checking.facts.tokens import Token, tokenize

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH_OF = {form: name for name in MONTHS for form in (name, name[:3])} | {"sept": "september"}
_VERBS = ("may", "march")
_LAST_DAY = 31
_SPELT_IN = ("da", "de", "en", "es", "fr", "it", "nl", "pt")
_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "k": 1e3, "万": 1e4, "億": 1e8}
_SCALES |= dict.fromkeys(("million", "mn", "m"), 1e6) | dict.fromkeys(("billion", "bn", "b"), 1e9)
_SCALES |= dict.fromkeys(("trillion", "tn", "trn"), 1e12)
# These words imply a number.
_IMPLIED = dict.fromkeys(("twice", "pair", "couple", "duo", "twins", "brace"), 2)
_IMPLIED |= {"trio": 3, "thrice": 3, "decade": 10, "dozen": 12}
# These are pronouns, articles or adverbs as often as they are numbers.
_NO_COUNT = {"one", "first", "ein", "eine", "een", "en", "et", "un", "une", "uno", "una", "um"}
ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_NEAR = 6

# Tokenized corpora write "13, 500" and "1. 7".
_SPACED_NUMBER = re.compile(r"\b\d{1,3}(?:\. \d+|(?:,? \d{3}\b)+) ?[a-z]*")
# A time with a full stop needs "am" or "pm", or "2.15 per cent" would support a claim of 15.
_CLOCK = re.compile(r"\b([0-2]?\d)(?::|\.(?=\d\d ?[ap]\.?m\b))([0-5]\d)(?!\d)", re.IGNORECASE)
_POWER = re.compile(
    r"[\d.]+(?P<tens>[x×*]10)?(?P<exponent>\^\(−?\d\d?\)|\^−?\d\d?(?!\d)|⁻?[⁰¹²³⁴-⁹]{1,2})"
)
_NUMERIC_DATE = re.compile(r"\b(?:\d{4}-(\d\d)-(\d\d)|(\d\d?)/(\d\d?)/\d\d(?:\d\d)?)\b")


class Number(NamedTuple):
    first: int
    after: int
    """The number is `tokens[first:after]`."""
    values: tuple[float, ...]
    """The possible values, likeliest first: "5m" may be millions or metres."""


class KnownNumbers:
    """The numeric values and dates of a source. `quantities.py` compares signs and units."""

    def __init__(
        self,
        text: str,
        sentences: Iterable[tuple[Sequence[Token], Sequence[Number]]],
        language: str,
    ) -> None:
        self._values: set[float] = set()
        self.dates = set(_numeric_dates(text))
        """Pairs of a month and a day."""
        for tokens, numbers in sentences:
            self._values.update(value for number in numbers for value in number.values)
            self._values.update(_IMPLIED[token.key] for token in tokens if token.key in _IMPLIED)
            self.dates.update(date for number in numbers for date in _dates_near(tokens, number))
        for hours, minutes in _CLOCK.findall(text):
            self._values.update(map(float, (hours, minutes, f"{hours}.{minutes}")))
        for spaced in _SPACED_NUMBER.findall(text):
            closed = tokenize(re.sub(r" (?=\d)", "", spaced))
            self._values.update(number.values[0] for number in numbers_in(closed, language))

    def missing_tokens(self, tokens: Sequence[Token], number: Number) -> range:
        """Return the tokens of a claim's number or date if the source lacks it, or else none."""
        if is_no_count(tokens, number):
            return range(0)
        month, date = _date_around(tokens, number)
        if month and self.dates.isdisjoint([(month, number.values[0]), ("", number.values[0])]):
            return date
        is_known = not self._values.isdisjoint(number.values)
        return range(0) if is_known else range(number.first, number.after)


def numbers_in(tokens: Sequence[Token], language: str) -> list[Number]:
    plain = {i: (i + 1, float(t.key)) for i, t in enumerate(tokens) if t.text[0].isdecimal()}
    if language in _SPELT_IN:
        spelt = find_numbers([_Word(token.key, language) for token in tokens], language, 0)
        plain |= {found.start: (found.end, found.value) for found in spelt}
    numbers: list[Number] = []
    for first, (after, value) in sorted(plain.items()):
        if numbers and first < numbers[-1].after:
            continue
        if _key(tokens, first - 1) == "^":
            # This is an exponent, as in m^2.
            continue
        if power := _POWER.match("".join(token.text for token in tokens[first : first + 8])):
            after, value = _raised(tokens, first, value, power)
        elif _keys(tokens, first - 2, first) == "half a":
            first, value = first - 2, value / 2
        elif _keys(tokens, after, after + 3) == "and a half":
            after, value = after + 3, value + 0.5
        values: tuple[float, ...] = (value,)
        if scale := _SCALES.get(_key(tokens, after)):
            is_money = _key(tokens, first - 1) in ("$", "£", "€", "¥")
            is_unit = _key(tokens, after) in ("m", "k", "b") and not is_money
            after, values = after + 1, (round(value * scale, 6), *[value] * is_unit)
            # "Two to three million".
            if numbers and _keys(tokens, numbers[-1].after, first) in ("", "to", "and", "or", "–"):
                before = numbers.pop()
                scaled = round(before.values[0] * scale, 6)
                numbers.append(before._replace(values=(*before.values, scaled)))
        numbers.append(Number(first, after, values))
    return numbers


def _raised(
    tokens: Sequence[Token], first: int, value: float, power: re.Match[str]
) -> tuple[int, float]:
    """Return the end and the value of 10^6, 10⁶ or 3 × 10^-2. Hyphens are not tokens."""
    after = first + len(tokenize(power[0]))
    digits = unicodedata.normalize("NFKC", power["exponent"]).replace("−", "-")
    exponent = int(digits.strip("^()"))
    has_hyphen = any(a.text in "^(" and a.end < b.start for a, b in pairwise(tokens[first:after]))
    exponent = -exponent if has_hyphen else exponent
    if power["tens"]:
        return after, float(f"{value:f}e{exponent}")
    return after, float(f"{min(value, 1e3) ** exponent:.12g}") if value else 0.0


class _Word(NamedTuple):
    """A token with the interface that text2num expects."""

    key: str
    language: str

    def text(self) -> str:
        return self.key

    def nt_separated(self, previous: Any) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        # "Thousands" is no number, and text2num reads the letter o as a zero.
        return self.language == "en" and (self.key == "o" or self.key.endswith("s"))


def is_no_count(tokens: Sequence[Token], number: Number) -> bool:
    text = _keys(tokens, number.first, number.after)
    is_time = text == "second" and _key(tokens, number.first - 1) in ("per", "split")
    is_time |= text == "second" and _key(tokens, number.first - 1).isdecimal()
    is_sign = text == "zero" and _key(tokens, number.first - 1) in ("above", "below")
    return is_time or is_sign or text in _NO_COUNT


def _date_around(tokens: Sequence[Token], day: Number) -> tuple[str, range]:
    """Return the month of "March 5" or "5th of March", and the tokens of the whole date."""
    if tokens[day.first].key.isdecimal() and 1 <= day.values[0] <= _LAST_DAY:
        after = day.after + (_key(tokens, day.after) in ORDINAL_ENDINGS)
        for at in (day.first - 1, after + (_key(tokens, after) == "of")):
            month = _MONTH_OF.get(_key(tokens, at))
            if month and tokens[at].text not in _VERBS:
                return month, range(min(at, day.first), max(at + 1, after))
    return "", range(0)


def _dates_near(tokens: Sequence[Token], day: Number) -> list[tuple[str, float]]:
    """Pair a day with each month nearby, as in "from 3 to 5 March". A lone ordinal, as in "the
    5th", gets an empty month, which matches any."""
    if not 1 <= day.values[0] <= _LAST_DAY:
        return []
    near = tokens[max(day.first - _NEAR, 0) : day.after + _NEAR]
    months = [_MONTH_OF[t.key] for t in near if t.key in _MONTH_OF and t.text not in _VERBS]
    beside = tokens[max(day.first - 1, 0) : day.after + 1]
    months += [token.key for token in beside if token.text in _VERBS]
    is_ordinal = _key(tokens, day.after) in ORDINAL_ENDINGS
    return [(month, day.values[0]) for month in months or [""] * is_ordinal]


def _numeric_dates(text: str) -> Iterator[tuple[str, float]]:
    """5/3/2020 may be in March or in May."""
    for iso_month, iso_day, left, right in _NUMERIC_DATE.findall(text):
        for month, day in [(iso_month, iso_day)] if iso_month else [(left, right), (right, left)]:
            if 1 <= int(month) <= len(MONTHS):
                yield MONTHS[int(month) - 1], float(day)


def _key(tokens: Sequence[Token], index: int) -> str:
    return tokens[index].key if 0 <= index < len(tokens) else ""


def _keys(tokens: Sequence[Token], first: int, after: int) -> str:
    return " ".join(token.key for token in tokens[max(first, 0) : after])
