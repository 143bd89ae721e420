"""A file's bytes, whatever its compression."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from xopen import xopen

from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.core.limits import EXPANSION_WINDOW, MAX_EXPANSION, too_compressed

BLOCK_BYTES = 1 << 20

# xopen knows bzip2 by its first three letters, but a text may begin with them too.
_FALSE_BZIP2 = re.compile(rb"BZh(?![1-9](?:1AY&SY|\x17rE8P\x90))")


def read_blocks(path: Path, content: bytes | None = None) -> Iterator[bytes]:
    """The content in blocks of `BLOCK_BYTES`. `-` is stdin. A pipe is not decompressed.

    If the `content` is given, `path` only names it.
    """
    try:
        with _open(path) if content is None else io.BytesIO(content) as file:
            stream = xopen(file, "rb", threads=0) if _may_be_compressed(file) else file
            if stream is file:
                yield from iter(partial(file.read, BLOCK_BYTES), b"")
            else:
                with stream:
                    yield from _decompressed_blocks(stream, file, path)
    except (InputError, MemoryError):
        raise
    # Each decompressor that xopen may choose has an exception class of its own.
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"{path}: {error.strerror}; check the path") from error
        raise InputError(
            f"{path}: damaged or cut short ({one_line(error)}); copy it again"
        ) from error


def _open(path: Path) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb")


def _may_be_compressed(file: BinaryIO) -> bool:
    if not file.seekable():
        return False
    opening = file.read(10)
    file.seek(-len(opening), io.SEEK_CUR)
    return not _FALSE_BZIP2.match(opening)


def _decompressed_blocks(stream: BinaryIO, file: BinaryIO, path: Path) -> Iterator[bytes]:
    """Each window is checked before it is passed on, so a zip bomb costs no further work."""
    start = 0
    for window in _windows(stream):
        if len(window) == EXPANSION_WINDOW > MAX_EXPANSION * (file.tell() - start):
            raise too_compressed(str(path), "decompress it first")
        start = file.tell()
        for offset in range(0, len(window), BLOCK_BYTES):
            yield bytes(window[offset : offset + BLOCK_BYTES])


def _windows(stream: Any) -> Iterator[bytearray]:
    window = bytearray()
    try:
        # The reads are small, because the one that meets the end of a truncated file is lost.
        while piece := stream.read1(min(1 << 13, EXPANSION_WINDOW - len(window))):
            window += piece
            if len(window) == EXPANSION_WINDOW:
                yield window
                window = bytearray()
    except EOFError:
        # The data before the truncation is still good.
        yield window
        raise
    yield window
