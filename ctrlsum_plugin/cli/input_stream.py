"""The documents of several files or of a pipe, where none must hold up the others' results."""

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

# A first record that is cut short must not hold up the others.
_JSON_LINE = re.compile(r'\s*\{ *(".*|.*\}\s*)\n')
# The first block tells the encoding, so a writer that is merely slow gets longer to fill it.
_FIRST_BLOCK_SECONDS, _PAUSE_SECONDS = 0.25, 0.002
_READ_AHEAD = 8


class InputStream:
    """Models read ahead, so an error raised in the stream would lose the results that wait."""

    def __init__(self, corpora: Iterable[CorpusFile], keep_going: bool) -> None:
        self._corpora, self._keep_going = list(corpora), keep_going
        self._passed_over = False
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
        """The same documents, cut wherever a pipe pauses. Its writer may be waiting for an answer,
        so standard output is flushed there. Write each burst's results before taking the next."""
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
        if self._passed_over:
            # Each has had its line.
            sys.exit(1)

    def _report(self, error: InputError) -> None:
        self._passed_over = True
        logger.error(f"error: {one_line(error)}")

    def _with_pauses(self) -> Iterator[Document | None]:
        """The readers wait for input deep in their loops, so they run in a thread of their own."""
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
            # What came while the model was busy makes one burst.
            if item or found.empty():
                yield item

    def _blocks(self, corpus: CorpusFile, found: Queue) -> Iterator[bytes]:
        """Full blocks, as of a file, until a pipe of records pauses. None then marks each pause."""
        block, has_records, first_due = bytearray(), False, 0.0
        with nullcontext(sys.stdin) if str(corpus.path) == "-" else corpus.path.open("rb") as pipe:
            # Not through Python's buffer, whose lock this thread would hold as the process ends.
            while piece := os.read(pipe.fileno(), BLOCK_BYTES - len(block)):
                block += piece
                first_due = first_due or monotonic() + _FIRST_BLOCK_SECONDS
                wait = max(first_due - monotonic(), _PAUSE_SECONDS)
                has_paused = not select([pipe], [], [], wait)[0]
                is_full = len(block) == BLOCK_BYTES
                has_records = has_records or ((has_paused or is_full) and _opens(block, corpus))
                self.is_live |= has_paused and has_records
                if is_full or (has_paused and has_records):
                    # Half a character would have a short first block taken for another encoding.
                    end = len(block) if is_full else block.rfind(b"\n") + 1
                    yield bytes(block[:end])
                    block, first_due = block[end:], monotonic()
                    if has_paused:
                        found.put(None)
        yield bytes(block)


def _opens(block: bytearray, corpus: CorpusFile) -> bool:
    """Whether this is the start of JSON Lines or of a table."""
    lines = block[: block.rfind(b"\n") + 1].decode("utf-8-sig", "replace")
    return bool(_JSON_LINE.match(lines)) or starts_as_table(
        lines, corpus.columns.get("text", "text")
    )


def _is_pipe(path: Path) -> bool:
    """Some programs give their children a socket. Windows cannot tell when either pauses."""
    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode if str(path) == "-" else path.stat().st_mode
    except (OSError, AttributeError):
        return False
    is_socket = str(path) == "-" and stat.S_ISSOCK(mode)
    return os.name == "posix" and (stat.S_ISFIFO(mode) or is_socket)
