"""Rules that find what cannot stand alone in a summary: fragments, definitions and filler."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.layout import Layout
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.readers.builder import ends_sentence

ITEM = re.compile(r"[-*•◦▪–] |\(?(\d{1,2}|[a-z]|[ivx]{2,4})[.)] ")
"""How a list item opens."""
COLONS, _CLOSERS = (":", "："), "'\"’”»」)*_ \t\r\n"
# In slides and unpunctuated speech, the few sentences with a stop are not the better ones.
_FEWEST_WHOLE = 1 / 3
_DEFINITION = re.compile(r'.{0,24}["“][^"”]{1,60}["”].{0,40} (means|shall mean|refers to)\b')
_DEFINITIONS_HEADING = re.compile(r"(?i)(\S+ ){0,2}d[eé]fini[tcz]i[oó]n(s|es|en|i)\b.{0,24}")
_FEWEST_DEFINITIONS = 3
# Filler is a word that the document uses all the time, and that its summary is unlikely to.
_FILLER_USES, _FILLER_SHARE, _FILLER_CHANCE = 10, 0.004, 0.1


def has_stop(text: str) -> bool:
    return text.endswith(".") or ends_sentence(text.rstrip(_CLOSERS))


def unfinished(sentences: Sequence[str], layout: Layout) -> NDArray[np.bool_]:
    """[N]: whether a sentence is in a paragraph with no final stop, as captions are, or is speech
    that breaks off."""
    # A sentence that ends in a colon is unfinished, but the earlier ones of its paragraph are
    # whole.
    announces = np.array([text.endswith(COLONS) for text in sentences], bool)
    if layout.speakers:
        is_whole = np.array([has_stop(text) and not text[0].islower() for text in sentences])
    elif layout.paragraphs:
        lasts = np.searchsorted(layout.paragraphs, layout.paragraphs, "right") - 1
        stops = np.array(list(map(has_stop, sentences)))
        is_whole = (stops | announces)[lasts]
    else:
        is_whole = np.ones(len(sentences), bool)
    is_whole &= ~announces
    return ~is_whole & (is_whole.mean() >= _FEWEST_WHOLE)


def definitions(sentences: Sequence[str], layout: Layout) -> NDArray[np.bool_]:
    """[N]: the definitions of a contract's terms. They stand first and are full of its key words,
    so the network scores them highly, but they do not say what is agreed."""
    is_headed = [bool(_DEFINITIONS_HEADING.fullmatch(text)) for text in layout.headings]
    found = np.array([bool(_DEFINITION.match(text)) for text in sentences], bool)
    if any(is_headed):
        found |= np.array([*is_headed, False])[layout.sections]
    # A single definition may be a text's very subject, and a glossary has nothing else.
    return found & (_FEWEST_DEFINITIONS <= found.sum() < len(found) / 2)


def filler_shares(index: TermIndex, chances: NDArray) -> NDArray:
    """[N]: how much of a sentence is filler or stutter, given each term's chance [V] of use."""
    uses = np.bincount(index.term_of, minlength=len(chances))
    is_filler = (uses >= max(_FILLER_USES, _FILLER_SHARE * uses.sum())) & (chances < _FILLER_CHANCE)
    is_stutter = (index.term_of == np.roll(index.term_of, 1)) & (index.place > 0)
    wasted = np.bincount(index.sentence_of, is_filler[index.term_of] | is_stutter, len(index.sizes))
    return wasted / index.sizes.clip(min=1)
