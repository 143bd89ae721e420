"""Which of a page's blocks are its article.

trafilatura chooses, but the text is taken from the page itself, since trafilatura deletes words
from sentences. Where it stops at an article's first part, the other parts are added.
"""

import logging
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from lxml import etree

from ctrlsum_plugin.readers.formats.html import (
    Block,
    characters_under,
)

with warnings.catch_warnings():
    # Its downloader, which we never use, warns that SOCKS proxies need another package.
    warnings.filterwarnings("ignore", "SOCKS support")
    import trafilatura

# A page with no article gets a note of ours.
logging.getLogger("trafilatura").setLevel(logging.ERROR)

# A letter that next to no page has, to number the blocks by.
_TAG = "ǂ"


def article_of(tree: Any, blocks: list[Block], notes: list[str]) -> list[Block]:
    """The chosen blocks, the prose that is placed as they are, and what stands in between."""
    chosen = _chosen(tree, blocks)
    prose = [block for block in blocks if block.is_prose]
    places = Counter[str]()
    for block in chosen.intersection(prose):
        places[_place(block)] += len(block.text)
    least = places.total() / 5
    chosen.update(block for block in prose if places[_place(block)] > least)
    whole = _weight(prose)
    if _weight(chosen) < whole / 3:
        notes.append("no part of the page stood out as its article, so all its prose was read")
        chosen.update(block for block in prose if not block.is_item)
    inside = [index for index, block in enumerate(blocks) if block.is_prose and block in chosen]
    if not inside:
        return [block for block in blocks if block in chosen or not chosen]
    first, last = inside[0], inside[-1]
    # Notes and verse have no stops, but they are placed as the prose is.
    lines = {b for b in chosen if b.text.count(" ") > 5 and places[_place(b)] > least}
    article = [
        block
        for index, block in enumerate(blocks)
        if (block in chosen and (first < index < last or block in lines or not _is_label(block)))
        or (first - 3 < index < last and block.level)
        or (first < index < last and (block.is_caption or block.is_prose or _is_listed(block)))
    ]
    headline = [block for block in blocks[:first] if block.level == 1][-1:]
    article = headline + [b for b in _without_stray_headings(tree, article) if b not in headline]
    if (lost := whole - _weight(article)) > whole / 3:
        notes.append(f"{lost / whole:.0%} of the page's prose was left out as not of its article")
    return article


def _chosen(tree: Any, blocks: list[Block]) -> set[Block]:
    """The blocks that trafilatura keeps. This spoils the tree's text."""
    for number, block in enumerate(blocks):
        element, attribute = block.opening
        with suppress(ValueError):
            setattr(element, attribute, f"{_TAG}{number}{_TAG}{getattr(element, attribute)}")
    for element in tree.iter(etree.Element):
        # One mangled tag would make trafilatura give up on the page.
        if not element.tag.isalnum():
            element.tag = "span"
    etree.strip_tags(tree, "code", "time", "kbd", "samp", "tt", "var")
    kept = set(
        re.findall(rf"{_TAG}(\d+){_TAG}", trafilatura.extract(tree, include_comments=False) or "")
    )
    return {block for number, block in enumerate(blocks) if str(number) in kept}


def _without_stray_headings(tree: Any, blocks: list[Block]) -> list[Block]:
    """A heading must share its box with the text under it, as that of a video does not."""
    weights = characters_under(tree, (block for block in blocks if not block.level))
    kept: list[Block] = []
    around: set[Any] = set()
    for block in reversed(blocks):
        if block.level:
            boxes = (each for each in block.element.iterancestors() if weights[each])
            if next(boxes, None) not in around:
                continue
        elif not block.is_caption:
            around = {block.element, *block.element.iterancestors()}
        kept.append(block)
    return kept[::-1]


def _is_listed(block: Block) -> bool:
    """An item of the writer's own list, or the line that leads into one."""
    is_own = block.unlinked.count(" ") > 4 and len(block.unlinked) > len(block.text) / 2
    return is_own and (block.is_item or block.text.endswith(":"))


def _is_label(block: Block) -> bool:
    """Above or below an article, a line with no stop is a byline, a date or a button."""
    is_marked = block.level or block.is_caption or block.is_item or block.is_bold
    return not (is_marked or block.is_prose or block.text.endswith(":"))


def _place(block: Block) -> str:
    """The tags above a block, and the classes of the nearest two."""
    line = [block.element, *block.element.iterancestors()]
    return str(
        [each.tag for each in line] + [each.get("class", "").split()[:1] for each in line[:2]]
    )


def _weight(blocks: Iterable[Block]) -> int:
    """Lists do not count, since most are of other articles."""
    return sum(len(block.text) for block in blocks if block.is_prose and not block.is_item)
