"""The error for bad input, and how a command reports it."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ctrlsum_plugin.core.terminal import printable

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_GPU_FULL = re.compile(r"(CUDA|HIP)( error:)? out of memory|CU\w+_STATUS_\w*ALLOC\w*_FAILED")


class InputError(ValueError):
    """Bad input. The message is one line: where, the cause, and the remedy."""


def one_line(error: BaseException) -> str:
    """Describe an error for the terminal."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).split())


@contextmanager
def full_disk_errors(place: str | os.PathLike[str]) -> Iterator[None]:
    """Turn a full disk into an `InputError` about `place`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        # torch, safetensors and tokenizers each wrap the system's error in a class of their own.
        for cause in map(os.strerror, _DISK_FULL):
            if cause in f"{error} {error.__context__}":
                raise InputError(f"{place}: {cause}; make room and run this again") from error
        raise


def gpu_memory_message(error: BaseException) -> str:
    """The message for a GPU that is out of memory, or "". torch has several classes for that."""
    if _GPU_FULL.search(str(error)):
        return "the GPU ran out of memory; lower --batch-size, free the card, or pass --cpu"
    return ""


@contextmanager
def exit_cleanly(program: str) -> Iterator[None]:
    """End on bad input with one line and status 1; on Ctrl-C or a closed pipe, quietly."""
    if sys.stdout is None:
        sys.exit(f"{program}: error: standard output is closed; send it to a file or /dev/null")
    try:
        yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        sys.exit(141)
    except (InputError, OSError) as error:
        sys.exit(f"{program}: error: {printable(one_line(error))}")
    except RuntimeError as error:
        if message := gpu_memory_message(error):
            sys.exit(f"{program}: error: {message}")
        raise
    finally:
        flush_or_drop_output()


def flush_or_drop_output(dropped: type[OSError] = OSError) -> None:
    """Python flushes standard output once more as it exits, and would complain if it could not."""
    try:
        sys.stdout.flush()
    except dropped:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
