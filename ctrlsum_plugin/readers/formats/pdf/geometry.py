"""Lines, rules and tables on a page. Lengths are in points from its top left corner."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ctrlsum_plugin.core.document import Kind

WIDE_GAP = 0.8
"""A space wider than this many ems may separate two columns or two cells."""
UNKNOWN = "\ufffd"
RTL = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
"""The letters that are written from right to left."""
BULLET = re.compile(r"[•‣⁃∙·■-◿❍-❒❖➔-➿♦★\ufffd] ?(?=[^\W\d]|[“\"(]|$)|[•■-◿❍-❒] ?")
ITEM = re.compile(rf"{BULLET.pattern}|([-–*☐-☒✓-✘]|\(?(\d\d?|[a-z])[.)]|\.\d\d?|\[\d+\])( |$)")


class Rule(NamedTuple):
    y: float
    left: float
    right: float


class Table(NamedTuple):
    rows: list[list[str]]
    headers: int | None
    has_merged_cells: bool


@dataclass(slots=True)
class Line:
    """A line of text, a part of one (a span or a segment), or a whole table."""

    page: int
    relative_y: float
    """Its distance from the top, as a share of the height of the page."""
    text: str
    left: float
    right: float
    baseline: float
    size: float
    font: str = ""
    is_bold: bool = False
    is_mono: bool = False
    kind: Kind = "body"
    column: int = 0
    is_wrapped: bool = False
    """Whether it seems to continue the line above."""
    centres: Sequence[float] = ()
    """The horizontal centre of each of a span's characters."""
    table: Table | None = None


Row = list[Line]
"""The segments at one height, from left to right."""


def body_size(lines: Iterable[Line]) -> float:
    """The size of type in which most of the text is set."""
    sizes = Counter[float]()
    for line in lines:
        sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0) or 1


def merge(parts: Sequence[Line], **changes: Any) -> Line:
    """Merge lines into one, in the font of the one that has most text.

    A single part is changed in place.
    """
    if len(parts) == 1:
        for name, value in changes.items():
            setattr(parts[0], name, value)
        return parts[0]
    wordy = [part for part in parts if any(map(str.isalnum, part.text))] or parts
    whole: dict[str, Any] = {
        "text": " ".join(part.text for part in parts),
        "left": min(part.left for part in parts),
        "right": max(part.right for part in parts),
        "is_bold": all(part.is_bold for part in wordy),
        "is_mono": all(part.is_mono for part in parts),
    }
    return replace(max(wordy, key=lambda part: len(part.text) * part.size**2), **whole | changes)


def group_rows(segments: Iterable[Line]) -> list[Row]:
    rows: list[Row] = []
    for segment in sorted(segments, key=lambda segment: segment.baseline):
        if not rows or segment.baseline - rows[-1][0].baseline > 0.4 * segment.size:
            rows.append([])
        rows[-1].append(segment)
    return [sorted(row, key=lambda segment: segment.left) for row in rows]
