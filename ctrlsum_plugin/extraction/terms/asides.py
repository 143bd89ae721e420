"""Captions, bylines, fragments, filler and list items: what cannot stand alone in a summary."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.layout import Layout
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.readers.builder import ends_sentence

ITEM = re.compile(r"[-*•◦▪–] |\(?(\d{1,2}|[a-z]|[ivx]{2,4})[.)] ")
"""How a list item opens."""
_COLONS, _CLOSERS = (":", "："), "'\"’”»」)*_ \t\r\n"
# In slides and unpunctuated speech, the few sentences with a stop are not the better ones.
_FEWEST_WHOLE = 1 / 3
# Filler is a word that the document uses all the time, and that its summary is unlikely to.
_FILLER_USES, _FILLER_SHARE, _FILLER_CHANCE = 10, 0.004, 0.1
# A deeper list is taken as flat, so that an item has only a few lead-ins.
_DEEPEST_LIST = 3


def has_stop(text: str) -> bool:
    return text.endswith(".") or ends_sentence(text.rstrip(_CLOSERS))


def unfinished(sentences: Sequence[str], layout: Layout) -> NDArray[np.bool_]:
    """[N]: in a paragraph that ends with no stop, as captions do, or broken off in speech."""
    # What a colon announces would be missing from a summary, but the sentences before are whole.
    announces = np.array([text.endswith(_COLONS) for text in sentences], bool)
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


def filler_shares(index: TermIndex, chances: NDArray) -> NDArray:
    """[N]: how much of a sentence is filler or stutter, given each term's chance [V] of use."""
    uses = np.bincount(index.term_of, minlength=len(chances))
    is_filler = (uses >= max(_FILLER_USES, _FILLER_SHARE * uses.sum())) & (chances < _FILLER_CHANCE)
    is_stutter = (index.term_of == np.roll(index.term_of, 1)) & (index.place > 0)
    wasted = np.bincount(index.sentence_of, is_filler[index.term_of] | is_stutter, len(index.sizes))
    return wasted / index.sizes.clip(min=1)


def lead_ins(sentences: Sequence[str], layout: Layout) -> NDArray[np.intp]:
    """[N]: for each sentence of a list's item, the one that introduces the list; otherwise -1.

    A list opens after a colon, or with an item lettered "a". It goes on while paragraphs open with
    a mark like the first item's or, if that has none, while they are not whole sentences.
    """
    found = np.full(len(sentences), -1)
    if layout.speakers or not layout.paragraphs:
        return found
    sections = layout.sections or [0] * len(sentences)
    lists: dict[str, int] = {}
    for at in range(1, len(sentences)):
        text, item = sentences[at], ITEM.match(sentences[at])
        style = re.sub("[a-z]+", "a", re.sub(r"\d+", "1", item[0])) if item else ""
        is_item = bool(item) or text[:1].islower() or not has_stop(text)
        is_first = sentences[at - 1].endswith(_COLONS) or bool(item and item[1] == "a")
        if sections[at] != sections[at - 1]:
            lists.clear()
        elif is_item and is_first and style not in lists and len(lists) < _DEEPEST_LIST:
            lists[style] = at - 1
        elif layout.paragraphs[at] != layout.paragraphs[at - 1]:
            while lists and not (is_item and style == next(reversed(lists))):
                lists.popitem()
        found[at] = next(reversed(lists.values()), -1)
    return found
