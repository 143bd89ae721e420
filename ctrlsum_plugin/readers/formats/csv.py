"""Records from CSV and TSV, as spreadsheets and data frames write them."""

import ast
import csv
import io
import json
import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_CHARACTERS, MAX_SENTENCES
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.core.outputs import TEXTS
from ctrlsum_plugin.readers.columns import column_name
from ctrlsum_plugin.readers.records import Record, or_error
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.text_file import TextFile, check_text

_DELIMITERS = ",;\t|"
_HEADER_ROWS = 30
_LIKE_A_NAME = re.compile(r"(?!\d).{1,60}(?<![.!?:])")
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]00?")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")
_STRING = re.compile(r"""[\s,]*('[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*")""")
_LIST_END = re.compile(r"[\s,]*\]")
_QUOTING = 'put the whole cell in quotes, and write each " inside it twice'


class _Header(NamedTuple):
    delimiter: str
    line: int
    width: int


def starts_as_table(opening: str, name: str) -> bool:
    """Whether the first line is a header with this column, and cannot be prose."""
    line = opening.lstrip().partition("\n")[0]
    cells = re.split(f"[{_DELIMITERS}]", line)
    has_name = any(column_name(cell.strip('"')) == name for cell in cells)
    return has_name and len(cells) > 1 and not re.search("[,;|] ", line)


def read(source: Source) -> Iterator[Record | InputError]:
    file, known = source.file, source.known
    # The csv module's limit on a cell is global. Our limit on a row has the better message.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    # The first delimiter wins a tie, so the suffix decides for a table of one column.
    tab = "\t" if source.suffix in (".tsv", ".tab") else ""
    header = _find_header(file.opening, known, tab + _DELIMITERS)
    rows = iter(_Rows(file, header))
    place, header_cells = next(rows, ("", []))
    if isinstance(header_cells, InputError):
        raise header_cells
    check_text("".join(header_cells), place)
    names = _column_names(header_cells, known, place)
    for place, cells in rows:
        if isinstance(cells, InputError):
            yield cells
        # A file that was made by joining two tables repeats the header.
        elif cells != header_cells:
            yield or_error(_record, cells, names, known, header, place)


def _find_header(opening: str, known: Collection[str], delimiters: str) -> _Header:
    """The first row with the most known names or, if none has any, the widest row of names."""
    best, header = (-1, False, 0, 0), _Header(delimiters[0], 1, 1)
    for delimiter in delimiters:
        reader = csv.reader(io.StringIO(opening), delimiter=delimiter, skipinitialspace=True)
        line = 1
        for row in islice(reader, _HEADER_ROWS):
            names = [column_name(cell) for cell in row if cell.strip()]
            if matches := len(set(names).intersection(known)):
                # A row with nothing but a known name, such as "Summary", may be a title.
                rank = matches, len(names) > 1, -line, len(names)
            else:
                rank = 0, bool(names), len(names) * all(map(_LIKE_A_NAME.fullmatch, names)), -line
            if rank > best:
                best, header = rank, _Header(delimiter, line, len(row))
            line = reader.line_num + 1
    return header


