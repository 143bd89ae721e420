"""Loading checkpoints safely, and saving them whole."""

import argparse
import os
import shutil
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils, models, tasks
from fairseq.file_io import PathManager

from ctrlsum_plugin.core.errors import InputError, full_disk_named
from ctrlsum_plugin.storage.drafts import draft_of


def allow_safe_checkpoint_loading() -> None:
    """Since 2.6 torch loads only listed classes, and fairseq's checkpoints hold a Namespace."""
    torch.serialization.add_safe_globals([argparse.Namespace])


def refuse_fairseq_architectures() -> None:
    """fairseq builds whichever architecture a checkpoint names, and several of its own pass their
    settings to `eval`: a checkpoint could run code with no pickle. None suits our tasks anyway;
    fairseq's own tasks are left as they are."""
    previous = models.build_model

    def build_model(cfg: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
        if hasattr(task, "trained_on"):
            name = getattr(cfg, "_name", None) or getattr(cfg, "arch", None)
            kind = models.ARCH_MODEL_REGISTRY.get(name)
            if kind is None:
                raise InputError(f"--arch {name} is unknown; pass the --user-dir that defines it")
            if kind.__module__.startswith("fairseq."):
                ours = [
                    other
                    for other, model in models.MODEL_REGISTRY.items()
                    if getattr(model, "task_name", None) == task.name
                ]
                raise InputError(
                    f"--arch {name} is fairseq's own, and cannot read the batches of --task "
                    f"{task.name}; use {' or '.join(ours)}, or see docs/extending.md"
                )
        return previous(cfg, task, *args, **kwargs)

    models.build_model = build_model


def tell_tasks_of_checkpoints() -> None:
    """Only the fork tells a task that its settings are a checkpoint's. Untold, ours would take
    fairseq-validate for fairseq-generate, and leave out labels that a criterion needs."""
    previous = checkpoint_utils.load_model_ensemble_and_task

    def load(*args: Any, **kwargs: Any) -> Any:
        untold = tasks.setup_task

        def setup_task(cfg: Any, **options: Any) -> Any:
            if hasattr(tasks.TASK_REGISTRY.get(getattr(cfg, "_name", None)), "trained_on"):
                options["from_checkpoint"] = True
            return untold(cfg, **options)

        tasks.setup_task = setup_task
        try:
            return previous(*args, **kwargs)
        finally:
            tasks.setup_task = untold

    checkpoint_utils.load_model_ensemble_and_task = load


def checkpoints_to_load(run: Any) -> list[Path]:
    """The checkpoints this run is about to load, by fairseq's own rules.

    It shows a task nothing of a checkpoint when training resumes, and turns a missing or
    broken one into a traceback, so tasks look first.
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


def save_checkpoints_whole() -> None:
    """fairseq copies onto `checkpoint_last.pt` in place, so a kill or a full disk destroys the one
    checkpoint that it resumes from. A failed save also leaves its draft, and logs a traceback."""
    previous_save, previous_copy = checkpoint_utils.torch_persistent_save, PathManager.copy

    def save(state: Any, filename: str, async_write: bool = False) -> None:
        if async_write or not PathManager.supports_rename(filename):
            previous_save(state, filename, async_write)
            return
        with full_disk_named(filename), draft_of(filename) as draft, draft.open("wb") as file:
            torch.save(state, file)

    def copy(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
        if not (overwrite and all(map(PathManager.supports_rename, (src_path, dst_path)))):
            return previous_copy(src_path, dst_path, overwrite)
        with full_disk_named(dst_path), draft_of(dst_path) as draft:
            shutil.copyfile(src_path, draft)
        return True

    checkpoint_utils.torch_persistent_save, PathManager.copy = save, staticmethod(copy)
