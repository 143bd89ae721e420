"""Flat binary files that are appended to in preparation and memory-mapped afterwards."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ctrlsum_plugin.core.errors import InputError


def map_rows(path: Path, row: DTypeLike, rows: int) -> np.ndarray:
    """Map a file that must hold exactly `rows` rows."""
    dtype = np.dtype(row)
    if not path.is_file() or path.stat().st_size != rows * dtype.itemsize:
        raise InputError(f"{path}: missing or cut short; copy or prepare the folder again")
    return np.memmap(path, dtype, "r").view(np.ndarray) if rows else np.zeros(0, dtype)


class JsonRows:
    """Random access to the lines of a JSON Lines file that we wrote."""

    def __init__(self, path: Path, rows: int) -> None:
        self._path = path
        if not path.is_file():
            raise InputError(f"{path}: missing; copy or prepare the folder again")
        with path.open("rb") as lines:
            sizes = (len(line) for line in lines if line.endswith(b"\n"))
            self._starts = np.concatenate([[0], np.fromiter(sizes, np.int64).cumsum()])
        if len(self._starts) != rows + 1:
            raise InputError(f"{path}: cut short; copy or prepare the folder again")

    def __getitem__(self, index: int) -> dict[str, Any]:
        # The file is opened each time, so that data-loading processes share no file position.
        with self._path.open("rb") as lines:
            lines.seek(self._starts[index])
            return json.loads(lines.readline())
