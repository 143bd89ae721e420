"""Text from a file, whatever its encoding and line endings."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_BLANK_LINES, check_length
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.readers.decompression import read_blocks

# Unicode and the code pages of Windows. With more candidates, chardet misreads short texts.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "cp874", "cp932", "cp949", "big5", "gb18030"),
    *(f"cp{number}" for number in range(1250, 1258)),
)
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ASCII = bytes(range(128))
_SAMPLE_BYTES = 2_000
_MOST_STRAY_BYTES = 10
_EMPTY_ROW = ' \t,;|"'
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class TextFile:
    """A text file that can be streamed once, after a look at its opening. `-` is stdin."""

    def __init__(
        self, path: Path, blocks: Iterator[bytes] | None = None, encoding: str = ""
    ) -> None:
        self.path = path
        rest = _chunks(path, blocks or read_blocks(path), encoding)
        self.opening = next(rest, "")
        """The first megabyte or so."""
        self.chunks = chain([self.opening], rest)
        """All the text in chunks, with `\\n` for every line ending. `check_text` has not seen it.
        """

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number, from 1, and its text less the line ending."""
        for number, line in self.unchecked_lines():
            if _NOT_TEXT.search(line):
                raise _not_text_error(f"{self.path}:{number}")
            yield number, line

    def unchecked_lines(self) -> Iterator[tuple[int, str]]:
        """Like `lines`, for a reader that checks each record so that a bad byte costs only one."""
        number = last_nonempty = 0
        unfinished = ""
        for chunk in self.chunks:
            lines = (unfinished + chunk).split("\n")
            # Only the first line can be longer than a chunk.
            check_length(len(lines[0]), f"{self.path}:{number + 1}")
            unfinished = lines.pop()
            for line in lines:
                number += 1
                if line.strip(_EMPTY_ROW):
                    last_nonempty = number
                elif number - last_nonempty > MAX_BLANK_LINES:
                    raise InputError(
                        f"{self.path}:{last_nonempty + 1}: more than the limit of "
                        f"{MAX_BLANK_LINES:,} empty lines in a row; remove them"
                    )
                yield number, line
        if unfinished:
            yield number + 1, unfinished

    def text(self) -> str:
        """The whole text, less its last line ending. A few stray bytes become U+FFFD."""
        text = ""
        for chunk in self.chunks:
            text += chunk
            check_length(len(text), str(self.path))
        if found := _NOT_TEXT.search(text):
            number = 1 + text.count("\n", 0, found.start())
            if "\0" in text or any(islice(_NOT_TEXT.finditer(text), _MOST_STRAY_BYTES, None)):
                raise _not_text_error(f"{self.path}:{number}")
            warn_once(f"{self.path}:{number}: a byte that is not text was read as U+FFFD")
            text = _NOT_TEXT.sub("\ufffd", text)
        return text.removesuffix("\n")


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    yield from TextFile(path).lines()


def read_text(path: Path) -> str:
    return TextFile(path).text()


def check_text(text: str, place: str) -> None:
    """Refuse undecodable bytes, halves of surrogate pairs and NUL."""
    if _NOT_TEXT.search(text):
        raise _not_text_error(place)


def decode_text(content: bytes, place: str, encoding: str = "", declared: str = "") -> str:
    """Decode bytes. One that does not fit the encoding becomes U+FFFD.

    `encoding` is the user's choice, and `declared` is the charset that a page or a mail states.
    """
    encoding = encoding or _detect_encoding(content, place, declared)
    return content.decode(encoding, "replace").removeprefix("\ufeff")


def is_unicode(content: bytes) -> bool:
    """Whether it has UTF-16's byte-order mark, or most of what is not ASCII is valid UTF-8."""
    letters = content.decode(errors="replace").encode().translate(None, _ASCII).decode()
    return content.startswith(UTF16_MARKS) or 3 * letters.count("\ufffd") < max(len(letters), 1)


def check_encoding(name: str) -> None:
    """Refuse an unknown name, and Python's codecs that are not for text, such as hex and idna."""
    with suppress(LookupError, ValueError, TypeError):
        is_text_codec = name and b"\xff".decode(name, "replace")
        if not name or (is_text_codec and "escape" not in codecs.lookup(name).name):
            return
    raise InputError(f"unknown encoding {name!r}; name one such as cp1251")


def _not_text_error(place: str) -> InputError:
    return InputError(
        f"{place}: holds bytes that are not text; save the file as UTF-8, with no NUL "
        "characters, or name its encoding with --encoding"
    )


def _chunks(path: Path, blocks: Iterator[bytes], encoding: str) -> Iterator[str]:
    first = next(blocks, b"")
    encoding = encoding or _detect_encoding(first, str(path))
    pieces = codecs.iterdecode(chain([first], blocks), encoding, "surrogateescape")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        yield newlines.decode(next(pieces, "").removeprefix("\ufeff"))
        yield from map(newlines.decode, pieces)
    except UnicodeError as error:
        raise InputError(f"{path}: not {encoding}, or cut short ({error}); check it") from error
    yield newlines.decode("", final=True)


def _detect_encoding(content: bytes, place: str, declared: str = "") -> str:
    # UTF-8 is tested first, because chardet rules it out for one stray byte, and because a page
    # that was saved again as UTF-8 still declares its old charset.
    if is_unicode(content) and not (declared and content.isascii()):
        return "utf-16" if content.startswith(UTF16_MARKS) else "utf-8"
    if declared:
        import webencodings

        known = webencodings.lookup(declared)
        if known and known.name not in ("utf-8", "replacement", "x-user-defined"):
            return "gb18030" if known.name == "gbk" else str(known.codec_info.name)
        return _detect_encoding(content, place)

    import chardet

    # chardet judges only the start of what it is given, and a stretch of ASCII tells it nothing.
    starts = range(0, len(content), 100)
    non_ascii = (at for at in starts if not content[max(at - 100, 0) : at + 200].isascii())
    sample = b"".join(content[at : at + 100] for at in non_ascii)
    guess = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)
    encoding = guess["encoding"] or "utf-8"
    if not encoding.lower().startswith("utf"):
        warn_once(f"{place}: read as {encoding}; if letters look wrong, pass --encoding")
    return encoding
