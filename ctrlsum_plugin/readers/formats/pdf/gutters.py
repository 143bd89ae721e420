"""Gutters: blank vertical strips that run down several rows.

A gutter may separate a table's cells, numbers from their paragraphs, two columns of prose, or prose
from margin notes.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from ctrlsum_plugin.readers.formats.pdf.geometry import ITEM, Row, Rule, body_size, merge

COLUMN_EMS = 8
"""The width of the narrowest column of prose, in ems."""
_RULED_LINES = 12
"""The most lines of text that may stand between two rules of a table."""
_LABEL = re.compile(r"\(?(\d{1,3}|[a-zA-Z]|[ivx]+)?([.)]\d*)+|\d\d?|[•–]")


def gutter_candidates(rows: list[Row]) -> Iterator[tuple[int, float, int, int]]:
    """For each possible gutter: how many lines face each other, its right edge, and its rows."""
    lefts = sorted(segment.left for row in rows for segment in row)
    edges = {round(left / 3): left for left in reversed(lefts)}
    for key, _ in Counter(round(left / 3) for left in lefts).most_common(40):
        edge, end = edges[key], 0
        crossed = [any(p.left < edge < p.right + 0.3 * p.size for p in row) for row in rows]
        for is_crossed, group in groupby(crossed):
            run = rows[end : (end := end + len(list(group)))]
            if heights := [row[0].baseline for row in run if row[0].left < edge and not is_crossed]:
                rights = (row[-1] for row in run if row[-1].left >= edge)
                beside = (any(abs(p.baseline - y) < 0.8 * p.size for y in heights) for p in rights)
                yield sum(beside), edge, end - len(run), end


class Side:
    """The segments on one side of a gutter. `inner` indexes the one of each row next to it."""

    def __init__(self, rows: list[Row], inner: int) -> None:
        self.segments = [segment for row in rows for segment in row]
        self.nearest = [row[inner] for row in rows if row]
        self.size, self.box = body_size(self.segments), merge(self.segments)
        self.starts = sum(not segment.is_wrapped for segment in self.nearest)
        self.is_prose = self.starts <= 0.6 * len(self.nearest)
        self.is_narrow = self.box.right - self.box.left < (COLUMN_EMS + 2) * self.size


class Gutter:
    def __init__(self, rows: list[Row], edge: float, rules: list[Rule]) -> None:
        lefts = [[segment for segment in row if segment.left < edge] for row in rows]
        rights = [[segment for segment in row if segment.left >= edge] for row in rows]
        self.rows, self.edge = rows, edge
        self.left, self.right = left, right = Side(lefts, -1), Side(rights, 0)
        middle, reach = (left.box.right + edge) / 2, 0.6 * (right.box.right - left.box.left)
        self._heights = [y for y, a, b in rules if a + 3 < middle < b - 3 and b - a > reach]
        groups = groupby(rows, lambda row: sum(y < row[0].baseline for y in self._heights))
        self.bands = [list(band) for _, band in groups]
        """The rows, grouped by the rules that cross the gutter."""
        self._pairs = [(a[-1], b[0]) for a, b in zip(lefts, rights, strict=True) if a and b]
        # In a table, the two sides start their texts on the same lines.
        self._starts = sum(
            not (a.is_wrapped or b.is_wrapped or (ITEM.match(a.text) and ITEM.match(b.text)))
            for a, b in self._pairs
        )
        fewest = min((left, right), key=lambda side: (side.is_prose, side.starts))
        self._is_aligned = self._starts >= 0.6 * fewest.starts
        self.notes = next(
            (a for a, b in ((left, right), (right, left)) if self._is_note(a, b)), None
        )
        self._are_cells = self._is_aligned and not (
            self.notes or (left.is_prose and right.is_prose)
        )

    def _is_note(self, side: Side, other: Side) -> bool:
        is_apart = not self._is_aligned or side.size < 0.92 * other.size
        has_prose = other.starts < 0.8 * len(other.nearest) and not other.is_narrow
        return side.is_narrow and has_prose and is_apart

    def _is_list(self) -> bool:
        are_labels = all(_LABEL.fullmatch(segment.text) for segment in self.left.segments)
        is_one_column = len(self.right.segments) < 1.3 * len(self.right.nearest)
        return are_labels and is_one_column and self._is_aligned

    def _is_code(self) -> bool:
        return self.left.box.is_mono and self.right.box.is_mono and not self.left.is_prose

    def is_boxed(self, band: list[Row]) -> bool:
        top, foot = band[0][0], band[-1][0]
        is_under = any(0 < top.baseline - y < 2.5 * top.size for y in self._heights)
        return is_under and any(0 < y - foot.baseline < 2.5 * foot.size for y in self._heights)

    def is_table(self) -> bool:
        bands = self.bands
        if len(self._pairs) < 2 or self._is_list():
            return False
        # Prose may stand above the first rule, or below the last.
        ends = [band for band in (bands[0], bands[-1]) if len(band) > 3 and not self.is_boxed(band)]
        if len(bands) > 2 and max(map(len, bands)) <= _RULED_LINES and not ends:
            return True
        if bands[1:] and any(median(p.is_wrapped for row in band for p in row) for band in ends):
            return False
        step = median(below[0].baseline - above[0].baseline for above, below in pairwise(self.rows))
        is_close = step < 4 * self.left.size
        return self._are_cells and self._starts > 1 and is_close and not self._is_code()

    def is_within_lines(self, is_alone: bool) -> bool:
        """Whether it is only a wide space within lines. `is_alone` means no rows are near."""
        # The wide spaces of a few justified lines may stand one above the other.
        is_river = len(self.rows) < 4 and self.edge - self.left.box.right < 1.5 * self.left.size
        is_brief = len(self.rows) < 6 and not is_alone
        is_tab = len(self._pairs) == 1 and (
            is_brief or (self._are_cells and not self.right.is_prose)
        )
        return is_river or is_tab or self._is_list() or self._is_code()
