"""The words that ROUGE counts.

On ASCII text these are exactly `rouge-score`'s, with stemming. That library drops every other
letter, and so scores Japanese or Russian as empty; here such words are kept, and scripts
written without spaces count a character at a time.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{UNSPACED}]\p{{M}}*|[[\p{{L}}\p{{M}}\p{{Nd}}]--[{UNSPACED}]]+", regex.V1)
_UNSPACED_CHARACTER = regex.compile(rf"[{UNSPACED}][\p{{M}}\p{{P}}]*")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
# Most English text has nothing beyond ASCII but curly quotes and dashes.
_BEYOND_ENGLISH = re.compile("[^\\0-\\x7f‘’“”–—£€]")


def words(text: str) -> list[str]:
    """Lower-cased words, punctuation left out."""
    if _is_plain(text):
        return _ASCII_WORD.findall(text.lower())
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


def count_words(text: str) -> int:
    """Words as a reader counts them: between spaces, or characters where a script has none."""
    if _is_plain(text):
        return len(text.split())
    spaced, characters = _UNSPACED_CHARACTER.subn(" ", text)
    return characters + len(spaced.split())


def stemmed_words(text: str) -> list[str]:
    return [_stem(word) for word in words(text)]


def ngrams(tokens: Sequence[str], n: int) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[i:] for i in range(n)), strict=False))


def _is_plain(text: str) -> bool:
    return text.isascii() or not _BEYOND_ENGLISH.search(text)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return _porter()(word) if len(word) > 3 and word.isascii() else word


@cache
def _porter() -> Callable[[str], str]:
    # Importing nltk takes a second, which callers of `words` alone need not pay.
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer().stem
