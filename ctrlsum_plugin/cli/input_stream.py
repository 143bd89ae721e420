"""Stream the documents of files or a pipe, so that no bad or late one delays the others'
results."""

import logging
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import count, groupby
from pathlib import Path
from queue import Queue
from select import select
from threading import Thread
from time import monotonic

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.readers.corpus import CorpusFile, read_corpus
from ctrlsum_plugin.readers.decompression import BLOCK_BYTES
from ctrlsum_plugin.readers.formats.csv import starts_as_table

logger = logging.getLogger(__name__)

# This also matches a truncated first record, which must not delay the others.
_JSON_LINE = re.compile(r'\s*\{ *(".*|.*\}\s*)\n')
# The encoding is detected from the first block, so a slow producer gets longer to fill that one.
_FIRST_BLOCK_SECONDS, _PAUSE_SECONDS = 0.25, 0.002
_READ_AHEAD = 8


class InputStream:
    """Defers an input error to `finish`. Models read ahead, so raising it at once would lose the
    results that are pending."""

    def __init__(self, corpora: Iterable[CorpusFile], keep_going: bool) -> None:
        self._corpora, self._keep_going = list(corpora), keep_going
        self._has_skipped = False
        self._fatal: InputError | None = None
        self.is_live = False
        """Whether a pipe has sent a record and stayed open."""

    def __iter__(self) -> Iterator[Document]:
        positions = count()
        on_error = self._report if self._keep_going else None
        try:
            for corpus in self._corpora:
                yield from read_corpus(
                    corpus, references=False, positions=positions, on_error=on_error
                )
        except InputError as error:
            self._fatal = error

    def bursts(self) -> Iterator[Iterator[Document]]:
        """The documents, grouped into bursts that end wherever a pipe pauses.

        The producer may be waiting for an answer, so standard output is flushed after each burst.
        Write a burst's results before taking the next one.
        """
        has_pipe = any(_is_pipe(corpus.path) for corpus in self._corpora)
        for is_burst, run in groupby(self._with_pauses() if has_pipe else self, bool):
            if is_burst:
                yield filter(None, run)
            else:
                sys.stdout.flush()

    def finish(self) -> None:
        """Fail if any input was bad. Call it once the results are written."""
        if self._fatal:
            raise self._fatal
        if self._has_skipped:
            # Each error has already been logged.
            sys.exit(1)

    def _report(self, error: InputError) -> None:
        self._has_skipped = True
        logger.error(f"error: {one_line(error)}")

    def _with_pauses(self) -> Iterator[Document | None]:
        """The readers block on input deep inside their loops, so they run in a separate thread."""
        found: Queue[Document | BaseException | None] = Queue(_READ_AHEAD)
        self._corpora = [
            replace(each, blocks=self._blocks(each, found)) if _is_pipe(each.path) else each
            for each in self._corpora
        ]

        def read() -> None:
            try:
                for document in self:
                    found.put(document)
                found.put(StopIteration())
            except BaseException as error:
                found.put(error)

        Thread(target=read, daemon=True).start()
        while not isinstance(item := found.get(), StopIteration):
            if isinstance(item, BaseException):
                raise item
            # Everything that arrived while the model was busy forms one burst.
            if item or found.empty():
                yield item

    def _blocks(self, corpus: CorpusFile, found: Queue) -> Iterator[bytes]:
        """Yield full blocks, as from a file, until a pipe of records pauses.

        From then on, yield the complete lines at each pause, and mark it with None in `found`.
        """
        block, has_records, first_due = bytearray(), False, 0.0
        with nullcontext(sys.stdin) if str(corpus.path) == "-" else corpus.path.open("rb") as pipe:
            # Python's buffer is bypassed, because this thread would hold its lock at exit.
            while piece := os.read(pipe.fileno(), BLOCK_BYTES - len(block)):
                block += piece
                first_due = first_due or monotonic() + _FIRST_BLOCK_SECONDS
                wait = max(first_due - monotonic(), _PAUSE_SECONDS)
                has_paused = not select([pipe], [], [], wait)[0]
                is_full = len(block) == BLOCK_BYTES
                has_records = has_records or (
                    (has_paused or is_full) and _starts_records(block, corpus)
                )
                self.is_live |= has_paused and has_records
                if is_full or (has_paused and has_records):
                    # Cut at a line end: half a character could mislead the detection of the
                    # encoding.
                    end = len(block) if is_full else block.rfind(b"\n") + 1
                    yield bytes(block[:end])
                    block, first_due = block[end:], monotonic()
                    if has_paused:
                        found.put(None)
        yield bytes(block)


def _starts_records(block: bytearray, corpus: CorpusFile) -> bool:
    """Whether this is the start of JSON Lines or of a table."""
    lines = block[: block.rfind(b"\n") + 1].decode("utf-8-sig", "replace")
    return bool(_JSON_LINE.match(lines)) or starts_as_table(
        lines, corpus.columns.get("text", "text")
    )


def _is_pipe(path: Path) -> bool:
    """A socket counts, since some programs give their children one. Windows has no `select` on
    pipes."""
    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode if str(path) == "-" else path.stat().st_mode
    except (OSError, AttributeError):
        return False
    is_socket = str(path) == "-" and stat.S_ISSOCK(mode)
    return os.name == "posix" and (stat.S_ISFIFO(mode) or is_socket)
