"""Reading order, by recursively cutting the page along its longest gutter."""

from collections.abc import Iterator
from itertools import pairwise

from ctrlsum_plugin.readers.builder import CAPTION, ends_sentence
from ctrlsum_plugin.readers.formats.pdf.geometry import ITEM, Line, Row, Rule, group_rows, merge
from ctrlsum_plugin.readers.formats.pdf.gutters import COLUMN_EMS, Gutter, gutter_candidates
from ctrlsum_plugin.readers.formats.pdf.tables import as_table, is_header


def in_reading_order(segments: list[Line], rules: list[Rule]) -> Iterator[Line]:
    body = [segment for segment in segments if segment.kind == "body"]
    narrow = (each for each in body if COLUMN_EMS < (each.right - each.left) / each.size < 30)
    column_edges = {(round(p.left / 2), round(p.right / 2) + n) for p in narrow for n in (-1, 0, 1)}
    rows = [list(_merge_justified(row, column_edges)) for row in group_rows(body)]
    for index, row in enumerate(rows):
        higher = [each for earlier in rows[max(index - 4, 0) : index] for each in earlier][::-1]
        for segment in row:
            over = (s for s in higher if s.left < segment.right and segment.left < s.right)
            segment.is_wrapped = _is_wrapped(next(over, None), segment)
    others = group_rows([each for each in segments if each.kind != "body" and each.text])
    yield from _order_rows(rows, rules, 0)
    yield from map(merge, others)


def _merge_justified(row: Row, column_edges: set[tuple[int, int]]) -> Iterator[Line]:
    """Merge single words that are evenly spaced across a narrow column into one justified line."""
    while row:
        count = 1
        for n, (last, segment) in enumerate(pairwise(row), 2):
            gap = segment.left - last.right
            is_even = abs(gap - (row[1].left - row[0].right)) < 1 and gap < 4 * segment.size
            if not is_even or (" " in last.text + segment.text and gap > 0.9 * segment.size):
                break
            if (round(row[0].left / 2), round(segment.right / 2)) in column_edges:
                count = n
                break
        yield merge(row[:count])
        row = row[count:]


def _is_wrapped(above: Line | None, segment: Line) -> bool:
    is_far = above and segment.baseline - above.baseline > 2.1 * segment.size
    if not above or is_far or ITEM.match(segment.text):
        return False
    is_centred = abs(segment.left + segment.right - above.left - above.right) < segment.size
    if segment.left > above.left + 4 * segment.size and not is_centred:
        return False
    width, first = (above.right - above.left) / above.size, segment.text[0]
    if first.isalpha() and not first.isupper():
        return width > COLUMN_EMS or above.text.endswith("-")
    is_full = width > 2 * COLUMN_EMS and segment.right < above.right + 4 * segment.size
    return is_full and not ends_sentence(above.text)


def _order_rows(rows: list[Row], rules: list[Rule], column: int) -> Iterator[Line]:
    count, edge, start, end = max(
        gutter_candidates(rows), key=lambda each: each[0], default=(0, 0, 0, 0)
    )
    if not count:
        yield from (merge(row, column=column) for row in rows)
        return
    # A heading under the columns belongs to none of them.
    above, (last, *others) = rows[end - 2][0], rows[end - 1]
    if end - start > 3 and not others and last.is_bold and not above.is_bold:
        end -= last.left < edge and last.baseline - above.baseline > last.size
    yield from _order_rows(rows[:start], rules, column)
    yield from _split_at_gutter(
        Gutter(rows[start:end], edge, rules), rules, column, end - start == len(rows)
    )
    yield from _order_rows(rows[end:], rules, column)


def _split_at_gutter(
    gutter: Gutter, rules: list[Rule], column: int, is_alone: bool
) -> Iterator[Line]:
    rows, ends = gutter.rows, (gutter.bands[0], gutter.bands[-1])
    if gutter.is_table():
        yield from _order_table(rows, gutter.edge, rules, column)
    elif gutter.bands[1:]:
        # A table keeps its outer rows, unless that leaves nothing to cut off.
        top, foot = (0 if gutter.is_boxed(band) else len(band) for band in ends)
        top, foot = (top, foot) if top or foot else map(len, ends)
        for part in (rows[:top], rows[top : len(rows) - foot], rows[len(rows) - foot :]):
            yield from _order_rows(part, rules, column)
    elif gutter.is_within_lines(is_alone):
        yield from (merge(row, column=column) for row in rows)
    elif gutter.notes:
        prose = gutter.right if gutter.notes is gutter.left else gutter.left
        yield from _order_rows(group_rows(prose.segments), rules, column)
        yield from (merge(row, kind="sidebar") for row in group_rows(gutter.notes.segments))
    else:
        yield from _order_rows(group_rows(gutter.left.segments), rules, 2 * column + 1)
        yield from _order_rows(group_rows(gutter.right.segments), rules, 2 * column + 2)


def _order_table(rows: list[Row], edge: float, rules: list[Rule], column: int) -> Iterator[Line]:
    """Yield the table in these rows, and the rows above and below it.

    A heading, or the end of a paragraph, may stand clear of a table's gutter by chance.
    """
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
    for (above, *_), (segment, *_) in pairwise(rows[end - 1 : stop]):
        is_cell = segment.is_wrapped or segment.left >= edge or segment.text[0].islower()
        if not is_cell or segment.baseline - above.baseline > 1.7 * segment.size:
            break
        end += 1
    yield from _order_rows(rows[:start], rules, column)
    yield as_table(rows[start:end], rules)
    yield from _order_rows(rows[end:], rules, column)
