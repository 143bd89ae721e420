"""`Source`: the opened file that every reader is given."""

import io
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path

from ctrlsum_plugin.core.limits import MAX_FILE_BYTES, too_large
from ctrlsum_plugin.readers.decompression import read_blocks
from ctrlsum_plugin.readers.text_file import UTF16_MARKS, TextFile

_COMPRESSED = {".gz", ".gzip", ".bz2", ".xz", ".zst"}


class Source:
    """A decompressed file. It may be a pipe, so use only one of `blocks`, `file` and `content`."""

    def __init__(
        self,
        path: Path,
        known: Mapping[str, str],
        encoding: str = "",
        blocks: Iterator[bytes] | None = None,
    ) -> None:
        self.path = path
        self.is_on_disk = blocks is None and path.is_file()
        """If false, `path` is only a name, and nothing at it or beside it may be opened."""
        self.encoding = encoding
        """The encoding that the user named. It overrides any that the file declares."""
        self.suffix = suffix_of(path)
        # A file's name need not be UTF-8, but what we print must be.
        name = os.fsencode(path).decode(errors="backslashreplace")
        self.name = "stdin" if name == "-" else name
        self.known = known
        """Maps the column names that identify a table's header to their fields."""
        rest = blocks or read_blocks(path)
        self.first_block = next(rest, b"")
        self.blocks: Iterator[bytes] = chain([self.first_block], rest)

    @cached_property
    def opening(self) -> str:
        """The first megabyte, decoded well enough to find a format's signature."""
        is_wide = self.first_block.startswith(UTF16_MARKS)
        return self.first_block.decode("utf-16" if is_wide else "utf-8-sig", "replace")

    @cached_property
    def file(self) -> TextFile:
        return TextFile(self.path, self.blocks, self.encoding)

    def content(self, limit: int = MAX_FILE_BYTES) -> bytes:
        """All the bytes, for a format that cannot be read as a stream."""
        if self.is_on_disk and self.path.stat().st_size > limit:
            raise too_large(self.name, limit)
        content = io.BytesIO()
        for block in self.blocks:
            if content.tell() + len(block) > limit:
                raise too_large(self.name, limit)
            content.write(block)
        return content.getvalue()


def suffix_of(path: Path) -> str:
    """The suffix in lower case, ignoring one of compression such as `.gz`."""
    name = path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path
    return name.suffix.lower()
