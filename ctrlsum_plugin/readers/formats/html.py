"""HTML as a tree, and a tree's prose."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import lxml.html
from lxml import etree

from ctrlsum_plugin.core.limits import check_marks, too_deep

# Unclosed tags make a page deeper than it looks. Even so, news pages stay below 50.
_MAX_DEPTH = 256
_NOT_PROSE = ("head", "script", "style", "pre", "th", "h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = ("p", "div", "li", "dt", "dd", "blockquote", "summary", "br", "td", "ul", "ol")
# A shorter cell is data. A longer one is a paragraph of a page that is laid out in a table.
_CELL_CHARACTERS = 80


def parse_html(source: str, place: str) -> Any:
    check_marks(source.count("<"), place)
    # A page saved whole holds its pictures in attributes of many megabytes.
    parser = lxml.html.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
    )
    tree = etree.fromstring(source.encode(), parser)
    if tree is None:
        return lxml.html.Element("html")
    if tree.xpath(f"boolean({'/*' * (_MAX_DEPTH + 1)})"):
        raise too_deep(place, _MAX_DEPTH)
    return tree


def html_paragraphs(tree: Any) -> list[str]:
    """The text of each block, less headings, code and tables of data."""
    blocks = ("".join(filter(None, run)) for _, run in groupby(_pieces(tree), lambda s: s is None))
    return [" ".join(words) for words in map(str.split, blocks) if words]


def _pieces(element: Any) -> Iterator[str | None]:
    """The runs of text in an element, with None where a block starts or ends."""
    is_data = element.tag == "td" and len(element.text_content().strip()) < _CELL_CHARACTERS
    if is_data or element.tag in _NOT_PROSE:
        yield None
        return
    edge = None if element.tag in _BLOCKS else ""
    yield edge
    yield element.text or ""
    for child in element:
        yield from _pieces(child)
        yield child.tail or ""
    yield edge
