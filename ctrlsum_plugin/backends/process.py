"""Settings of the whole process, which only our own commands may change."""

import ctypes
import platform
import sys

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def reuse_freed_memory() -> None:
    """Have glibc keep freed blocks.

    By default it returns each large tensor to the kernel, and faulting those pages in again can
    take as long as the arithmetic of a training step on a CPU.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def switch_threads_promptly() -> None:
    """An int8 thread needs Python's lock for a moment between sentences. By default it would
    wait 5 ms for it, which is as long as a sentence takes."""
    sys.setswitchinterval(1e-4)
