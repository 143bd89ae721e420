"""Running heads, page numbers and line numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import compress, pairwise
from operator import or_

from ctrlsum_plugin.readers.builder import ends_sentence
from ctrlsum_plugin.readers.formats.pdf.geometry import Line, Row, body_size, group_rows

_PAGE_NUMBER = re.compile(r"[^\w$£€]*((?i:page|p\.) ?)?(\d{1,4}|[ivx]{1,6})( ?(/|of) ?\d+)?\W*")
_YEAR = re.compile(r"(1[5-9]|20)\d\d")
_MARGIN = 0.16
"""The share of a page's height, at the top and at the foot, where running heads are sought."""
_NUMBERED_LINES = 5


def mark_running_heads(pages: list[list[Line]]) -> None:
    """Mark the rows at the top or foot of a page that recur on other pages, or hold its number."""
    body = body_size(line for page in pages for line in page)
    for page in pages:
        _mark_line_numbers(page)
    rows = [row for page in pages for row in _outer_rows(page, body)]
    heights = [round(row[0].baseline / 3) for row in rows]
    recurs = _find_recurring(rows, heights)
    # A head that names the section may be on one page only, but it stands where the others do.
    numbered = list(map(_has_page_number, rows))
    places = Counter(compress(heights, map(or_, recurs, numbered)))
    for row, height, is_recurring, is_number in zip(rows, heights, recurs, numbered, strict=True):
        is_own = is_recurring or _numbers(row)[:1] in ([], [row[0].page])
        # A total may also stand at the foot of a page.
        is_total = row[1:] and 0.5 < row[0].relative_y < 0.92 and row[0].size > 0.95 * body
        if is_recurring or (is_number and not is_total) or places[height] > max(2, len(pages) / 3):
            for line in row:
                line.kind = "boilerplate"
            # The document knows its pages, so their numbers add nothing.
            row[0].text *= not (is_number and is_own and len(row) == 1)


def _has_page_number(row: Row) -> bool:
    is_number = any(_PAGE_NUMBER.fullmatch(line.text) for line in (row[0], row[-1]))
    is_table = sum(not any(map(str.isalpha, line.text)) for line in row) > 2
    return is_number and not is_table and not any(ends_sentence(line.text) for line in row)


def _find_recurring(rows: list[Row], heights: list[int]) -> list[bool]:
    """Whether each row is on another page too, with numbers that stay or follow the page number."""
    alike, recurs = defaultdict(list), [False] * len(rows)
    for n, row in enumerate(rows):
        alike[heights[n], re.sub(r"[\d\s]", "", "".join(line.text for line in row))].append(n)
    for m, n in (pair for group in alike.values() for pair in pairwise(group)):
        steps = {b - a for a, b in zip(_numbers(rows[m]), _numbers(rows[n]), strict=False)}
        if steps <= {0, rows[n][0].page - rows[m][0].page}:
            recurs[m] = recurs[n] = True
    return recurs


def _numbers(row: Row) -> list[int]:
    return [int(digits[-9:]) for line in row for digits in re.findall(r"\d+", line.text)]


def _mark_line_numbers(page: list[Line]) -> None:
    """Remove line numbers, which count evenly and stand left of all the text. Years stay."""
    edge = min((line.left for line in page if not line.text.isdecimal()), default=0)
    numbers = [
        row[0] for row in group_rows(page) if row[0].right < edge and row[0].text.isdecimal()
    ]
    steps = {int(below.text[-9:]) - int(above.text[-9:]) for above, below in pairwise(numbers)}
    is_even = len(numbers) >= _NUMBERED_LINES and len(steps) == 1
    # In a table, each number has several cells beside it.
    if is_even and not _YEAR.fullmatch(numbers[0].text) and len(page) < 3 * len(group_rows(page)):
        for number in numbers:
            number.kind, number.text = "boilerplate", ""


def _outer_rows(page: list[Line], body: float) -> Iterator[list[Line]]:
    """Up to three rows at either end of a page, if a gap parts them from the rest."""
    rows = group_rows([line for line in page if line.kind == "body"])
    steps = [below[0].baseline - above[0].baseline for above, below in pairwise(rows)]
    usual = min(sorted(steps)[len(steps) // 3], 2.4 * body) if len(steps) > 3 else 1.2 * body
    for inward, gaps in ((rows, steps), (rows[::-1], steps[::-1])):
        waiting = []
        for row, gap in zip(inward[:3], [*gaps, float("inf")], strict=False):
            relative_y = row[0].relative_y if inward is rows else 1 - row[0].relative_y
            size = max(line.size for line in row)
            is_prose = size > 0.95 * body and any(ends_sentence(line.text) for line in row)
            is_number = inward is not rows and not row[1:] and row[0].text.isdecimal()
            scale = 1 / 3 if is_prose or size > 1.15 * body else 1 + is_number / 2
            if relative_y > _MARGIN * scale:
                break
            waiting.append(row)
            if gap > 1.4 * max(usual, body):
                yield from waiting
                waiting = []
