"""Where text stands on a page: in the margins, in columns, and in lines."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from ctrlsum_plugin.readers.builder import ends_sentence, is_data

_PAGE_NUMBER = re.compile(r"\W*((?i:page|p\.) ?)?(\d{1,4}|[ivx]{1,6})( ?(/|of) ?\d+)?\W*")
_YEAR = re.compile(r"(1[5-9]|20)\d\d")
_MARGIN = 0.16
"""The share of a page's height, at the top and at the foot, where running heads are sought."""
_COLUMN_EMS = 8
"""The width of the narrowest column of prose."""
_NUMBERED_LINES = 5


@dataclass(slots=True)
class Line:
    """Or a piece of one. Lengths are in points from the top left of the page."""

    page: int
    page_height: float
    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool
    is_mono: bool
    column: int = 0
    wide_gaps: int = 0
    """Such as part the cells of a table."""


def body_size(lines: Iterable[Line]) -> float:
    """The size of type in which most of the text is set."""
    sizes = Counter[float]()
    for line in lines:
        sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0) or 1


def without_margins(pages: list[list[Line]]) -> list[list[Line]]:
    """Less the numbers of pages and lines, and the rows at the top or the foot that return on
    other pages."""
    pages = list(map(_without_line_numbers, pages))
    body = body_size(line for page in pages for line in page)
    rows = [row for page in pages for row in _outer_rows(page, body)]
    heights = [round(row[0].baseline / 3) for row in rows]
    texts = [re.sub(r"[\d\s]", "", "".join(line.text for line in row)) for row in rows]
    counts = Counter(zip(heights, texts, strict=True))
    returns = [counts[key] > 1 for key in zip(heights, texts, strict=True)]
    # A head that names the section may be on one page only, but it stands where the others do.
    places = Counter(height for height, again in zip(heights, returns, strict=True) if again)
    dropped: set[int] = set()
    for row, height, again in zip(rows, heights, returns, strict=True):
        is_number = any(_PAGE_NUMBER.fullmatch(line.text) for line in (row[0], row[-1]))
        is_number = is_number and not any(ends_sentence(line.text) for line in row)
        if again or is_number or places[height] > max(2, len(pages) / 3):
            dropped.update(map(id, row))
    return [[line for line in page if id(line) not in dropped] for page in pages]


def _without_line_numbers(page: list[Line]) -> list[Line]:
    """They stand left of all the text, and count evenly. So do a timeline's years."""
    edge = min((line.left for line in page if not line.text.isdecimal()), default=0)
    numbers = [line for line in page if line.right < edge and line.text.isdecimal()]
    steps = {int(below.text[-9:]) - int(above.text[-9:]) for above, below in pairwise(numbers)}
    if len(numbers) < _NUMBERED_LINES or len(steps) > 1 or _YEAR.fullmatch(numbers[0].text):
        return page
    return [line for line in page if line.right >= edge or not line.text.isdecimal()]


