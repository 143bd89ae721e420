"""The threads in which requests are read, so that a slow file holds up no other."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.serving.arguments import Body, warnings_collected
from ctrlsum_plugin.serving.jobs import QUEUE_FULL, Job, RequestError, log_fault
from ctrlsum_plugin.serving.pool import MAX_WAITING, shield_children

_SMALL_BYTES = 1 << 15
# Each large file may take much memory while it is read.
_SMALL_THREADS, _LARGE_THREADS = 32, 8

JobParser = Callable[[Body], tuple[str | None, Job]]


class ParsedRequest(NamedTuple):
    model: str | None
    job: Job
    warnings: list[str]


class RequestParsers:
    """Thread pools that parse requests. Small requests have a pool of their own."""

    def __init__(self) -> None:
        self._threads = {
            is_small: ThreadPoolExecutor(count, initializer=shield_children)
            for is_small, count in ((True, _SMALL_THREADS), (False, _LARGE_THREADS))
        }
        self._in_hand = dict.fromkeys(self._threads, 0)

    async def read(self, reader: JobParser, body: Body) -> ParsedRequest:
        is_small = len(body.content) < _SMALL_BYTES
        # A small file can take long to read, but a small piece of JSON cannot.
        if is_small and body.content_type == "application/json":
            return _read(reader, body)
        if self._in_hand[is_small] >= MAX_WAITING:
            raise RequestError(503, QUEUE_FULL)
        self._in_hand[is_small] += 1
        try:
            return await asyncio.wrap_future(self._threads[is_small].submit(_read, reader, body))
        finally:
            self._in_hand[is_small] -= 1


def _read(reader: JobParser, body: Body) -> ParsedRequest:
    try:
        with warnings_collected() as warnings:
            return ParsedRequest(*reader(body), warnings)
    except RequestError:
        raise
    except InputError as error:
        raise RequestError(400, one_line(error)) from None
    except Exception as error:
        log_fault(error)
        fault = f"this input could not be read ({type(error).__name__}); save it as plain text"
        raise RequestError(400, fault) from None
