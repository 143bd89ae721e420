"""Features that tell whether a sentence could open a text, or refers back to another.

Summaries and sections open with sentences that need no context. So the network learns to tell their
first sentences from the others by how they begin and end, and needs no list of pronouns.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.terms.features import hashes
from ctrlsum_plugin.extraction.terms.index import TermIndex

OPENER_SCALES = np.array([4, 2, 2], np.float32)
"""The scales of a sentence's first token, first two tokens and last two. Pairs are rare, so they
count for less."""
_QUOTES = re.compile("[\"'`‘’“”«»„]+")
_TOKEN = re.compile(r"\w+|\S")


def opener_hashes(sentences: Sequence[str]) -> NDArray[np.int64]:
    """[N, 3]: the hashes of each sentence's first token, first two tokens and last two."""
    ngrams = []
    for text in sentences:
        start, end = _tokens(text[:24])[:2], _tokens(text[-16:])[-2:]
        ngrams += ["".join(start[:1]), "^" + " ".join(start), " ".join(end) + "$"]
    return hashes(ngrams).reshape(-1, len(OPENER_SCALES))


def anaphora(logits: NDArray) -> NDArray:
    """How surely each sentence refers back, from its opener logit. This is 0 where openers look
    like the sentence half as often as other sentences do, and 1 where they do a ninth as often."""
    return ((-logits - 0.7) / 1.5).clip(0, 1)


def has_definite_opening(sentences: Sequence[str], index: TermIndex) -> NDArray[np.bool_]:
    """[N]: whether a sentence opens with "The" and a word that an earlier sentence introduced. The
    network cannot see this, since it judges an opener by the sentence alone."""
    found = np.array([text[:4].lower() == "the " for text in sentences], bool)
    found &= (index.sizes > 1) & (index.starts > 0)
    starts = index.starts[found]
    # Terms are numbered in the order of their first use.
    found[found] = index.term_of[starts + 1] <= np.maximum.accumulate(index.term_of)[starts - 1]
    return found


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(_QUOTES.sub('"', text.lower()))
