"""Tokenize text into words, numbers and punctuation, each with offsets and a normalized key."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

from ctrlsum_plugin.text.words import UNSPACED

_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
_TOKEN = regex.compile(
    r"\d{1,3}(?:(?:[,，\u00a0\u202f]|,? (?=0))\d{3})+(?!\d)(?:\.\d+)?"
    r"|\d+(?:[.．]\d+)?"
    r"|(?:\p{L}\.){2,}|\p{Lu}(?:\.\p{Lu})+\b"
    rf"|{_LETTER}+(?:['’]{_LETTER}+)*"
    r"|[^\s\-‐‑]",
    regex.V1,
)
_CLITIC = regex.compile(r"'(?:s|d|ll|m|re|ve)$")
_IGNORED = regex.compile(r"[', \p{Diacritic}]|\.(?!\d)")

FUNCTION_WORDS = frozenset(
    """a about after against all also am an and any are as at be because been before being between
    both but by can could did do does during for from had has have he her him his how i if in into
    is it its me more most my of off on onto or our out over says said she should so some such than
    that the their them then there these they this those through to under up upon us versus via vs
    was we were what when where which while who whom whose why will with would you your
    """.split()  # noqa: SIM905
)


class Token(NamedTuple):
    text: str
    key: str
    """The text in lower case, without accents, possessive, dots or thousands separators."""
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    """A hyphen separates words as a space does."""
    return [Token(match[0], key_of(match[0]), *match.span()) for match in _TOKEN.finditer(text)]


@lru_cache(maxsize=1 << 16)
def key_of(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text.replace("’", "'")).casefold()
    return _IGNORED.sub("", _CLITIC.sub("", plain)) or text
