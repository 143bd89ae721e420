"""Records from CSV and TSV, as spreadsheets and data frames write them."""

import ast
import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_CHARACTERS, MAX_SENTENCES
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.readers.columns import PROSE_FIELDS, column_name
from ctrlsum_plugin.readers.lines import TextFile
from ctrlsum_plugin.readers.records import Record
from ctrlsum_plugin.readers.source import Source

_DELIMITERS = ",;\t|"
_HEADER_ROWS = 30
_NAME_CHARACTERS = 60
_OPEN_QUOTE = (
    "a quoted cell is not closed where it ends; put the whole cell in quotes, "
    'and write each " inside it twice'
)
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]00?")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")
_STRING = re.compile(r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\"""")


class _Header(NamedTuple):
    delimiter: str
    line: int


def starts_as_table(opening: str, name: str) -> bool:
    """Whether the first line is a header with this column, and cannot be prose."""
    line = opening.lstrip().partition("\n")[0]
    cells = re.split(f"[{_DELIMITERS}]", line)
    has_name = any(column_name(cell.strip('"')) == name for cell in cells)
    return has_name and len(cells) > 1 and not re.search("[,;|] ", line)


def read(source: Source) -> Iterator[Record]:
    file, known = source.file, source.known
    # The suffix settles the delimiter of a table with one column.
    tabs = source.suffix in (".tsv", ".tab")
    # The limit is the whole process's. Ours, on a row, has the better message.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    header = _find_header(file.opening, known, "\t" * tabs + _DELIMITERS)
    heading: list[str] = []
    names: list[str] = []
    for line, cells in _rows(file, header):
        place = f"{file.path}:{line}"
        if not names:
            heading, names = cells, _names(cells, known, place)
        elif len(cells) < len(names) or any(cells[len(names) :]):
            raise InputError(
                f"{place}: {len(cells)} cell(s), but the header on line {header.line} has "
                f"{len(names)}; fill the row, and quote any cell that holds "
                f"{header.delimiter!r} or a line break"
            )
        # Joining two tables repeats the header.
        elif cells != heading:
            row = dict(zip(names, cells, strict=False))
            read = {
                name: _passage(row[name]) if field in PROSE_FIELDS else _label(row[name], place)
                for name, field in known.items()
                if name in row
            }
            yield Record(row | read, place)


def _find_header(opening: str, known: Collection[str], delimiters: str) -> _Header:
    """The early row with the most known names or, failing that, the most cells like names."""
    best, header = (-1, False, 0), _Header(delimiters[0], 1)
    for delimiter in delimiters:
        reader = csv.reader(io.StringIO(opening), delimiter=delimiter, skipinitialspace=True)
        line = 1
        for row in islice(reader, _HEADER_ROWS):
            if names := [column_name(cell) for cell in row if cell.strip()]:
                matches = len(set(names).intersection(known))
                is_short = max(map(len, names)) <= _NAME_CHARACTERS
                is_wordy = not any(name[0].isdigit() or name[-1] in ".!?:" for name in names)
                score = (matches, is_short and is_wordy, len(names))
                if score > best and (matches or score[1] or best[0] < 0):
                    best, header = score, _Header(delimiter, line)
            line = reader.line_num + 1
    return header


def _rows(file: TextFile, header: _Header) -> Iterator[tuple[int, list[str]]]:
    """The first line and the cells of each row that is not empty, from the header on."""
    taken: list[str] = []
    start = size = 0

    def feed() -> Iterator[str]:
        nonlocal start, size
        for number, line in file.lines():
            if number >= header.line:
                start, size = (start, size + len(line) + 1) if taken else (number, len(line))
                if size > MAX_CHARACTERS or len(taken) > MAX_SENTENCES:
                    raise InputError(
                        f"{file.path}:{start}: a row is longer than the limit of "
                        f"{MAX_CHARACTERS:,} characters or {MAX_SENTENCES:,} lines; "
                        "look for a quote that is never closed"
                    )
                taken.append(line)
                yield line + "\n"
            elif line.strip(_DELIMITERS + ' "'):
                warn_once(f"{file.path}: passed over what is above the header, line {header.line}")

    reader = csv.reader(feed(), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        taken.clear()
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # Many programs write TSV with no quoting, where a text may open with a quotation.
            if header.delimiter != "\t" or len(taken) > 1:
                raise InputError(f"{file.path}:{start}: {_OPEN_QUOTE}") from error
            row = taken[0].split("\t")
        if header.delimiter == "\t" and _swallows_rows(row, taken):
            raise InputError(f"{file.path}:{start}: {_OPEN_QUOTE}")
        cells = [cell.strip() for cell in row]
        # In a table of one column, `""` is an empty document.
        if any(cells) or taken == ['""']:
            yield start, cells


def _swallows_rows(row: list[str], lines: list[str]) -> bool:
    """Whether a stray quote has joined lines of TSV that are each a whole row."""
    is_spread = len(lines) > 1 and len(row) > 1
    return is_spread and all(line.count("\t") == len(row) - 1 for line in lines if line)


def _names(cells: list[str], known: Collection[str], place: str) -> list[str]:
    names: dict[str, None] = {}
    width = max((number for number, cell in enumerate(cells, 1) if cell), default=0)
    for number, name in enumerate(map(column_name, cells[:width]), 1):
        if name in names and name in known:
            raise InputError(f"{place}: two columns are named '{name}'; rename one")
        names[name if name and name not in names else f"column {number}"] = None
    return list(names)


def _label(cell: str, place: str) -> str:
    """Data frames turn 7 into 7.0."""
    if _ROUNDED_NUMBER.fullmatch(cell):
        raise InputError(
            f"{place}: a spreadsheet has rounded a long number to {cell}; "
            "format its column as text, and export it again"
        )
    number = _WHOLE_NUMBER.fullmatch(cell)
    return number[1] if number else cell


def _passage(cell: str) -> str | list[str]:
    """Data frames write a list of sentences as JSON or as Python would."""
    if cell[:1] + cell[-1:] == "[]" and re.fullmatch(r"\[[\s,]*\]", _STRING.sub("", cell)):
        with suppress(ValueError):
            return json.loads(cell)
        # One string at a time, since numpy leaves out the commas.
        with suppress(ValueError, SyntaxError):
            return [ast.literal_eval(string) for string in _STRING.findall(cell)]
    return cell
