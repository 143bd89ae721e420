"""The hidden folder beside a destination, in which one run at a time builds its replacement."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ctrlsum_plugin.core.errors import InputError


class StagingArea:
    def __init__(self, destination: Path) -> None:
        self._destination = destination.resolve()
        self._root = self._destination.with_name(f".{self._destination.name}.partial")
        self.new, self._old, self._lock = (self._root / name for name in ("new", "old", "lock"))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. The system frees the lock of a run that is killed."""
        # Every command imports this file, and few need a lock.
        from filelock import FileLock, Timeout

        self._root.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock, blocking=False).acquire()
        except Timeout:
            raise InputError(
                f"{self._destination}: another run is writing it; wait, or name another folder"
            ) from None
        with lock:
            try:
                self._clean_up()
                yield
            finally:
                self._clean_up()
                with suppress(OSError):
                    self._lock.unlink()
                    self._root.rmdir()

    def swap(self) -> None:
        """Put `new` in the destination's place."""
        if self._destination.exists():
            self._destination.rename(self._old)
        self.new.rename(self._destination)

    def discard(self) -> None:
        shutil.rmtree(self.new, ignore_errors=True)

    def _clean_up(self) -> None:
        """Delete the old folder if the new one has taken its place, and otherwise restore it."""
        if self._old.exists() and self.new.exists() and not self._destination.exists():
            self._old.rename(self._destination)
        shutil.rmtree(self._old, ignore_errors=True)
