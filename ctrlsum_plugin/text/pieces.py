"""Cut text that has no sentence ends, such as Thai or raw speech, into pieces to pick from."""

import re
from collections.abc import Iterator

import regex

from ctrlsum_plugin.text.words import UNSPACED

# In characters of English; a character of a script without spaces counts as two.
_PIECE = 80
_LONGEST = (240, 480, 2000)
"""A sentence with neither a stop nor a comma, with one of them, and with both."""

_UNSPACED = regex.compile(f"[{UNSPACED}]")
_LAST_STOP = regex.compile(r"\p{Sentence_Terminal}\W*$")
_COMMA = re.compile(r"[,;،]\s+|[、，；]\s*")
_PLACES_BEST_FIRST = (
    _COMMA,
    re.compile(r"(?<!\band)(?<!\bbut)\s+(?=(?:and|but|so|then|because|okay|now)\s)"),
    regex.compile(rf"(?<=[{UNSPACED}])\s+(?=[{UNSPACED}])"),
    re.compile(r"\s+"),
)
# Thai and Lao write some vowels before their consonant, and some after it as letters.
_BETWEEN_CHARACTERS = regex.compile(rf"(?<![เ-ไເ-ໄ])(?=[{UNSPACED}])(?![\p{{M}}ะาำະາຳ])")


def piece_ends(sentence: str) -> Iterator[int]:
    """Where to cut what is too long to be one sentence. Nowhere, for a real sentence."""
    if 2 * len(sentence) <= _LONGEST[0]:
        return
    weight = 1 if sentence.isascii() else 1 + len(_UNSPACED.findall(sentence)) / len(sentence)
    signs = bool(_LAST_STOP.search(sentence[-10:])) + bool(_COMMA.search(sentence))
    if weight * len(sentence) <= _LONGEST[signs]:
        return
    size, start = int(_PIECE / weight), 0
    while len(sentence) - start > 1.5 * size:
        cut = _best_cut(sentence, start, size)
        start = cut or start + size
        if cut:
            yield cut


def _best_cut(text: str, start: int, size: int) -> int | None:
    first, last = start + size // 2, len(text) - size // 3
    searches = [(places, start + size * 3 // 2) for places in _PLACES_BEST_FIRST]
    searches += [(places, start + size * 4) for places in (re.compile(r"\s+"), _BETWEEN_CHARACTERS)]
    for places, limit in searches:
        if cuts := [match.end() for match in places.finditer(text, first, min(limit, last))]:
            return min(cuts, key=lambda cut: abs(cut - start - size))
    return None
