"""The hidden place beside a destination where one run at a time builds its replacement."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ctrlsum_plugin.core.errors import InputError


class Workspace:
    def __init__(self, destination: Path) -> None:
        self._destination = destination.resolve()
        self._root = self._destination.with_name(f".{self._destination.name}.partial")
        self.new, self._old, self._lock = (self._root / name for name in ("new", "old", "lock"))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. The system frees the lock of a run that is killed."""
        self._root.mkdir(parents=True, exist_ok=True)
        with self._lock.open("a") as lock:
            if not _acquire(lock.fileno()):
                raise InputError(
                    f"{self._destination}: another run is writing it; wait, or name another folder"
                )
            try:
                self._settle()
                yield
            finally:
                self._settle()
                self._lock.unlink()
                with suppress(OSError):
                    self._root.rmdir()

    def swap(self) -> None:
        """Put `new` in the destination's place."""
        if self._destination.exists():
            self._destination.rename(self._old)
        self.new.rename(self._destination)

    def discard(self) -> None:
        shutil.rmtree(self.new, ignore_errors=True)

    def _settle(self) -> None:
        """Delete the earlier folder only once it has a successor; otherwise put it back."""
        if self._old.exists() and self.new.exists() and not self._destination.exists():
            self._old.rename(self._destination)
        shutil.rmtree(self._old, ignore_errors=True)


def _acquire(descriptor: int) -> bool:
    # Imported here so that folders can be read on a system that lacks it.
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        pass  # Some cluster file systems have no locks.
    # A run that ended just now has deleted the file, and a lock on that keeps nobody out.
    return os.fstat(descriptor).st_nlink > 0