class _Rows:
    """The place and the cells of each row that is not empty, from the header on.

    The csv module parses them. This class adds line numbers, and finds the row after a bad one.
    """

    def __init__(self, file: TextFile, header: _Header) -> None:
        self._path, self._header = file.path, header
        self._lines = (line for _, line in file.unchecked_lines())
        self._row_lines: list[str] = []
        self._row_start = header.line
        self._pushed_back: deque[str] = deque()
        self._pushed_back_until = 0
        # Prose has delimiters too, but a space follows them or they stand in a number.
        is_padded = f"{header.delimiter} " in file.opening.split("\n", header.line)[header.line - 1]
        not_in_prose = "" if is_padded else r"(?! |(?<=\d,)\d{3}\b)"
        self._cell_end = re.compile(re.escape(header.delimiter) + not_in_prose)

    def __iter__(self) -> Iterator[tuple[str, list[str] | InputError]]:
        path, (delimiter, header_line, _), has_warned = self._path, self._header, False
        if "".join(islice(self._lines, header_line - 1)).strip(_DELIMITERS + ' "'):
            warn_once(f"{path}: passed over what is above the header, line {header_line}")
        while True:
            place, self._row_lines = f"{path}:{self._row_start}", []
            rows = csv.reader(self._feed(), delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                if (row := next(rows, None)) is None:
                    return
            except csv.Error:
                if delimiter != "\t" or len(self._row_lines) > 1:
                    yield place, self._skip_bad_row(place)
                    continue
                # Many programs write TSV with no quoting, where a text may open with a quotation.
                row = self._row_lines[0].split("\t")
            self._row_start += len(self._row_lines)
            if not has_warned and (has_warned := self._may_be_several_rows()):
                warn_once(
                    f"{place}: the lines up to {self._row_start - 1} are read as one row, since "
                    f"quotes enclose them; if they are several, {_QUOTING}"
                )
            # In a table of one column, `""` is an empty document.
            if any(cells := [cell.strip() for cell in row]) or self._row_lines == ['""']:
                yield place, cells

    def _next_line(self) -> str | None:
        return self._pushed_back.popleft() if self._pushed_back else next(self._lines, None)

    def _feed(self) -> Iterator[str]:
        size = -1
        for line in iter(self._next_line, None):
            size += len(line) + 1
            if size > MAX_CHARACTERS or len(self._row_lines) > MAX_SENTENCES:
                raise InputError(
                    f"{self._path}:{self._row_start}: a row is longer than the limit of "
                    f"{MAX_CHARACTERS:,} characters or {MAX_SENTENCES:,} lines; "
                    "look for a quote that is never closed"
                )
            self._row_lines.append(line)
            # Python 3.10's csv module refuses NUL. Its replacement fails `check_text` later.
            yield line.replace("\0", "\udc00") + "\n"

    def _may_be_several_rows(self) -> bool:
        """Two stray quotes make valid CSV, in which each line of a row looks like a whole row."""
        counts = (len(self._cell_end.findall(line)) for line in self._row_lines if line)
        return len(self._row_lines) > 1 and min(counts) >= self._header.width - 1 > 0

    def _skip_bad_row(self, place: str) -> InputError:
        """Go on at the next line that looks like a row, even if the open quote ran past it."""
        first, count = self._row_start, len(self._row_lines)
        # Each line is pushed back at most once, or a quote on every line would take quadratic time.
        if first + 1 >= self._pushed_back_until:
            self._pushed_back.extendleft(reversed(self._row_lines[1:]))
            self._pushed_back_until, count = first + count, 1
        for line in iter(self._next_line, None):
            if self._header.width == 1 or line.startswith('"') or self._cell_end.search(line):
                self._pushed_back.appendleft(line)
                break
            count += 1
        self._row_start += count
        extent = f" (it runs to line {self._row_start - 1})" if count > 1 else ""
        return InputError(f"{place}: a quoted cell is not closed where it ends{extent}; {_QUOTING}")


def _record(
    cells: list[str], names: list[str], known: Mapping[str, str], header: _Header, place: str
) -> Record:
    check_text("".join(cells), place)
    if len(cells) < len(names) or any(cells[len(names) :]):
        raise InputError(
            f"{place}: {len(cells)} cell(s), but the header on line {header.line} has "
            f"{len(names)}; fill the row, and quote any cell that holds "
            f"{header.delimiter!r} or a line break"
        )
    row = dict(zip(names, cells, strict=False))
    read = {
        name: _passage(row[name]) if field in ("text", *TEXTS) else _label(row[name], place)
        for name, field in known.items()
        if name in row
    }
    return Record(row | read, place)


def _column_names(cells: list[str], known: Collection[str], place: str) -> list[str]:
    names: dict[str, None] = {}
    width = max((number for number, cell in enumerate(cells, 1) if cell), default=0)
    for number, name in enumerate(map(column_name, cells[:width]), 1):
        if name in names and name in known:
            raise InputError(f"{place}: two columns are named '{name}'; rename one")
        names[name if name and name not in names else f"column {number}"] = None
    return list(names)


def _label(cell: str, place: str) -> str:
    """An id or a category. Data frames turn 7 into 7.0, which is undone here."""
    if _ROUNDED_NUMBER.fullmatch(cell):
        raise InputError(
            f"{place}: a spreadsheet has rounded a long number to {cell}; "
            "format its column as text, and export it again"
        )
    number = _WHOLE_NUMBER.fullmatch(cell)
    return number[1] if number else cell


def _passage(cell: str) -> str | list[str]:
    """A text, or a list of sentences that a data frame wrote as JSON or as a Python literal."""
    if cell[:1] + cell[-1:] != "[]":
        return cell
    strings, end = [], 1
    while match := _STRING.match(cell, end):
        strings.append(match[1])
        end = match.end()
    if _LIST_END.fullmatch(cell, end):
        with suppress(ValueError):
            return json.loads(cell)
        # numpy leaves out the commas, so each string is parsed by itself.
        with suppress(ValueError, SyntaxError):
            return list(map(ast.literal_eval, strings))
    return cell
