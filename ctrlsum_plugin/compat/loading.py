"""Restrict what fairseq builds from a checkpoint.

fairseq builds whichever task, model and criterion a checkpoint names. Several of its own pass their
settings to `eval`, so a checkpoint could run code without a pickle. None of those works with our
tasks, so they are refused. Runs of fairseq's own tasks are not affected.
"""

import argparse
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils, criterions, models, tasks
from omegaconf import open_dict

from ctrlsum_plugin.compat.flags import run_config
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.storage.checkpoints import Checkpoint, checkpoint_of, read_state

_PACKAGE = Path(__file__).resolve().parents[1]


def is_our_task(task: Any) -> bool:
    """Takes a task or its class. Every subclass of `tasks.base.Task` is ours."""
    return hasattr(task, "trained_on")


def is_fairseq_builtin(kind: type | None) -> bool:
    return kind is not None and kind.__module__.startswith("fairseq.")


def read_own_checkpoint(path: Path, *allowed_tasks: str) -> Checkpoint:
    """Read a checkpoint. It must be of one of these tasks, and name no built-in model or
    criterion."""
    state = read_state(path)
    checkpoint = checkpoint_of(state, path)
    checkpoint.require_task(*allowed_tasks)
    for part, legacy_key, registry in (
        ("model", "arch", models.ARCH_MODEL_REGISTRY),
        ("criterion", "criterion", criterions.CRITERION_REGISTRY),
    ):
        for name in _names(state["cfg"].get(part), legacy_key):
            # fairseq saves its settings resolved, and `${...}` could stand for any name.
            if "${" in name:
                raise InputError(
                    f"{path}: names its {part} by an interpolation, which could hide one that "
                    "runs code from the file; it is not loaded"
                )
            if is_fairseq_builtin(registry.get(name)):
                raise InputError(
                    f"{path}: names the {part} '{name}', which is fairseq's own and could run "
                    "code from the file; it is not loaded"
                )
    return checkpoint


def _names(settings: Any, legacy_key: str) -> list[str]:
    """fairseq takes a part's name from one of two keys, or from a bare string."""
    settings = vars(settings) if isinstance(settings, argparse.Namespace) else settings
    if isinstance(settings, Mapping):
        return [str(settings.get(key)) for key in ("_name", legacy_key)]
    return [str(settings)]


def guard_checkpoint_loading() -> None:
    """fairseq-validate and `from_pretrained` load a checkpoint before any task could check it."""
    previous = checkpoint_utils.load_model_ensemble_and_task

    def load(
        filenames: Sequence[Any],
        arg_overrides: Any = None,
        task: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        expected = _expected_tasks(task, arg_overrides or {})
        read, setup_task = checkpoint_utils.load_checkpoint_to_cpu, tasks.setup_task

        def read_checked(path: str, *args: Any, **kwargs: Any) -> Any:
            # The check is here because fairseq may load another file than the one in `filenames`.
            if expected:
                read_own_checkpoint(Path(path), *expected)
            return read(path, *args, **kwargs)

        def setup_from_checkpoint(cfg: Any, **options: Any) -> Any:
            if is_our_task(tasks.TASK_REGISTRY.get(getattr(cfg, "_name", None))):
                # Only `fairseq-fixed` passes this. Without it, our tasks would take validation for
                # generation.
                options["from_checkpoint"] = True
                run_config(cfg).common_eval.path = os.pathsep.join(map(str, filenames))
                with open_dict(cfg):
                    cfg.given_flags = " ".join(arg_overrides or ())
            return setup_task(cfg, **options)

        with (
            _replaced(checkpoint_utils, "load_checkpoint_to_cpu", read_checked),
            _replaced(tasks, "setup_task", setup_from_checkpoint),
        ):
            return previous(filenames, arg_overrides, task, *args, **kwargs)

    checkpoint_utils.load_model_ensemble_and_task = load


def _expected_tasks(task: Any, overrides: Mapping[str, Any]) -> list[str]:
    """The tasks of ours that the caller asks for. It is empty if that is one of fairseq's."""
    if task is not None:
        return [task.name] if is_our_task(task) else []
    ours = [name for name, kind in tasks.TASK_REGISTRY.items() if is_our_task(kind)]
    named, user_dir = overrides.get("task"), overrides.get("user_dir")
    if isinstance(named, str):
        return [named] if named in ours else []
    # Hydra's validation passes on the task's settings, but not its name.
    return ours if named or (user_dir and Path(user_dir).resolve() == _PACKAGE) else []


@contextmanager
def _replaced(module: Any, name: str, value: Any) -> Iterator[None]:
    previous = getattr(module, name)
    setattr(module, name, value)
    try:
        yield
    finally:
        setattr(module, name, previous)


def refuse_fairseq_architectures() -> None:
    """Refuse fairseq's own architectures for our tasks, whether from --arch or a checkpoint."""
    previous = models.build_model

    def build_model(cfg: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
        if is_our_task(task):
            name = getattr(cfg, "_name", None) or getattr(cfg, "arch", None)
            kind = models.ARCH_MODEL_REGISTRY.get(name)
            if kind is None:
                raise InputError(f"--arch {name} is unknown; pass the --user-dir that defines it")
            if is_fairseq_builtin(kind):
                ours = [
                    other
                    for other, model in models.MODEL_REGISTRY.items()
                    if getattr(model, "task_name", None) == task.name
                ]
                raise InputError(
                    f"--arch {name} is fairseq's own, and cannot read the batches of --task "
                    f"{task.name}; use {' or '.join(ours)}, or see docs/developing.md"
                )
        return previous(cfg, task, *args, **kwargs)

    models.build_model = build_model
