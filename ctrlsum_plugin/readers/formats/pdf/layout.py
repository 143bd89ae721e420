"""The order of a page's text. The page is cut along its longest gutter, and then each part is."""

from collections.abc import Iterator
from itertools import pairwise

from ctrlsum_plugin.readers.builder import CAPTION, ends_sentence
from ctrlsum_plugin.readers.formats.pdf.gutters import COLUMN_EMS, Gutter, candidates
from ctrlsum_plugin.readers.formats.pdf.pieces import ITEM, Line, Row, Rule, in_rows, joined
from ctrlsum_plugin.readers.formats.pdf.tables import as_table, is_header


def in_reading_order(pieces: list[Line], rules: list[Rule]) -> Iterator[Line]:
    body = [piece for piece in pieces if piece.kind == "body"]
    narrow = (piece for piece in body if COLUMN_EMS < (piece.right - piece.left) / piece.size < 30)
    measures = {(round(p.left / 2), round(p.right / 2) + n) for p in narrow for n in (-1, 0, 1)}
    rows = [list(_justified(row, measures)) for row in in_rows(body)]
    for index, row in enumerate(rows):
        higher = [piece for earlier in rows[max(index - 4, 0) : index] for piece in earlier][::-1]
        for piece in row:
            over = (each for each in higher if each.left < piece.right and piece.left < each.right)
            piece.wraps = _wraps(next(over, None), piece)
    others = in_rows([piece for piece in pieces if piece.kind != "body" and piece.text])
    yield from _ordered(rows, rules, 0)
    yield from map(joined, others)


def _justified(row: Row, measures: set[tuple[int, int]]) -> Iterator[Line]:
    """Single words, evenly spaced across the width of a narrow column, are one line of it."""
    while row:
        count = 1
        for n, (last, piece) in enumerate(pairwise(row), 2):
            gap = piece.left - last.right
            is_even = abs(gap - (row[1].left - row[0].right)) < 1 and gap < 4 * piece.size
            if not is_even or (" " in last.text + piece.text and gap > 0.9 * piece.size):
                break
            if (round(row[0].left / 2), round(piece.right / 2)) in measures:
                count = n
                break
        yield joined(row[:count])
        row = row[count:]


def _wraps(above: Line | None, piece: Line) -> bool:
    if not above or piece.baseline - above.baseline > 2.1 * piece.size or ITEM.match(piece.text):
        return False
    is_centred = abs(piece.left + piece.right - above.left - above.right) < piece.size
    if piece.left > above.left + 4 * piece.size and not is_centred:
        return False
    width, first = (above.right - above.left) / above.size, piece.text[0]
    if first.isalpha() and not first.isupper():
        return width > COLUMN_EMS or above.text.endswith("-")
    is_full = width > 2 * COLUMN_EMS and piece.right < above.right + 4 * piece.size
    return is_full and not ends_sentence(above.text)


def _ordered(rows: list[Row], rules: list[Rule], column: int) -> Iterator[Line]:
    count, edge, start, end = max(candidates(rows), key=lambda each: each[0], default=(0, 0, 0, 0))
    if not count:
        yield from (joined(row, column=column) for row in rows)
        return
    # A heading under the columns belongs to none of them.
    above, (last, *others) = rows[end - 2][0], rows[end - 1]
    if end - start > 3 and not others and last.is_bold and not above.is_bold:
        end -= last.left < edge and last.baseline - above.baseline > last.size
    yield from _ordered(rows[:start], rules, column)
    yield from _divided(
        Gutter(rows[start:end], edge, rules), rules, column, end - start == len(rows)
    )
    yield from _ordered(rows[end:], rules, column)


def _divided(gutter: Gutter, rules: list[Rule], column: int, is_alone: bool) -> Iterator[Line]:
    rows, ends = gutter.rows, (gutter.bands[0], gutter.bands[-1])
    if gutter.is_table():
        yield from _tabled(rows, gutter.edge, rules, column)
    elif gutter.bands[1:]:
        # A table keeps its outer rows, unless that leaves nothing to cut off.
        top, foot = (0 if gutter.is_boxed(band) else len(band) for band in ends)
        top, foot = (top, foot) if top or foot else map(len, ends)
        for part in (rows[:top], rows[top : len(rows) - foot], rows[len(rows) - foot :]):
            yield from _ordered(part, rules, column)
    elif gutter.is_within_lines(is_alone):
        yield from (joined(row, column=column) for row in rows)
    elif gutter.notes:
        prose = gutter.right if gutter.notes is gutter.left else gutter.left
        yield from _ordered(in_rows(prose.pieces), rules, column)
        yield from (joined(row, kind="sidebar") for row in in_rows(gutter.notes.pieces))
    else:
        yield from _ordered(in_rows(gutter.left.pieces), rules, 2 * column + 1)
        yield from _ordered(in_rows(gutter.right.pieces), rules, 2 * column + 2)


def _tabled(rows: list[Row], edge: float, rules: list[Rule], column: int) -> Iterator[Line]:
    """A heading, or the end of a paragraph, may stand clear of a table's gutter by chance."""
    full = [n for n, row in enumerate(rows) if len(row) > 1]
    start = full[bool(CAPTION.match(rows[full[0]][0].text.rstrip(".:") + ". "))]
    while start and rows[start][0].baseline - rows[start - 1][0].baseline < rows[start][0].size:
        start -= 1
    # After a line of its own, a new header or a wide space ends the table.
    steps = {
        n: rows[n][0].baseline - rows[n - 1][0].baseline for n in full[2:] if not rows[n - 1][1:]
    }
    stop = next(
        (n for n in steps if is_header(rows[n]) or steps[n] > 6 * rows[n][0].size), len(rows)
    )
    end = max(n for n in full if n < stop) + 1
    for (above, *_), (piece, *_) in pairwise(rows[end - 1 : stop]):
        is_cell = piece.wraps or piece.left >= edge or piece.text[0].islower()
        if not is_cell or piece.baseline - above.baseline > 1.7 * piece.size:
            break
        end += 1
    yield from _ordered(rows[:start], rules, column)
    yield as_table(rows[start:end], rules)
    yield from _ordered(rows[end:], rules, column)
