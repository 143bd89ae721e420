"""The process that holds one model, and answers batches of jobs with it."""

import io
import logging
import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from multiprocessing.connection import Connection
from threading import Lock, RLock
from typing import Any

from tqdm import tqdm

from ctrlsum_plugin import Document, Summarizer, Summary, load
from ctrlsum_plugin.backends.process import reuse_freed_memory, switch_threads_promptly
from ctrlsum_plugin.checking import report
from ctrlsum_plugin.checking.arguments import checked_summary
from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.core.errors import InputError, gpu_memory_message, one_line
from ctrlsum_plugin.core.terminal import printable, strip_bidi_embeddings
from ctrlsum_plugin.inference import output
from ctrlsum_plugin.inference.page import writer_page
from ctrlsum_plugin.serving.jobs import Job, Progress, RequestError, log_fault
from ctrlsum_plugin.serving.markdown import markdown

Send = Callable[[bytes | Progress | RequestError], None]


@dataclass(frozen=True)
class ModelSpec:
    name: str | None
    """The first argument of `load`, or None for the checker."""
    writes: bool = False
    options: dict[str, Any] | None = None
    """The keywords of `load`."""
    import_plugin: Callable[[], object] | None = None


def work(spec: ModelSpec, connection: Connection) -> None:
    """Sends each job's answer in order. After an error, the rest of that batch gets none."""
    # The server ends this process itself, once the work in hand is done.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    reuse_freed_memory()
    switch_threads_promptly()
    # tqdm's own lock is a semaphore, of which Python would complain when this process is ended.
    tqdm.set_lock(RLock())
    lock = Lock()

    def send(message: bytes | Progress | RequestError) -> None:
        with lock:
            connection.send(message)

    _log_no_documents()
    sys.stderr = _Terminal(send)
    with suppress(EOFError, ConnectionError):
        try:
            if spec.import_plugin:
                spec.import_plugin()
            model = load(spec.name, **spec.options or {}) if spec.name else Checker()
        except Exception as error:
            if not isinstance(error, InputError | OSError):
                log_fault(error)
            connection.recv()
            send(RequestError(503, f"the model did not load: {one_line(error)}"))
            return
        while True:
            _answer(model, connection.recv(), send)


def _answer(model: Summarizer | Checker, jobs: Sequence[Job], send: Send) -> None:
    try:
        is_checker = isinstance(model, Checker)
        send(Progress("Checking" if is_checker else "Summarizing"))
        results = _checked(model, jobs) if isinstance(model, Checker) else _summarized(model, jobs)
        for job in jobs:
            own = results if job is jobs[-1] else islice(results, len(job.documents))
            if job.for_page:
                send(_page_reply(list(_counted(own, len(job.documents), send)), is_checker))
            else:
                lines = (report if is_checker else output).json_lines(own)
                send(printable("".join(lines)).encode())
    except InputError as error:
        # Some parts of a model are downloaded only when a request first needs them.
        send(RequestError(503 if "cannot download" in str(error) else 400, one_line(error)))
    except ConnectionError:
        raise
    except Exception as error:
        log_fault(error)
        cause = gpu_memory_message(error) or f"ctrlsum failed on this ({type(error).__name__})"
        send(RequestError(500, f"{cause}; the server's log says where"))


def _summarized(model: Summarizer, jobs: Sequence[Job]) -> Iterator[tuple[Document, Summary]]:
    return model.stream([each for job in jobs for each in job.documents], **jobs[0].options)


def _checked(checker: Checker, jobs: Sequence[Job]) -> Iterator[tuple[Document, Summary]]:
    for job in jobs:
        try:
            summary = checked_summary(checker, job.documents[0], job.claims or {})
        finally:
            checker.clear_cache()
        yield job.documents[0], summary


def _counted(results: output.Results, total: int, send: Send) -> output.Results:
    for done, result in enumerate(results, 1):
        send(Progress(f"Finished {done:,} of {total:,} documents", done / total))
        yield result


def _page_reply(results: Sequence[tuple[Document, Summary]], is_check: bool) -> bytes:
    def shown(pieces: Iterable[str]) -> str:
        return printable(strip_bidi_embeddings("".join(pieces)))

    page = writer_page(results, "Check" if is_check else "Summary")
    return json_line({"html": shown(page), "markdown": shown(markdown(results))}).encode()


def _log_no_documents() -> None:
    """Notes on a document name it, and other libraries' warnings may quote it."""
    logging.getLogger().addHandler(logging.NullHandler())
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("ctrlsum: %(message)s"))
    for name in ("backends", "inference.loading", "serving"):
        logging.getLogger(f"ctrlsum_plugin.{name}").addHandler(handler)


class _Terminal(io.TextIOBase):
    """Stands in for standard error, to pass on the progress that the command would show there."""

    def __init__(self, send: Send) -> None:
        self._send, self._download = send, "downloading a model, once"
        self._announced = set[str]()

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        named = re.search(r"ctrlsum: ((?:downloading|converting) .*, once)", text)
        bar = re.search(r"(\d+)%\|", text)
        # A download is announced first, and its bars then bear only the names of files.
        stage = named[1] if named else self._download
        self._download = stage if stage.startswith("downloading") else self._download
        if named and stage not in self._announced:
            self._announced.add(stage)
            print(named[0], file=sys.__stderr__, flush=True)
        if bar and bar[1] == "100":
            self._send(Progress("Working"))
        elif named or bar:
            self._send(Progress(stage[0].upper() + stage[1:], int(bar[1]) / 100 if bar else None))
        return len(text)
