"""Which sentence introduces each list item.

An item of "The tenant must not:" says the opposite when it is printed alone, so it is picked only
together with that sentence, its lead-in.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.layout import Layout
from ctrlsum_plugin.extraction.terms.fragments import COLONS, ITEM, has_stop

NO_LEAD_IN, HEADING = -1, -2
"""For a sentence outside any list, and for an item of a list that stands right under a heading."""
# A deeper list is taken as flat, so that an item has only a few lead-ins.
_DEEPEST_LIST = 3
# The marks of a list's first item. A dash is not among them, since it also opens dialogue.
_FIRST_MARK = re.compile(r"[-*•◦▪] |\(?[1ai][.)] ")


def lead_ins(sentences: Sequence[str], layout: Layout) -> NDArray[np.intp]:
    """[N]: the index of each sentence's lead-in, or `NO_LEAD_IN`, or `HEADING`.

    A list opens where the reader saw one, with a first item's mark, or after a colon. It goes on
    while paragraphs open in the style of its first item. An item with no mark of any sort is
    recognized only if it is no whole sentence.
    """
    found = np.full(len(sentences), NO_LEAD_IN)
    if not layout.paragraphs:
        return found
    depths = layout.list_depths or [0] * len(sentences)
    kinds = layout.kinds or ["body"] * len(sentences)
    open_lists: dict[tuple[int, str], int] = {}
    last_letter = ""
    for at, text in enumerate(sentences):
        opens_paragraph = _changes(layout.paragraphs, at)
        opens_section = not at or _changes(layout.sections, at)
        if opens_section or _changes(layout.speakers, at):
            open_lists.clear()
        mark = ITEM.match(text) if kinds[at] != "heading" else None
        style = depths[at], _style(mark, last_letter)
        if mark and "a" in style[1]:
            last_letter = mark[1]
        # Speech is full of fragments, which are no items.
        is_fragment = not layout.speakers and (text[:1].islower() or not has_stop(text))
        is_item = bool(mark or depths[at]) or is_fragment
        if opens_paragraph and is_item and style in open_lists:
            while style != next(reversed(open_lists)):
                open_lists.popitem()
        elif (
            is_item
            and style not in open_lists
            and (
                (not opens_section and sentences[at - 1].endswith(COLONS))
                or (opens_paragraph and bool(depths[at] or (mark and _FIRST_MARK.match(text))))
                or bool(mark and mark[1] == "a")
            )
        ):
            if len(open_lists) < _DEEPEST_LIST:
                open_lists[style] = HEADING if opens_section else at - 1
        elif opens_paragraph:
            open_lists.clear()
        found[at] = next(reversed(open_lists.values()), NO_LEAD_IN)
    return found


def _changes(values: Sequence[object], at: int) -> bool:
    return bool(values) and (not at or values[at] != values[at - 1])


def _style(mark: re.Match[str] | None, last_letter: str) -> str:
    """The mark with "1", "a" or "i" in place of its number. An "i" after "h" is a letter."""
    if not (mark and mark[1]):
        return mark[0] if mark else ""
    number = mark[1]
    is_roman = set(number) <= set("ivx") and last_letter != chr(ord(number[0]) - 1)
    first = "1" if number.isdecimal() else "i" if is_roman or len(number) > 1 else "a"
    return mark[0].replace(number, first)
