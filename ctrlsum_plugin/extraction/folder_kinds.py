"""The folders that extraction writes; docs/reference.md describes them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.storage.folders import SPLIT_PREFIX, FolderKind, PreparedKind


def _require_training_documents(folder: Path, splits: Mapping[str, Any]) -> None:
    if "train" in splits and not splits["train"]["kept"]:
        raise InputError(
            "no training document has a sentence that matches its summary; try --oracle rouge"
        )


RELABELLED = FolderKind("relabelled", "ctrlsum relabel", rf"{SPLIT_PREFIX}codes|clusters\.npz")
EXTRACTIVE = PreparedKind(
    "extractive",
    "ctrlsum prepare extractive",
    rf"{SPLIT_PREFIX}(jsonl|sizes|vectors|sentences)|relabelled|\.relabelled\.partial",
    inner=RELABELLED,
    finish=_require_training_documents,
)
