"""Records from JSON: an object a line, an array of objects, or indented objects."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_NESTING, check_length, too_deep
from ctrlsum_plugin.readers.lines import TextFile, check_text
from ctrlsum_plugin.readers.records import Record, or_error, record_of
from ctrlsum_plugin.readers.source import Source

_SPANS_LINES = re.compile(r'\s*(\[|\{ *\n\s*")')
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()
_REST_UNREAD = "mend it, since nothing after it can be read"


def read(source: Source) -> Iterator[Record | InputError]:
    """The content tells the layout, since `.json` and `.jsonl` are both used for both."""
    file = source.file
    return _values(file) if _SPANS_LINES.match(file.opening) else _lines(file)


def _lines(file: TextFile) -> Iterator[Record | InputError]:
    for number, line in file.unchecked_lines():
        if line.strip():
            yield or_error(_line, line, f"{file.path}:{number}")


def _line(line: str, place: str) -> Record:
    check_text(line, place)
    try:
        value = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise _invalid(error, place, "write one JSON object on each line") from error
    return _record(value, place, line)


def _member(value: Any, written: str, place: str) -> Record:
    check_text(written, place)
    return _record(value, place)


def _values(file: TextFile) -> Iterator[Record | InputError]:
    cursor = _Cursor(file)
    while cursor.peek():
        if not cursor.take("["):
            yield cursor.record()
            continue
        while not cursor.take("]"):
            yield cursor.record()
            if not cursor.take(",") and cursor.peek() != "]":
                cause = "a comma is missing" if cursor.peek() else "the array is cut short"
                raise InputError(f"{cursor.place}: not valid JSON ({cause}); {_REST_UNREAD}")


class _Cursor:
    """Feeds the standard parser one value at a time, so that an array is never held whole.

    Streaming parsers give no line numbers, and refuse the NaN that data frames write.
    """

    def __init__(self, file: TextFile) -> None:
        self._file = file
        self._text, self._at, self._line = "", 0, 1

    @property
    def place(self) -> str:
        return f"{self._file.path}:{self._line}"

    def peek(self) -> str:
        """The next character that is not white space, or none at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._move_to(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def record(self) -> Record | InputError:
        self.peek()
        place = self.place
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                break
            except json.JSONDecodeError as error:
                # A value that only runs past the text in hand fails at its end, or in a string.
                if error.pos > len(self._text) - len("-Infinity") or "Unterminated" in error.msg:
                    check_length(len(self._text) - self._at, place)
                    if self._read_more():
                        continue
                self._move_to(error.pos)
                check_text(self._text[error.pos : error.pos + 1], self.place)
                raise _invalid(error, self.place, _REST_UNREAD) from error
            except (ValueError, RecursionError) as error:
                raise _invalid(error, place, _REST_UNREAD) from error
        check_length(end - self._at, place)
        written = self._text[self._at : end]
        self._move_to(end)
        return or_error(_member, value, written, place)

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _read_more(self) -> bool:
        if chunk := next(filter(None, self._file.chunks), ""):
            self._text, self._at = self._text[self._at :] + chunk, 0
        return bool(chunk)


def _invalid(error: Exception, place: str, remedy: str) -> InputError:
    if isinstance(error, RecursionError):
        return too_deep(place)
    cause = getattr(error, "msg", "a number is too long").removesuffix(" at")
    return InputError(f"{place}: not valid JSON ({cause}); {remedy}")


def _record(value: Any, place: str, line: str | None = None) -> Record:
    if not isinstance(value, dict):
        raise InputError(f"{place}: not a JSON object; write each document as {{...}}")
    level: list[Any] = [value]
    for _ in range(MAX_NESTING):
        members = (outer.values() if isinstance(outer, dict) else outer for outer in level)
        level = [inner for group in members for inner in group if isinstance(inner, dict | list)]
        if not level:
            return record_of(value, place, line)
    raise too_deep(place)
