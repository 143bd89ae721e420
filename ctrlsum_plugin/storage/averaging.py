"""The mean of several checkpoints' weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from ctrlsum_plugin.core.errors import InputError, full_disk_errors
from ctrlsum_plugin.storage.atomic import atomic_write
from ctrlsum_plugin.storage.checkpoints import Checkpoint, checkpoint_of, read_state


def average_checkpoints(paths: Sequence[Path], destination: Path) -> None:
    """Everything else comes from the last checkpoint. The optimizer's state is dropped, since it
    does not belong to the averaged weights."""
    state = read_state(paths[-1])
    last = checkpoint_of(state, paths[-1])
    totals = {
        name: torch.zeros_like(weight, dtype=torch.float64)
        for name, weight in last.weights.items()
        if weight.is_floating_point()
    }
    for path in paths:
        checkpoint = checkpoint_of(read_state(path), path)
        if _signature(checkpoint) != _signature(last):
            raise InputError(
                f"{path}: has another architecture or other data than {last.path}; "
                "average checkpoints of one run"
            )
        for name, total in totals.items():
            total += checkpoint.weights[name]
    for name, total in totals.items():
        state["model"][name] = (total / len(paths)).to(last.weights[name].dtype)
    state.pop("last_optimizer_state", None)
    with (
        full_disk_errors(destination),
        atomic_write(destination) as temporary,
        temporary.open("wb") as file,
    ):
        torch.save(state, file)


def _signature(checkpoint: Checkpoint) -> tuple[Any, ...]:
    progress = ("clock", "in_coverage_phase")
    data = {key: value for key, value in checkpoint.trained_on.items() if key not in progress}
    shapes = {name: weight.shape for name, weight in checkpoint.weights.items()}
    return checkpoint.model["_name"], data, shapes
