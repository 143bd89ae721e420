"""The documents of several files, where a bad one must not cost the others their results."""

import logging
import sys
from collections.abc import Iterable, Iterator
from itertools import count

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.readers.corpus import CorpusFile, read_corpus

logger = logging.getLogger(__name__)


class Batch:
    """Models read ahead, so an error raised in the stream would lose the results that wait."""

    def __init__(self, corpora: Iterable[CorpusFile], keep_going: bool) -> None:
        self._corpora, self._keep_going = corpora, keep_going
        self._passed_over = False
        self._fatal: InputError | None = None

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
