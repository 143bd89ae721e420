"""Text from a file, whatever its encoding and line endings."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_BLANK_LINES, check_length
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.readers.blocks import BLOCK_BYTES, read_blocks

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp932")
_ASCII = bytes(range(128))
_EMPTY_ROW = ' \t,;|"'
_UNLIKE_UTF8 = re.compile("[\0-\x08\x0e-\x1f\ufffd]")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class TextFile:
    """A file that is read once, after a look at its opening. `-` is stdin."""

    def __init__(self, path: Path, blocks: Iterator[bytes] | None = None) -> None:
        self.path = path
        rest = _chunks(path, blocks or read_blocks(path))
        self.opening = next(rest, "")
        """The first megabyte or so."""
        self.chunks = chain([self.opening], rest)
        """All the text in pieces, with `\\n` for every line ending, yet to pass `check_text`."""

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number, from 1, and its text less the line ending."""
        for number, line in self.unchecked_lines():
            if _NOT_TEXT.search(line):
                raise _not_text(f"{self.path}:{number}")
            yield number, line

    def unchecked_lines(self) -> Iterator[tuple[int, str]]:
        """For a reader that checks each record, so that a bad byte costs only that one."""
        number = last_filled = 0
        unfinished = ""
        for chunk in self.chunks:
            lines = (unfinished + chunk).split("\n")
            # Any other line is shorter than a chunk.
            check_length(len(lines[0]), f"{self.path}:{number + 1}")
            unfinished = lines.pop()
            for line in lines:
                number += 1
                if line.strip(_EMPTY_ROW):
                    last_filled = number
                elif number - last_filled > MAX_BLANK_LINES:
                    raise InputError(
                        f"{self.path}:{last_filled + 1}: more than the limit of "
                        f"{MAX_BLANK_LINES:,} empty lines in a row; remove them"
                    )
                yield number, line
        if unfinished:
            yield number + 1, unfinished

    def text(self) -> str:
        """The whole text, less its last line ending."""
        text = ""
        for chunk in self.chunks:
            text += chunk
            check_length(len(text), str(self.path))
        if found := _NOT_TEXT.search(text):
            number = 1 + text.count("\n", 0, found.start())
            raise _not_text(f"{self.path}:{number}")
        return text.removesuffix("\n")


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    yield from TextFile(path).lines()


def read_text(path: Path) -> str:
    return TextFile(path).text()


def check_text(text: str, place: str) -> None:
    """Refuse undecodable bytes, halves of surrogate pairs and NUL."""
    if _NOT_TEXT.search(text):
        raise _not_text(place)


def _not_text(place: str) -> InputError:
    return InputError(
        f"{place}: holds bytes that are not text; save the file as UTF-8, with no NUL characters"
    )


def _chunks(path: Path, blocks: Iterator[bytes]) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        yield from map(newlines.decode, _decoded(path, blocks))
    except UnicodeError as error:
        raise InputError(f"{path}: damaged or cut short ({error}); copy it again") from error
    yield newlines.decode("", final=True)


def _decoded(path: Path, blocks: Iterator[bytes]) -> Iterator[str]:
    first = next(blocks, b"")
    # An ASCII opening says nothing, and may pass for a picture's signature ("BMW ...").
    sample = first.lstrip(_ASCII)
    # Loading chardet's models takes a tenth of a whole `summarize`.
    is_plain = not _UNLIKE_UTF8.search(sample.decode(errors="replace"))
    encoding = "utf-8-sig" if is_plain else _guessed_encoding(path, sample)
    return codecs.iterdecode(chain([first], blocks), encoding, "surrogateescape")


def _guessed_encoding(path: Path, sample: bytes) -> str:
    import chardet

    guess = chardet.detect(sample, max_bytes=BLOCK_BYTES, include_encodings=_ENCODINGS)
    encoding = guess["encoding"]
    if encoding is None:
        raise _not_text(str(path))
    if not encoding.lower().startswith("utf") and _is_mostly_utf8(sample):
        encoding = "utf-8"
    elif not encoding.lower().startswith("utf"):
        warn_once(f"{path}: read as {encoding}; if letters look wrong, save it as UTF-8")
    return encoding


def _is_mostly_utf8(sample: bytes) -> bool:
    """A line that was cut inside a character must not change how all the others are read."""
    characters = re.sub("[\0-\x7f]+", "", sample.decode(errors="replace"))
    return 4 * characters.count("\ufffd") < len(characters)
