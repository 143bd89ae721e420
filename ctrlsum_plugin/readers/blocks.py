"""A file's bytes, whatever its compression."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.core.limits import EXPANSION_WINDOW, MAX_EXPANSION, too_compressed

BLOCK_BYTES = 1 << 20


def read_blocks(path: Path) -> Iterator[bytes]:
    """The content in blocks of `BLOCK_BYTES`. `-` is stdin. A pipe is not decompressed."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            stream = xopen(file, "rb", threads=0) if file.seekable() else file
            if stream is file:
                yield from iter(partial(file.read, BLOCK_BYTES), b"")
            else:
                with stream:
                    yield from _expanded(stream, file, path)
    except (InputError, MemoryError):
        raise
    # Each decompressor that xopen may choose has an exception class of its own.
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"{path}: {error.strerror}; check the path") from error
        raise InputError(
            f"{path}: damaged or cut short ({one_line(error)}); copy it again"
        ) from error


def _expanded(stream: BinaryIO, file: BinaryIO, path: Path) -> Iterator[bytes]:
    """Each window is judged before any of it is passed on, so no work is spent on a bomb."""
    start = 0
    while window := stream.read(EXPANSION_WINDOW):
        if len(window) == EXPANSION_WINDOW > MAX_EXPANSION * (file.tell() - start):
            raise too_compressed(str(path), "decompress it first")
        start = file.tell()
        for offset in range(0, len(window), BLOCK_BYTES):
            yield window[offset : offset + BLOCK_BYTES]
