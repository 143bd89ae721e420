"""What passes between the server and the process that holds a model."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from traceback import format_tb
from typing import Any, NamedTuple

from ctrlsum_plugin.core.document import Document, Passage, joined

logger = logging.getLogger(__name__)

QUEUE_FULL = "the server's queue is full; try again in a moment"


@dataclass(frozen=True)
class Job:
    """One request's work."""

    documents: list[Document]
    options: Mapping[str, Any] = field(default_factory=dict)
    """The keywords of `Summarizer.stream`."""
    claims: Mapping[str, Passage] | None = None
    """For the checker: a `summary`, a `headline` or both."""
    for_page: bool = False
    """Whether the answer is HTML and Markdown, in place of the command's records."""

    @property
    def characters(self) -> int:
        return sum(len(joined(document.text)) for document in self.documents)


class Progress(NamedTuple):
    text: str
    share: float | None = None
    """From 0 to 1, where it is known."""


class RequestError(Exception):
    """A request that gets no result: its HTTP status, and one line that says why."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message


def log_fault(error: BaseException) -> None:
    """Logs where our code failed. The error's message is left out, as it may quote a document."""
    logger.error(f"{type(error).__name__}\n{''.join(format_tb(error.__traceback__))}")
