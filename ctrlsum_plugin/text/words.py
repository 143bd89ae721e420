"""Words in any script.

On ASCII text these are the words of `rouge-score`. That library drops every other letter, and so
scores Japanese or Russian as empty. Here such words are kept, and in a script that is written
without spaces each character is a word.
"""

import re
import unicodedata
from collections.abc import Sequence

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{UNSPACED}]\p{{M}}*|[[\p{{L}}\p{{M}}\p{{Nd}}]--[{UNSPACED}]]+", regex.V1)
_UNSPACED_CHARACTER = regex.compile(rf"[{UNSPACED}][\p{{M}}\p{{P}}]*")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
# Most English text has only these characters, and takes a faster path.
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


def ngrams(tokens: Sequence[str], n: int) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[i:] for i in range(n)), strict=False))


def _is_plain(text: str) -> bool:
    return text.isascii() or not _BEYOND_ENGLISH.search(text)
