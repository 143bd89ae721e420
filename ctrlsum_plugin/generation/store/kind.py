"""The kind of folder that generation trains on. Naming it does not import fairseq."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ctrlsum_plugin.storage.folders import SPLIT_PREFIX, PreparedKind


def _write_indexes(folder: Path, splits: Mapping[str, Any]) -> None:
    from ctrlsum_plugin.generation.store.indexed import write_indexes

    write_indexes(folder)


# The files of ids, for the source and for each output. A plugin's output can have any name.
_IDS = r"[a-z][a-z0-9]*\.(bin|idx|sizes)"
MULTITASK = PreparedKind(
    "multitask",
    "ctrlsum prepare multitask",
    rf"{SPLIT_PREFIX}((unknown\.)?jsonl|{_IDS})|dict\.txt",
    finish=_write_indexes,
)
