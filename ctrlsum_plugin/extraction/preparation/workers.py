"""Processes that annotate documents while a GPU encodes. They do not import torch."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context, parent_process
from threading import Thread
from typing import Any

from threadpoolctl import threadpool_limits

from ctrlsum_plugin.extraction.preparation.annotation import annotate

Annotator = Callable[..., Iterable[Any]]
"""`annotate`, mapped over lists of its arguments."""


@contextmanager
def annotator(workers: int) -> Iterator[Annotator]:
    # A document's matrices are tiny: BLAS threads would only spin and starve torch's.
    if not workers:
        with threadpool_limits({"libscipy_openblas": 1}):
            yield partial(map, annotate)
        return
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker)
    try:
        yield partial(pool.map, annotate, chunksize=16)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    threadpool_limits(1)
    # Ctrl-C reaches every process of a command, and each would print a traceback.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The workers of a killed pool would wait for work forever."""
    if parent := parent_process():
        parent.join()
        os._exit(1)