def _outer_rows(page: list[Line], body: float) -> Iterator[list[Line]]:
    """Up to three rows at either end of a page, if a gap parts them from the rest."""
    rows: list[list[Line]] = []
    for line in sorted(page, key=lambda line: line.baseline):
        if not rows or line.baseline - rows[-1][0].baseline > line.size / 2:
            rows.append([])
        rows[-1].append(line)
    steps = [below[0].baseline - above[0].baseline for above, below in pairwise(rows)]
    usual = min(sorted(steps)[len(steps) // 3], 2.4 * body) if len(steps) > 3 else 1.2 * body
    for inward, gaps in ((rows, steps), (rows[::-1], steps[::-1])):
        waiting = []
        for row, gap in zip(inward[:3], [*gaps, float("inf")], strict=False):
            share = row[0].baseline / (row[0].page_height or 1)
            depth = share if inward is rows else 1 - share
            size = max(line.size for line in row)
            is_prose = size > 0.95 * body and any(ends_sentence(line.text) for line in row)
            if depth > (_MARGIN / 3 if is_prose or size > 1.15 * body else _MARGIN):
                break
            waiting.append(sorted(row, key=lambda line: line.left))
            if gap > 1.4 * max(usual, body):
                yield from waiting
                waiting = []


def in_reading_order(pieces: list[Line]) -> list[Line]:
    """A page's lines: column by column, between the lines that cross the columns."""
    gutters = _gutters(pieces)
    if not gutters:
        return _joined(pieces)
    lines = _joined([replace(p, column=bisect_right(gutters, p.left)) for p in pieces], gutters)
    across = {
        id(line) for line in lines if bisect_right(gutters, line.right - line.size) > line.column
    }
    cuts = sorted(line.baseline for line in lines if id(line) in across)

    def place(line: Line) -> tuple[int, int]:
        band = bisect_left(cuts, line.baseline - line.size / 2)
        return band, len(gutters) + 1 if id(line) in across else line.column

    return sorted(lines, key=place)


def _gutters(pieces: list[Line]) -> list[float]:
    """Just left of each column but the first: where long lines start beside other long lines."""
    long = [piece for piece in pieces if piece.right - piece.left > _COLUMN_EMS * piece.size]
    starts = Counter(round(piece.left / 2) * 2 - 2 for piece in long)
    gutters: list[float] = []
    for edge in sorted(edge for edge, _ in starts.most_common(12)):
        since = gutters[-1] if gutters else float("-inf")
        before = [piece for piece in long if since < piece.left and piece.right < edge + 1]
        after = [piece for piece in long if edge < piece.left < edge + 2 * piece.size]
        # The last column of a text may be short, but then little on the page crosses its edge.
        is_clear = sum(piece.left < edge < piece.right for piece in long) < len(before)
        if len(before) < 2 or sum(not piece.is_mono for piece in after) < (1 if is_clear else 4):
            continue
        # A wide space in one justified line is no gutter: the lines around it cross there.
        reach = 3 * after[0].size
        top = max(min(piece.baseline for piece in side) for side in (before, after)) - reach
        foot = min(max(piece.baseline for piece in side) for side in (before, after)) + reach
        crossing = sum(top < p.baseline < foot and p.left < edge < p.right for p in pieces)
        beside = sum(top < piece.baseline < foot for piece in before)
        if foot - top >= 2 * reach - after[0].size and crossing < beside / 2:
            gutters.append(edge)
    return gutters


def _joined(pieces: list[Line], gutters: Iterable[float] = ()) -> list[Line]:
    """Pieces that follow each other at one height, with no gutter between them, are a line."""
    rows: list[list[Line]] = []
    for piece in pieces:
        last = rows[-1][-1] if rows else None
        if (
            last is None
            or abs(piece.baseline - last.baseline) > 0.6 * max(piece.size, last.size)
            or piece.right < last.left
            or any(last.right - 1 < edge < piece.left for edge in gutters)
        ):
            rows.append([])
        rows[-1].append(piece)
    return [
        replace(
            max(row, key=lambda piece: len(piece.text)),
            text=" ".join(piece.text for piece in row),
            left=row[0].left,
            right=row[-1].right,
            column=row[0].column,
            is_mono=all(piece.is_mono for piece in row),
            is_bold=all(piece.is_bold for piece in row),
            wide_gaps=sum(_is_wide_gap(*pair) for pair in pairwise(row)),
        )
        for row in map(_without_data, rows)
    ]


def _without_data(row: list[Line]) -> list[Line]:
    """Less the name in a table's last cell, where a sentence stands before it. With it, the row
    would end no sentence and be left out whole. A "No" there is no name, and may deny it."""
    cuts = [0, *(n for n, pair in enumerate(pairwise(row), 1) if _is_wide_gap(*pair))]
    if len(cuts) < 2:
        return row
    before, last = (
        " ".join(piece.text for piece in cell)
        for cell in (row[cuts[-2] : cuts[-1]], row[cuts[-1] :])
    )
    is_name = last.istitle() and last.count(" ") < 3 and last not in ("Yes", "No")
    return row[: cuts[-1]] if is_name and ends_sentence(before) and not is_data(before) else row


def _is_wide_gap(before: Line, after: Line) -> bool:
    return after.left - before.right > 2 * after.size
