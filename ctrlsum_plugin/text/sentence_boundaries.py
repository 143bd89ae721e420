"""Sentence boundary detection within a paragraph.

sentencex knows each language's punctuation and abbreviations, but never cuts between two quotes or
brackets, however far apart they are. So it is given the text without them, and the rules here
then check the boundaries that it proposes.

With Daily Mail articles each joined into one paragraph, this misses 3 of the 6,091 boundaries that
had ended a paragraph. nupunkt misses 133, yasbd 264, sentencex alone 379 and sakurs 1,988.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property

import sentencex

_LONGEST_ABBREVIATION = 6
_SHORT_QUOTATION = 200
"""A quotation of two sentences in this many characters stays whole, and keeps its "she said"."""
_VERY_SHORT_QUOTATION = 50
"""A quotation of this many characters stays whole, however many sentences it has."""
_CONTEXT_CHARACTERS = 40

_QUOTES = "\"'`‘’‚“”„«»‹›"
_OPENING, _CLOSING = "([{（［【〈《「『", ")]}）］】〉》」』"
_QUOTE_OR_BRACKET = f"[{re.escape(_QUOTES + _OPENING + _CLOSING)}]"
_FOOTNOTE = r"\[(?:\w{1,3}(?:[,–-] ?\d{1,3}){0,9}|note \d{1,3}|[a-z]{4,13} needed)\]"
_MASKED = re.compile(
    rf"(?<=[.!?\]\"”]){_FOOTNOTE}|(?!(?<=\w)['’]\w){_QUOTE_OR_BRACKET}|--+|[^\S ]|[\ud800-\udfff]"
)
_TRAILING = re.compile(
    rf"(?:{_FOOTNOTE}|[{re.escape(_CLOSING)}”’]|[{_QUOTES}]+(?![\w{_QUOTES}])|\s[»›”](?!\w))*"
)
_QUOTES_OR_BRACKET = re.compile(rf"[{_QUOTES}]+|{_QUOTE_OR_BRACKET}")
_BARE_WORD = re.compile(r"\b[^\W\d_]+(?=[ ,])")
_FIRST_LETTER = re.compile(r"(?:^|[.!?]\s)[^\w.!?]{0,9}(\w)")
_LAST_WORD = re.compile(r"(\w*)\.$")
_NEXT_WORD = re.compile(r"\W{0,9}(\w*)")
_FIRST_NUMBER = re.compile(r"\s*(\d{1,2})\. ")
_CONTINUATION = re.compile(r"[,;&、，]|:\s|(?<=[」』）)])(?:[とっをがのにはで]|など)")
_SENTENCE_STARTER = re.compile(
    r"(?:The|An?|It|He|She|They|We|I|You|In|On|At|But|And|Th(?:is|at|ere|en)|His|Her|Mrs?|Ms"
    r"|Many|Some|Th(?:ese|ose|eir)|Its|However|After|When|If)[ ,'’]"
)
# False boundaries that sentencex proposes, as patterns for the text before and after the full stop.
_FALSE_BOUNDARIES = [
    (re.compile(rf"(?:{before})\.$"), re.compile(rf"\s*(?:{after})"))
    for before, after in {
        r"(?:^|:\s+)(?:\d{1,3}(?:\.\d{1,3})*|[A-Za-z]|[IVX]+|[ivx]+)": "",
        r"\b(?i:approx|cf|excl|incl|viz|vs)|\bca": "",
        r"\b(Amb|Assoc|Atty|Cllr|Fr|Ft|Insp|M[Ssx]|Mlle|Mme|Natl|Pvt|Revd|Rt|Supt)": "",
        r"\b(?i:abt|avg|ca|est|ext|max|min|nos|nr|pp|tel)|\bet al": r"[(\[$£€]?\d",
        r"\b(?i:ch|chap|eqn?s?|figs?|para|refs?|sect?|vols?)|\bApp": r"[(\[]?(\d|([IVX]+|[B-H])\b)",
        r"\b[ap]\.m": r"(?:[A-Z][a-z]+day|[A-Z]{1,2}[SDME]?T|UTC)\b",
    }.items()
]
_INITIALS = re.compile(r"\b(?:[A-Z]\.){2,3}$")
# sentencex lists these as abbreviations, but far more often they are a sentence's last word.
_FALSE_ABBREVIATION = re.compile(
    r"(?:\b(?:[Mm]e|May|ill|[Nn]o|ok|OK|LA|art|etc)|(?<=\w['’])[dmst])(?=\. +[A-Z])"
)
_GERMAN_ORDINAL = re.compile(
    r"\b(?:d(?:e[mnrs]|ie|as)|[ai]m|ins|vom|zu[mr]|beim|(?:[sm]?ein|ihr|unser|jed)(?:e[mnrs]?)?)"
    r" \d{1,3}\.$",
    re.IGNORECASE,
)


class BoundaryDetector:
    """Finds sentence ends in the paragraphs of one text. The whole text settles doubtful cases."""

    def __init__(self, text: str, language: str) -> None:
        self._text = text
        self._language = language

    def ends(self, paragraph: str) -> list[int]:
        """The offset after each sentence but the last."""
        ends: list[int] = []
        for stop in _candidates(paragraph, self._language):
            start = ends[-1] if ends else 0
            end = _match_end(_TRAILING, paragraph, stop)
            if start < stop and end < len(paragraph) and self._is_end(paragraph, start, stop, end):
                ends.append(_before_next_item(paragraph, start, stop) or end)
        kept_whole = set(_in_short_quotations(paragraph, ends)) if ends else set()
        return [end for end in ends if end not in kept_whole]

    def _is_end(self, paragraph: str, start: int, stop: int, end: int) -> bool:
        """`stop` is the offset after the punctuation, and `end` after any closing quotes."""
        before = paragraph[max(start, stop - _CONTEXT_CHARACTERS) : stop].lstrip()
        after = paragraph[end : end + _CONTEXT_CHARACTERS]
        gap = len(after) - len(after.lstrip())
        if _CONTINUATION.match(paragraph, end + gap):
            return False
        if not gap and before[-1:].isascii() and after[0].isascii():
            # This is a name such as `typing.List` or a URL, unless a space was lost.
            return bool(_SENTENCE_STARTER.match(after.lstrip(_QUOTES)))
        following = after[: _match_end(_NEXT_WORD, after, 0)].lstrip(f" \n{_QUOTES}{_OPENING}")
        is_lower = following[:1].islower() and following.islower()
        if not (last := _LAST_WORD.search(before)):
            return not (is_lower and (end > stop or self._capitalizes))
        word = last[1]
        if end > stop or not word:
            return end > stop or not self._has_dandas
        if is_lower and self._capitalizes and self._may_be_abbreviation(word):
            return False
        return not (
            self._has_dandas
            or any(b.match(after) and a.search(before) for a, b in _FALSE_BOUNDARIES)
            or (_INITIALS.search(before) and not _SENTENCE_STARTER.match(following + " "))
            or (self._language == "de" and _GERMAN_ORDINAL.search(before))
            # sentencex tells initials from "plan B." in English only.
            or (self._language != "en" and len(word) == 1 and word.isupper())
        )

    def _may_be_abbreviation(self, word: str) -> bool:
        return len(word) < 4 or (
            len(word) <= _LONGEST_ABBREVIATION and word not in self._known_words
        )

    @cached_property
    def _known_words(self) -> set[str]:
        """The words that also occur with no full stop after them, and so are no abbreviations."""
        return set(_BARE_WORD.findall(self._text))

    @cached_property
    def _has_dandas(self) -> bool:
        """Whether the danda ends sentences, as in Hindi. A full stop then only abbreviates."""
        return 2 * self._text.count("।") > self._text.count(".")

    @cached_property
    def _capitalizes(self) -> bool:
        """Whether the text begins its sentences with a capital."""
        letters = _FIRST_LETTER.findall(self._text)
        return 5 * sum(map(str.isupper, letters)) >= sum(map(str.islower, letters))


def _candidates(paragraph: str, language: str) -> Iterator[int]:
    """The offset after the punctuation of each boundary that sentencex finds."""
    masked = _MASKED.sub(lambda match: " " * len(match[0]), paragraph)
    if language == "en":
        masked = _FALSE_ABBREVIATION.sub(lambda match: "z" * len(match[0]), masked)
    end = 0
    for sentence in sentencex.segment(language, masked)[:-1]:
        start = masked.index(sentence, end)
        end = start + len(sentence)
        if stripped := sentence.rstrip():
            yield start + len(stripped)


def _before_next_item(paragraph: str, start: int, stop: int) -> int | None:
    """In "1. Water it 2. Trim it", the cut belongs before the 2."""
    if number := _FIRST_NUMBER.match(paragraph, start):
        following = f" {int(number[1]) + 1}."
        # Not in "1. Turn to page 2. 2. Read it".
        is_only_one = not _FIRST_NUMBER.match(paragraph, stop)
        if is_only_one and paragraph.endswith(following, number.end(), stop):
            return stop - len(following)
    return None


def _in_short_quotations(paragraph: str, ends: list[int]) -> Iterator[int]:
    for start, end in _enclosed_spans(paragraph):
        if end - start <= _SHORT_QUOTATION:
            inner = ends[bisect_right(ends, start) : bisect_left(ends, end)]
            if len(inner) == 1 or end - start <= _VERY_SHORT_QUOTATION:
                yield from inner


def _enclosed_spans(paragraph: str) -> Iterator[tuple[int, int]]:
    """The span from each closing quote or bracket back to the nearest opening one of its kind."""
    opened: dict[str, int] = {}
    for match in _QUOTES_OR_BRACKET.finditer(paragraph):
        mark, (start, end) = match[0][0], match.span()
        before, after = paragraph[start - 1 : start] or " ", paragraph[end : end + 1] or " "
        if mark in _QUOTES:
            kind = "'" if mark in "'`‘’‚" else '"'
            opens = mark in "“„" and not after.isspace()
            opens |= (before.isspace() or before in _OPENING) and not after.isspace()
            # Unlike an inch mark or an apostrophe, the end of a quotation touches punctuation.
            closes = before in ".,!?…。！？" or (after in ".,;" and not before.isdigit())
        else:
            opens, closes = mark in _OPENING, mark in _CLOSING
            kind = mark if opens else _OPENING[_CLOSING.index(mark)]
        if opens:
            opened[kind] = start
        elif closes and kind in opened:
            yield opened.pop(kind), end


def _match_end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
