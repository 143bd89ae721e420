"""Repair the spaces and full stops that a generator loses or adds, by comparing with its source."""

import re
from itertools import pairwise

from ctrlsum_plugin.checking.facts.lexicon import is_common

_WORD = re.compile(r"\w+")
_STRAY_STOP = re.compile(r"(\w+)\. ([a-z]\w*)")
# BART learnt from highlights, which have no stop after a closing quotation mark.
_QUOTATION = re.compile(
    r"(?<!\w)['\"‘“](?=\w)(?:[^'\"‘’“”]|\b['’]\b)*(\b\w+['\"’”])(?= ([A-Z]\w*)|$)"
)


def repaired(text: str, source: str, is_prose: bool) -> str:
    """`is_prose` is true for sentences, and false for a headline, which needs no full stops."""
    source, words = " ".join(source.split()), _WORD.findall(source)
    known = set(words)
    apart = {one + other: f"{one} {other}" for one, other in pairwise(words)}

    def spaced(word: re.Match[str]) -> str:
        pair = apart.get(word[0], "")
        is_glued = pair and pair in source and word[0] not in known
        return pair if is_glued and not is_common(word[0].lower()) else word[0]

    def rejoined(stop: re.Match[str]) -> str:
        if stop[0] in source or not is_common(stop[1].lower()):
            return stop[0]
        whole = f"{stop[1]} {stop[2]}"
        return whole if whole in source else f"{stop[1]}. {stop[2].capitalize()}"

    def stopped(quoted: re.Match[str]) -> str:
        goes_on = quoted[2] and f"{quoted[1]} {quoted[2]}" in source
        return quoted[0] if goes_on else f"{quoted[0]}."

    text = _WORD.sub(spaced, text)
    return _QUOTATION.sub(stopped, _STRAY_STOP.sub(rejoined, text)) if is_prose else text
