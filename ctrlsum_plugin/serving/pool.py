"""A model's waiting jobs, and the worker processes that answer them."""

import logging
import multiprocessing
import signal
import time
from collections import deque
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Condition, Thread

from ctrlsum_plugin.core.document import Document, joined
from ctrlsum_plugin.serving.jobs import QUEUE_FULL, Job, Progress, RequestError
from ctrlsum_plugin.serving.worker import ModelSpec, work

logger = logging.getLogger(__name__)

MAX_WAITING = 128
_BATCH_JOBS = 32
# A short job takes the selector under a second, and a writer or the checker a few.
_SHORT_TEXT, _SHORT_SOURCE, _SHORT_CLAIMS = 30_000, 200_000, 3_000
_SHORT_DOCUMENTS = 4
# A writer is much faster on a batch, so it waits a moment for requests that were sent together.
_GATHER_SECONDS = 0.05
_POLL_SECONDS = 0.2
_SAMPLE = "The bridge at Harwick closed on Monday. Repairs will take 3 weeks."


@dataclass(eq=False)
class Ticket:
    job: Job
    answer: Future[bytes] = field(default_factory=Future)
    """Cancel it if nobody waits for it any more."""
    progress: Progress = Progress("Waiting for other requests")  # noqa: RUF009

    def settle(self, outcome: bytes | RequestError) -> None:
        with suppress(InvalidStateError):
            if isinstance(outcome, bytes):
                self.answer.set_result(outcome)
            else:
                self.answer.set_exception(outcome)


class Pool:
    """Short jobs are batched. Long ones queue apart and run alone, so they hold up no short one.

    Both queues use the same worker, until they need one at the same moment.
    """

    def __init__(self, spec: ModelSpec, max_waiting: int = MAX_WAITING) -> None:
        self.spec, self._max_waiting = spec, max_waiting
        self._queues = {is_long: deque[Ticket]() for is_long in (False, True)}
        self._idle: list[_Worker] = []
        self._changed = Condition()
        self._warming: Ticket | None = None
        self.is_loaded = False
        for is_long in self._queues:
            Thread(target=self._serve, args=(is_long,), daemon=True).start()

    @property
    def waiting(self) -> int:
        return sum(map(len, self._queues.values()))

    def submit(self, job: Job) -> Ticket:
        ticket, queue = Ticket(job), self._queues[self._is_long(job)]
        with self._changed:
            for abandoned in [each for each in queue if each.answer.cancelled()]:
                queue.remove(abandoned)
            if len(queue) >= self._max_waiting:
                raise RequestError(503, QUEUE_FULL)
            queue.append(ticket)
            self._changed.notify_all()
        return ticket

    def warm_up(self) -> None:
        """Loads the model in the background, with the parts that only its first text would."""

        def report(answer: Future[bytes]) -> None:
            if isinstance(error := answer.exception(), RequestError):
                logger.error(f"error: {error.message}")

        self._warming = self.submit(Job([Document("", _SAMPLE, {}, "")]))
        self._warming.answer.add_done_callback(report)

    def progress(self, ticket: Ticket) -> Progress:
        """A request that comes during a first download is told of that."""
        first = self._warming
        return first.progress if first and not first.answer.done() else ticket.progress

    def _is_long(self, job: Job) -> bool:
        """Whether a job goes to the long queue, as every job must that cannot share a batch."""
        if job.options.get("together") or job.options.get("minutes"):
            return True
        if job.claims is not None:
            claims = sum(len(joined(passage)) for passage in job.claims.values())
            return claims > _SHORT_CLAIMS or job.characters > _SHORT_SOURCE
        is_costly = len(job.documents) > _SHORT_DOCUMENTS or job.options.keys() & {"beam", "ratio"}
        return job.characters > _SHORT_TEXT or bool(self.spec.writes and is_costly)

    def _serve(self, is_long: bool) -> None:
        while True:
            self._run(self._next_batch(is_long), is_long)

    def _next_batch(self, is_long: bool) -> list[Ticket]:
        """The oldest job, and the others with its options."""
        queue = self._queues[is_long]
        with self._changed:
            self._changed.wait_for(lambda: queue)
        if self.spec.writes:
            time.sleep(_GATHER_SECONDS)
        with self._changed:
            alike = [each for each in queue if each.job.options == queue[0].job.options]
            batch = alike[: 1 if is_long else _BATCH_JOBS]
            for ticket in batch:
                queue.remove(ticket)
        return batch

    def _run(self, batch: list[Ticket], is_long: bool) -> None:
        if not (batch := [ticket for ticket in batch if not ticket.answer.done()]):
            return
        try:
            with self._changed:
                worker = self._take_worker()
            try:
                worker.answer(batch, may_abandon=is_long)
                self.is_loaded = True
            finally:
                with self._changed:
                    self._idle.append(worker)
        except (RequestError, OSError) as error:
            if isinstance(error, OSError):
                error = RequestError(503, f"cannot start the model's process ({error.strerror})")
            # A traceback would keep the documents.
            error.__traceback__ = error.__context__ = None
            if len(batch) == 1 or error.status == 503:
                for ticket in batch:
                    ticket.settle(RequestError(error.status, error.message))
        # If a batch has failed, each job is tried alone, so that only the one at fault is refused.
        for ticket in batch:
            self._run([ticket], is_long)

    def _take_worker(self) -> "_Worker":
        self._idle = [worker for worker in self._idle if worker.process.is_alive()]
        return self._idle.pop() if self._idle else _Worker(self.spec)


def shield_children() -> None:
    """A signal may go to the whole process group, and the work in hand must finish. What this
    thread starts from now on ignores them too."""
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})


def stop_workers() -> None:
    """They ignore SIGTERM, so Python would wait for them for ever as it exits."""
    for process in multiprocessing.active_children():
        process.kill()
        process.join()


class _Worker:
    def __init__(self, spec: ModelSpec) -> None:
        # A fork of a process that has threads can hang.
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self.process = context.Process(target=work, args=(spec, theirs))
        shield_children()
        self.process.start()
        theirs.close()
        self._is_new = True

    def answer(self, batch: list[Ticket], may_abandon: bool) -> None:
        waiting = deque(batch)
        for ticket in batch if self._is_new else ():
            ticket.progress = Progress("Loading the model")
        self._is_new = False
        try:
            self._connection.send([ticket.job for ticket in batch])
            while waiting:
                if may_abandon and waiting[0].answer.cancelled():
                    self._stop()
                    return
                if self._connection.poll(_POLL_SECONDS):
                    self._take(self._connection.recv(), waiting)
        except (EOFError, OSError):
            self._stop()
            raise RequestError(
                500, "the model's process ended on this, as when memory runs out; send less at once"
            ) from None

    def _take(self, message: bytes | Progress | RequestError, waiting: deque[Ticket]) -> None:
        if isinstance(message, RequestError):
            if message.status == 503:
                # Its model did not load. The next request starts afresh.
                self._stop()
            raise message
        if isinstance(message, Progress):
            for ticket in waiting:
                ticket.progress = message
        else:
            waiting.popleft().settle(message)

    def _stop(self) -> None:
        self.process.kill()
        self.process.join()
