"""CPU cores and process-wide settings. Only our commands change these; the library never does."""

import ctypes
import math
import os
import platform
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
# The files that hold a CPU quota and its period, in cgroups v2 and v1.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


@cache
def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that the process may run on, but no more than its container's CPU quota.

    joblib knows this too, but importing it would add a tenth of a second to a summary.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for files in _QUOTA_FILES:
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / f).read_text() for f in files).split())
            if quota > 0:
                return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def reuse_freed_memory() -> None:
    """Make glibc keep freed memory for reuse.

    By default it returns each large tensor to the kernel, and faulting those pages in again can
    take as long as the arithmetic of a training step on a CPU.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def switch_threads_promptly() -> None:
    """An encoding thread needs the GIL for a moment between sentences. By default it would wait 5
    ms for it, which is as long as encoding a sentence takes."""
    sys.setswitchinterval(1e-4)
