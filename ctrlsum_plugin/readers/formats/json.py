"""Records from JSON: an object a line, an array of objects, or indented objects."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_NESTING, check_length, too_deep
from ctrlsum_plugin.readers.records import Record, make_record, or_error
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.text_file import TextFile, check_text

_SPANS_LINES = re.compile(r'\s*(\[|\{ *\n\s*")')
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()
_REST_UNREAD = "mend it, since nothing after it can be read"


def read(source: Source) -> Iterator[Record | InputError]:
    """The content decides the layout, since people use `.json` and `.jsonl` for either."""
    file = source.file
    return _read_values(file) if _SPANS_LINES.match(file.opening) else _read_lines(file)


def _read_lines(file: TextFile) -> Iterator[Record | InputError]:
    for number, line in file.unchecked_lines():
        if line.strip():
            yield or_error(_parse_line, line, f"{file.path}:{number}")


def _parse_line(line: str, place: str) -> Record:
    check_text(line, place)
    try:
        value = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise _invalid(error, place, "write one JSON object on each line") from error
    return _record(value, place, line)


def _checked_record(value: Any, raw: str, place: str) -> Record:
    check_text(raw, place)
    return _record(value, place)


def _read_values(file: TextFile) -> Iterator[Record | InputError]:
    decoder = _StreamingDecoder(file)
    while decoder.peek():
        if not decoder.accept("["):
            yield decoder.record()
            continue
        while not decoder.accept("]"):
            yield decoder.record()
            if not decoder.accept(",") and decoder.peek() != "]":
                cause = "a comma is missing" if decoder.peek() else "the array is cut short"
                raise InputError(f"{decoder.place}: not valid JSON ({cause}); {_REST_UNREAD}")


class _StreamingDecoder:
    """Feeds the json module one value at a time, so that an array is never held whole.

    ijson and json-stream give no line numbers. ijson refuses the NaN that data frames write, and
    json-stream stops at half an emoji.
    """

    def __init__(self, file: TextFile) -> None:
        self._file = file
        self._text, self._offset, self._line = "", 0, 1

    @property
    def place(self) -> str:
        return f"{self._file.path}:{self._line}"

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._offset)
            self._move_to(space.end() if space else self._offset)
            if self._offset < len(self._text) or not self._read_more():
                return self._text[self._offset : self._offset + 1]

    def accept(self, mark: str) -> bool:
        found = self.peek() == mark
        self._offset += found
        return found

    def record(self) -> Record | InputError:
        self.peek()
        place = self.place
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._offset)
                break
            except json.JSONDecodeError as error:
                # A value that continues in the next chunk fails at the end of this one, or inside a
                # string.
                if error.pos > len(self._text) - len("-Infinity") or "Unterminated" in error.msg:
                    check_length(len(self._text) - self._offset, place)
                    if self._read_more():
                        continue
                self._move_to(error.pos)
                check_text(self._text[error.pos : error.pos + 1], self.place)
                raise _invalid(error, self.place, _REST_UNREAD) from error
            except (ValueError, RecursionError) as error:
                raise _invalid(error, place, _REST_UNREAD) from error
        check_length(end - self._offset, place)
        raw = self._text[self._offset : end]
        self._move_to(end)
        return or_error(_checked_record, value, raw, place)

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._offset, position)
        self._offset = position

    def _read_more(self) -> bool:
        if chunk := next(filter(None, self._file.chunks), ""):
            self._text, self._offset = self._text[self._offset :] + chunk, 0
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
            return make_record(value, place, line)
    raise too_deep(place)
