"""fairseq's indexed datasets and `dict.txt`: the one part of `generation` that needs fairseq."""

import struct
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.data import indexed_dataset

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.text_file import read_lines

_HEADER = struct.Struct("<18xQ")
"""The header of an `mmap` index. It ends with the number of items, which take 12 bytes each."""


def append_indexed(prefix: Path, items: Sequence[Sequence[int]]) -> None:
    """An index cannot be appended to, so the items' sizes wait in a file for `write_indexes`."""
    for suffix, numbers in (("bin", chain(*items)), ("sizes", map(len, items))):
        with Path(f"{prefix}.{suffix}").open("ab") as file:
            file.write(np.fromiter(numbers, "<i4").tobytes())


def write_indexes(folder: Path) -> None:
    files = list(folder.glob("*.sizes"))
    for file in files:
        path = str(file.with_suffix(".idx"))
        with indexed_dataset.MMapIndexedDataset.Index.writer(path, np.int32) as index:
            index.write(np.fromfile(file, "<i4").tolist())
    for file in files:
        file.unlink()


def read_indexed(prefix: Path, items: int | None = None) -> Any:
    """Open a dataset, and refuse one that is cut short or has another number of `items`."""
    try:
        kind = indexed_dataset.infer_dataset_impl(str(prefix))
        if kind == "mmap":
            _check_mappable(prefix)
        dataset = indexed_dataset.make_dataset(str(prefix), kind, fix_lua_indexing=True)
        # Reading the last item shows that the file is whole.
        dataset[len(dataset) - 1]
    except (AssertionError, OSError, TypeError, ValueError, struct.error) as error:
        raise InputError(
            f"{prefix}.bin: it or {prefix.name}.idx is missing or cut short; "
            "copy or prepare the folder again"
        ) from error
    if items not in (None, len(dataset)):
        raise InputError(f"{prefix}.idx: is another folder's; copy or prepare the folder again")
    return dataset


def _check_mappable(prefix: Path) -> None:
    """A dataset that fairseq fails to open prints a traceback later, as it is collected."""
    index = Path(f"{prefix}.idx").read_bytes()
    (items,) = _HEADER.unpack_from(index)
    if len(index) != _HEADER.size + 12 * items or not Path(f"{prefix}.bin").stat().st_size:
        raise ValueError("cut short")


def write_dictionary(path: Path, counts: Sequence[tuple[str, int]]) -> None:
    path.write_text("".join(f"{word} {count}\n" for word, count in counts), encoding="utf-8")


def read_dictionary(path: Path) -> list[str]:
    """The words of a `dict.txt`, which follow the special symbols."""
    return [line.rpartition(" ")[0] for _, line in read_lines(path) if line]
