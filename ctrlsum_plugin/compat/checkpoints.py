"""Find and read a run's checkpoints, and save them atomically."""

import argparse
import os
import shutil
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq.file_io import PathManager

from ctrlsum_plugin.core.errors import full_disk_errors
from ctrlsum_plugin.storage.atomic import atomic_write


def allow_safe_checkpoint_loading() -> None:
    """Since 2.6, torch loads only allowed classes, and fairseq's checkpoints hold a Namespace."""
    torch.serialization.add_safe_globals([argparse.Namespace])


def read_checkpoints_on_every_rank(run: Any) -> None:
    """By default rank 0 broadcasts the checkpoint as a pickle, with classes that torch refuses to
    load. fairseq needs the file on every rank even then."""
    run.checkpoint.load_checkpoint_on_all_dp_ranks = True


def checkpoints_to_load(run: Any) -> list[Path]:
    """The checkpoints that this run is about to load, by fairseq's own rules.

    When training resumes, fairseq does not show the checkpoint to the task, and a missing or broken
    one gives a traceback. So our tasks check these files first.
    """
    if run.common_eval.path:
        return [Path(path) for path in run.common_eval.path.split(os.pathsep)]
    saved = run.checkpoint
    if saved.restore_file != "checkpoint_last.pt":
        return [Path(saved.restore_file)] if Path(saved.restore_file).exists() else []
    last = Path(saved.save_dir, f"checkpoint_last{saved.checkpoint_suffix}.pt")
    if last.exists():
        return [last]
    first = saved.continue_once or saved.finetune_from_model
    return [Path(first)] if first else []


def save_checkpoints_atomically() -> None:
    """fairseq copies onto `checkpoint_last.pt` in place, so a kill or a full disk destroys the
    checkpoint that it resumes from. A failed save also leaves a temporary file behind."""
    previous_save, previous_copy = checkpoint_utils.torch_persistent_save, PathManager.copy

    def save(state: Any, filename: str, async_write: bool = False) -> None:
        if async_write or not PathManager.supports_rename(filename):
            previous_save(state, filename, async_write)
            return
        with (
            full_disk_errors(filename),
            atomic_write(filename) as temporary,
            temporary.open("wb") as file,
        ):
            torch.save(state, file)

    def copy(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
        if not (overwrite and all(map(PathManager.supports_rename, (src_path, dst_path)))):
            return previous_copy(src_path, dst_path, overwrite)
        with full_disk_errors(dst_path), atomic_write(dst_path) as temporary:
            shutil.copyfile(src_path, temporary)
        return True

    checkpoint_utils.torch_persistent_save, PathManager.copy = save, staticmethod(copy)
