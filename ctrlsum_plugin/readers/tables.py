"""A table's rows as sentences, each read with its headers."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from ctrlsum_plugin.core.limits import MAX_CELLS, check_marks

_NUMBER = re.compile(r"\W{0,3}\d")
_LONGEST_LABEL, _LONGEST_CELL = 80, 300

Rows = Sequence[Sequence[str]]


def expand_merged_cells(rows: Sequence[Sequence[tuple[str, int, int]]], place: str) -> Rows:
    """Turn rows of (text, colspan, rowspan) into a grid, with a text in each place it covers."""
    check_marks(sum(w * h for row in rows for _, w, h in row), place, MAX_CELLS)
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for text, width, height in row:
            while column in grid[number]:
                column += 1
            for cells in grid[number : number + height]:
                cells.update(dict.fromkeys(range(column, column + width), text))
    return [[cells.get(n, "") for n in range(max(cells, default=-1) + 1)] for cells in grid]


def row_sentences(rows: Rows, headers: int | None) -> Iterator[tuple[str, bool]]:
    """Yield each sentence, and whether it is prose that is in a table only for layout."""
    # A cell as wide as the table is its title, and names no column.
    while len(rows) > 1 and (_is_merged(rows[0]) or not "".join(rows[0]).strip()):
        yield from _row_sentences([], rows[0][:1])
        rows, headers = rows[1:], headers and headers - 1
    headers = int(_has_header(rows)) if headers is None else headers * (headers < len(rows))
    columns = zip_longest(*rows[:headers], fillvalue="")
    names = [" ".join(dict.fromkeys(column)).strip(": \n") for column in columns]
    for row in rows[headers:]:
        yield from _row_sentences([], row[:1]) if _is_merged(row) else _row_sentences(names, row)
    # The header of an empty column would otherwise be lost.
    filled = {n for row in rows[headers:] for n, cell in enumerate(row) if cell.strip()}
    if unused := [name for n, name in enumerate(names) if name and n not in filled]:
        yield "; ".join(unused), False


def _row_sentences(names: Sequence[str], row: Sequence[str]) -> Iterator[tuple[str, bool]]:
    cells: list[tuple[str, str]] = []
    for (name, cell), run in groupby(zip_longest(names, row, fillvalue="")):
        # Equal words side by side are one merged cell, but a number may really recur.
        cells += [(name, cell.strip())] * (len(list(run)) if _NUMBER.match(cell) else 1)
    cells = [(name, cell) for name, cell in cells if cell]
    is_layout = not names and (len(cells) < 2 or all(_is_prose(cell) for _, cell in cells))
    if is_layout or any(len(cell) > _LONGEST_CELL for _, cell in cells):
        for name, cell in cells:
            for line in cell.split("\n"):
                is_prose = _is_prose(line)
                yield f"{name}: {line}" if name and not is_prose else line, is_prose
        return
    cells = [(name, re.sub(r"(?<=[\w)%]) ?\n\s*(?=\w)", ", ", cell)) for name, cell in cells]
    if len(cells) == 2 and not names and len(cells[0][1]) < _LONGEST_LABEL:
        cells = [(cells[0][1].rstrip(": "), cells[1][1])]
    yield "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells), False


def _is_prose(text: str) -> bool:
    return len(text) > _LONGEST_LABEL or (text.count(" ") > 2 and text[-1] in ".!?")


def _is_merged(row: Sequence[str]) -> bool:
    return len(set(row)) == 1 < len(row) and len(row[0]) > 3 and not _NUMBER.match(row[0])


def _has_header(rows: Rows) -> bool:
    """Guess whether the first row is a header.

    Two columns are just as often names and their values, unless numbers stand under words.
    """
    if len(rows) < 2 or any(len(cell) > _LONGEST_LABEL for cell in rows[0]):
        return False
    if all(row[0].endswith(":") for row in rows if row):
        return False
    first, *others = (bool(_NUMBER.match(row[-1])) for row in rows if row)
    return len(rows[0]) > 2 or (len(rows[0]) == 2 and not first and all(others))
