"""A table's lines as rows of cells, with no row lost to a stray quote."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_CHARACTERS, MAX_SENTENCES
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.readers.lines import TextFile

DELIMITERS = ",;\t|"

_RETRIES_A_LINE = 3
_LINES_OF_A_CELL = 30


class Header(NamedTuple):
    delimiter: str
    line: int


class Rows:
    """The place and the cells of each row that is not empty, from the header on."""

    def __init__(self, file: TextFile, header: Header) -> None:
        self._path, self._header = file.path, header
        self._lines = file.unchecked_lines()
        self._taken: list[str] = []
        """The lines of the row in hand, which begins on line `_start`."""
        self._start = header.line
        self._again: deque[str] = deque()
        self._retries = 0
        self._is_padded = self._has_tight_cells = False

    def __iter__(self) -> Iterator[tuple[str, list[str] | InputError]]:
        for _, line in islice(self._lines, self._header.line - 1):
            if line.strip(DELIMITERS + ' "'):
                warn_once(
                    f"{self._path}: passed over what is above the header, line {self._header.line}"
                )
        while (row := self._next_row()) or self._taken:
            place = f"{self._path}:{self._start}"
            if self._start == self._header.line:
                self._is_padded = f"{self._header.delimiter} " in self._taken[0]
                self._has_tight_cells = len(row or ()) > 1 and not self._is_padded
            if row is None or self._swallows_rows(row):
                yield place, self._open_quote(place)
            # In a table of one column, `""` is an empty document.
            elif any(cells := [cell.strip() for cell in row]) or self._taken == ['""']:
                yield place, cells
            self._start += len(self._taken)

    def _next_row(self) -> list[str] | None:
        self._taken = []
        delimiter = self._header.delimiter
        rows = csv.reader(self._feed(), delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            return next(rows, None)
        except csv.Error:
            # Many programs write TSV with no quoting, where a text may open with a quotation.
            is_unquoted = delimiter == "\t" and len(self._taken) == 1
            return self._taken[0].split("\t") if is_unquoted else None

    def _feed(self) -> Iterator[str]:
        size = 0
        while (line := self._next_line()) is not None:
            size += len(line) + bool(self._taken)
            if size > MAX_CHARACTERS or len(self._taken) > MAX_SENTENCES:
                raise InputError(
                    f"{self._path}:{self._start}: a row is longer than the limit of "
                    f"{MAX_CHARACTERS:,} characters or {MAX_SENTENCES:,} lines; "
                    "look for a quote that is never closed"
                )
            self._taken.append(line)
            # Python 3.10's reader refuses NUL itself. This stand-in fails `check_text` as well.
            yield line.replace("\0", "\udc00") + "\n"

    def _next_line(self) -> str | None:
        return self._again.popleft() if self._again else next(self._lines, (0, None))[1]

    def _swallows_rows(self, row: list[str]) -> bool:
        """Whether two stray quotes have made one cell of lines that are each a whole row.

        That is valid CSV, so the lines must also look like rows, and like this one.
        """
        delimiter = self._header.delimiter
        if len(self._taken) == 1 or len(row) == 1:
            return False
        first, *rest = (line.split(delimiter) for line in self._taken if line)
        edge = -1 if "\n" in row[0] else 0
        own, *others = (cells[edge].strip() for cells in (first, *rest))
        if _counts_on(own, others) and all(len(cells) > 1 for cells in rest):
            return True
        if len(first) < len(row) or any(len(cells) != len(row) for cells in rest):
            return False
        return delimiter == "\t" or (
            any(self._parts_cells(cell) for cell in row if "\n" in cell)
            and all(self._is_padded or f"{delimiter} " not in line for line in self._taken[1:])
            and all(_look_alike(own, other) for other in others)
        )

    def _parts_cells(self, text: str) -> bool:
        """Whether a delimiter stands as it does in a row, and not as in prose or in 1,000."""
        delimiter = re.escape(self._header.delimiter)
        in_row = rf"{delimiter}(?!(?<=\d,)\d{{3}}\b)\"?\w"
        after_id = rf"|(?m:^)\w*\d{delimiter}" * self._is_padded
        return bool(re.search(in_row + after_id, text))

    def _open_quote(self, place: str) -> InputError:
        """Lines that the quote ran on into are read again, if they look like rows."""
        rest = self._taken[1:]
        last = self._start + len(rest)
        # Or a file with such a quote on each line would take quadratic time.
        may_retry = self._retries <= _RETRIES_A_LINE * last
        if may_retry and self._parts_cells(next(filter(None, rest), "")):
            self._retries += len(rest)
            self._again.extendleft(reversed(rest))
            del self._taken[1:]
        elif rest and self._has_tight_cells:
            last += self._take_rest_of_cell()
        extent = f" (it runs to line {last})" * (len(self._taken) > 1)
        return InputError(
            f"{place}: a quoted cell is not closed where it ends{extent}; "
            'put the whole cell in quotes, and write each " inside it twice'
        )

    def _take_rest_of_cell(self) -> int:
        """After a stray quote inside a cell of several lines, those up to its end are no rows."""
        closing = re.compile(rf'"({re.escape(self._header.delimiter)}\S|\s*$)')
        rest, line = list[str](), self._taken[-1]
        while not closing.search(line):
            if (following := self._next_line()) is not None:
                rest.append(line := following)
            if following is None or len(rest) > _LINES_OF_A_CELL or self._parts_cells(line):
                self._again.extendleft(reversed(rest))
                return 0
        self._taken += rest
        return len(rest)


def _counts_on(own: str, others: list[str]) -> bool:
    if not re.fullmatch(r"\d{1,18}", own):
        return False
    return bool(others) and others == [str(int(own) + 1 + step) for step in range(len(others))]


def _look_alike(own: str, other: str) -> bool:
    shorter, longer = sorted((len(own), len(other)))
    return longer <= 5 * (shorter + 2) and not (own.isdigit() and other[:1].isalpha())
