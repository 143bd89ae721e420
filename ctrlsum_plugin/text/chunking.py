"""Cut text that has no sentence ends, such as Thai or raw speech, into selectable chunks."""

import re
from collections.abc import Iterator

import regex

from ctrlsum_plugin.text.words import UNSPACED

# Lengths are in characters. One of a script without spaces counts as two.
_CHUNK_LENGTH = 80
_LONGEST_SENTENCE = (240, 480, 2000)
"""The limit on a sentence with neither a final stop nor a comma, with one, and with both."""

_UNSPACED = regex.compile(f"[{UNSPACED}]")
_LAST_STOP = regex.compile(r"\p{Sentence_Terminal}\W*$")
_COMMA = re.compile(r"[,;،]\s+|[、，；]\s*")
_CUTS_BEST_FIRST = (
    _COMMA,
    re.compile(r"(?<!\band)(?<!\bbut)\s+(?=(?:and|but|so|then|because|okay|now)\s)"),
    regex.compile(rf"(?<=[{UNSPACED}])\s+(?=[{UNSPACED}])"),
    re.compile(r"\s+"),
)
# Thai and Lao write some vowels before their consonant, and some after it as letters.
_BETWEEN_CHARACTERS = regex.compile(rf"(?<![เ-ไເ-ໄ])(?=[{UNSPACED}])(?![\p{{M}}ะาำະາຳ])")


def chunk_ends(sentence: str) -> Iterator[int]:
    """The offsets at which to cut a text that is too long to be one sentence."""
    if 2 * len(sentence) <= _LONGEST_SENTENCE[0]:
        return
    weight = 1 if sentence.isascii() else 1 + len(_UNSPACED.findall(sentence)) / len(sentence)
    punctuation = bool(_LAST_STOP.search(sentence[-10:])) + bool(_COMMA.search(sentence))
    if weight * len(sentence) <= _LONGEST_SENTENCE[punctuation]:
        return
    size, start = int(_CHUNK_LENGTH / weight), 0
    while len(sentence) - start > 1.5 * size:
        cut = _best_cut(sentence, start, size)
        start = cut or start + size
        if cut:
            yield cut


def _best_cut(text: str, start: int, size: int) -> int | None:
    first, last = start + size // 2, len(text) - size // 3
    searches = [(pattern, start + size * 3 // 2) for pattern in _CUTS_BEST_FIRST]
    searches += [
        (pattern, start + size * 4) for pattern in (re.compile(r"\s+"), _BETWEEN_CHARACTERS)
    ]
    for pattern, limit in searches:
        if cuts := [match.end() for match in pattern.finditer(text, first, min(limit, last))]:
            return min(cuts, key=lambda cut: abs(cut - start - size))
    return None
