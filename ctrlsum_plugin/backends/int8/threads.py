"""Threads that work in the background, one on each core."""

import atexit
import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar
from weakref import WeakSet

from ctrlsum_plugin.backends.process import usable_cores

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class BackgroundJob:
    """Calls `work` on each item, in background threads.

    A `ThreadPoolExecutor` would finish its whole queue before Ctrl-C could end the process, and
    would hang in a forked process.
    """

    def __init__(self, work: Callable[[int], object], items: Iterable[int]) -> None:
        self._items = deque(items)
        self._futures: list[Future[None]] = []
        for _ in range(min(thread_count(), len(self._items))):
            future: Future[None] = Future()
            Thread(target=self._drain, args=(work, future), daemon=True).start()
            self._futures.append(future)
            _jobs.add(self)

    def wait(self) -> None:
        for future in self._futures:
            future.result()

    def _drain(self, work: Callable[[int], object], future: Future[None]) -> None:
        try:
            while (item := self._next()) is not None:
                work(item)
            future.set_result(None)
        except Exception as error:
            self._items.clear()
            future.set_exception(error)

    def _next(self) -> int | None:
        try:
            return self._items.popleft()
        except IndexError:
            return None


def in_parallel(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """`map` on every core. It helps only for work that releases the GIL, as ONNX Runtime does."""
    results: dict[int, _Result] = {}
    BackgroundJob(lambda at: results.update({at: work(items[at])}), range(len(items))).wait()
    return [results[at] for at in range(len(items))]


_jobs: WeakSet[BackgroundJob] = WeakSet()


@atexit.register
def _abandon_jobs() -> None:
    """The interpreter must not shut down while a thread is inside ONNX Runtime."""
    for job in list(_jobs):
        job._items.clear()
    _await_jobs()


def _await_jobs() -> None:
    wait([future for job in list(_jobs) for future in job._futures])


# A forked child has none of these threads, so it would deadlock on a lock that one of them holds.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_await_jobs)


def thread_count() -> int:
    """`OMP_NUM_THREADS` if it is set, as in torch, and otherwise the number of usable cores."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return usable_cores()
