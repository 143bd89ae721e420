"""Records from CSV and TSV, as spreadsheets and data frames write them."""

import ast
import csv
import io
import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_CHARACTERS
from ctrlsum_plugin.core.outputs import TEXTS
from ctrlsum_plugin.readers.columns import column_name
from ctrlsum_plugin.readers.lines import check_text
from ctrlsum_plugin.readers.records import Record, or_error
from ctrlsum_plugin.readers.rows import DELIMITERS, Header, Rows
from ctrlsum_plugin.readers.source import Source

_HEADER_ROWS = 30
_NAME_CHARACTERS = 60
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]00?")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")
_STRING = re.compile(r"""[\s,]*('[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*")""")
_LIST_END = re.compile(r"[\s,]*\]")


def starts_as_table(opening: str, name: str) -> bool:
    """Whether the first line is a header with this column, and cannot be prose."""
    line = opening.lstrip().partition("\n")[0]
    cells = re.split(f"[{DELIMITERS}]", line)
    has_name = any(column_name(cell.strip('"')) == name for cell in cells)
    return has_name and len(cells) > 1 and not re.search("[,;|] ", line)


def read(source: Source) -> Iterator[Record | InputError]:
    file, known = source.file, source.known
    # The suffix settles the delimiter of a table with one column.
    tabs = source.suffix in (".tsv", ".tab")
    # The limit is the whole process's. Ours, on a row, has the better message.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    header = _find_header(file.opening, known, "\t" * tabs + DELIMITERS)
    heading: list[str] = []
    names: list[str] = []
    for place, cells in Rows(file, header):
        if isinstance(cells, InputError):
            if not names:
                raise cells
            yield cells
        elif not names:
            check_text("".join(cells), place)
            heading, names = cells, _names(cells, known, place)
        # Joining two tables repeats the header.
        elif cells != heading:
            yield or_error(_record, cells, names, known, header, place)


def _record(
    cells: list[str], names: list[str], known: Mapping[str, str], header: Header, place: str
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


def _find_header(opening: str, known: Collection[str], delimiters: str) -> Header:
    """The early row with the most known names or, failing that, the most cells like names."""
    best, header = (-1, False, 0), Header(delimiters[0], 1)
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
                    best, header = score, Header(delimiter, line)
            line = reader.line_num + 1
    return header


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
    if cell[:1] + cell[-1:] != "[]":
        return cell
    strings, end = [], 1
    while match := _STRING.match(cell, end):
        strings.append(match[1])
        end = match.end()
    if _LIST_END.fullmatch(cell, end):
        with suppress(ValueError):
            return json.loads(cell)
        # One string at a time, since numpy leaves out the commas.
        with suppress(ValueError, SyntaxError):
            return list(map(ast.literal_eval, strings))
    return cell
