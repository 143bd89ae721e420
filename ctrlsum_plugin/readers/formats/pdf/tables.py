"""Sort the segments of a PDF's table into cells."""

import re
from itertools import pairwise
from operator import gt

from ctrlsum_plugin.readers.formats.pdf.geometry import Line, Row, Rule, Table, merge

_HEADER_LINES = 4
_AMOUNT = re.compile(r"(?!(19|20)\d\d$)\W{0,3}\d[\d.,]*\W?")


def is_header(row: Row) -> bool:
    return len(row) > 1 and all(segment.is_bold and segment.text[0].isalpha() for segment in row)


def as_table(rows: list[Row], rules: list[Rule]) -> Line:
    line, columns = merge([segment for row in rows for segment in row]), _columns(rows)
    # An underline is too short to part two rows.
    heights = [y for y, left, right in rules if right - left > (line.right - line.left) / 2]
    parted = [any(a[0].baseline < y < b[0].baseline for y in heights) for a, b in pairwise(rows)]
    is_ruled = sum(parted) >= max(2, len(parted) / 4)
    # Numbers do not wrap. If no rule separates two of them, the rows have no rules of their own.
    figures = [a[-1].text[-1].isdigit() and b[-1].text[0].isdigit() for a, b in pairwise(rows)]
    is_ruled &= not any(map(gt, figures, parted))
    head = parted.index(True) + 1 if any(parted[:_HEADER_LINES]) else 0
    cells: list[list[str]] = []
    has_merged = False
    for n, row in enumerate(rows):
        found = [[each.text for each in row if _is_in(each, *column)] for column in columns]
        texts = list(map(" ".join, found))
        step = (row[0].baseline - rows[n - 1][0].baseline) / row[0].size
        has_merged |= n >= max(head, 1) and (sum(map(len, found)) > len(row) or step < 0.9)
        is_close = n and not parted[n - 1] and step < 1.7
        if is_close and _continues(cells[-1], texts, row, is_ruled or n < head or step < 0.9):
            cells[-1] = [f"{a} {b}".strip() for a, b in zip(cells[-1], texts, strict=True)]
        else:
            cells.append(texts)
    headers = _headers(rows, cells, any(parted))
    line.kind, line.table = "table", Table(cells, headers, has_merged)
    return line


def _headers(rows: list[Row], cells: list[list[str]], is_ruled: bool) -> int | None:
    """How many rows name the columns, or None if the page does not show it."""
    # Bold type marks either the first row or the first column.
    if rows[0][0].is_bold and not rows[-1][-1].is_bold:
        return int(rows[0][-1].is_bold)
    recurs = any(a and a == b for a, b in zip(cells[0], cells[-1], strict=True))
    return 0 if any(map(_AMOUNT.fullmatch, cells[0][1:])) or (recurs and not is_ruled) else None


def carry_headers(lines: list[Line]) -> None:
    """A table that runs on over a page keeps its headers, whether or not they are repeated."""
    for before, line in pairwise(line for line in lines if line.kind != "boilerplate"):
        if before.table and line.table and before.page < line.page and line.table.headers != 1:
            (names, *_), (first, *_) = before.table.rows, line.table.rows
            if len(names) == len(first) and names != first and before.table.headers != 0:
                is_guess = before.table.headers is None and len(names) < 3
                rows = line.table.rows if is_guess else [names, *line.table.rows]
                line.table = line.table._replace(rows=rows, headers=int(not is_guess))


def _columns(rows: list[Row]) -> list[tuple[float, float]]:
    """The left and right edges of each column.

    The fullest rows give the columns, and narrow segments that fit none add more. A segment that
    reaches over several columns is a merged cell.
    """
    most = max(map(len, rows))
    cells = zip(*(row for row in rows if len(row) == most), strict=True)
    columns = [(min(p.left for p in column), max(p.right for p in column)) for column in cells]
    if any(before[1] > after[0] for before, after in pairwise(columns)):
        columns = []
    for segment in sorted((p for row in rows for p in row), key=lambda p: p.right - p.left):
        if not any(_is_in(segment, *column) for column in columns):
            columns.append((segment.left, segment.right))
    top, rest = rows[0], [segment for row in rows[1:] for segment in row]
    merged: list[tuple[float, float]] = []
    for left, right in sorted(columns):
        # A header may be set to the left and its figures to the right.
        both = [*merged[-1:], (left, right)]
        heads, bodies = ([any(_is_in(p, *c) for p in part) for c in both] for part in (top, rest))
        if merged and heads[0] != heads[1] and bodies == heads[::-1]:
            left = merged.pop()[0]
        merged.append((left, right))
    return merged


def _is_in(segment: Line, left: float, right: float) -> bool:
    overlap = min(segment.right, right) - max(segment.left, left)
    return overlap >= 0.2 * min(segment.right - segment.left, right - left)


def _continues(cells: list[str], texts: list[str], row: Row, is_in_one_box: bool) -> bool:
    """Whether a row holds only further lines of the cells above it."""
    both = [(cell, text) for cell, text in zip(cells, texts, strict=True) if cell and text]
    if any(cell[-1].isdigit() and text[0].isdigit() for cell, text in both):
        return False
    runs_on = any(each.is_wrapped for each in row) or all(text[0].islower() for _, text in both)
    return is_in_one_box or (runs_on and bool(both) and not all(texts))
