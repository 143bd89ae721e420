"""Read a fairseq checkpoint without fairseq, and without running code from it."""

import argparse
import pickle
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.storage.checksums import checksum_error
from ctrlsum_plugin.storage.folders import check_version

STATE_KEY = "ctrlsum"


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    task: str
    trained_on: dict[str, Any]
    """What the task recorded about its data: the encoder, or the vocabulary and the outputs."""
    model: dict[str, Any]
    """The architecture's settings, and its name under `_name`."""
    weights: dict[str, torch.Tensor]
    plugin: str = ""
    """The name of the --user-dir that it was trained with."""

    def require_task(self, *tasks: str) -> None:
        if self.task not in tasks:
            raise InputError(
                f"{self.path}: was trained for --task {self.task}; "
                f"give a checkpoint of {' or '.join(tasks)}"
            )

    def network_weights(self) -> dict[str, torch.Tensor]:
        return {name.removeprefix("network."): value for name, value in self.weights.items()}


def read_checkpoint(path: Path) -> Checkpoint:
    return checkpoint_of(read_state(path), path)


def read_state(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint; check the path")
    try:
        # A checkpoint is a zip archive with a CRC for each tensor, which torch does not check.
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():
                raise checksum_error(path)
        with torch.serialization.safe_globals(_not_yet_allowed(argparse.Namespace)):
            return torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{path}: holds more than weights and settings; it is not loaded"
        ) from error
    except (RuntimeError, OSError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cut short, or not a checkpoint; copy it again") from error


def checkpoint_of(state: Any, path: Path) -> Checkpoint:
    try:
        ours = state.get("task_state")[STATE_KEY]
        check_version(ours["format_version"], path)
        _require_one_task(state, ours["task"], path)
        model = state["cfg"]["model"]
        settings = vars(model) if isinstance(model, argparse.Namespace) else model
        plugin = Path(state["cfg"].get("common", {}).get("user_dir") or "").name
        return Checkpoint(path, ours["task"], ours["trained_on"], settings, state["model"], plugin)
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError(
            f"{path}: not a ctrlsum checkpoint; give one trained with this plugin"
        ) from error


def _require_one_task(state: Any, task: str, path: Path) -> None:
    """fairseq builds the task that `cfg` names, or that legacy `args` name if there are any."""
    if state.get("args") is not None:
        raise TypeError("legacy args")
    settings = state["cfg"]["task"]
    if (named := settings.get("task", settings["_name"])) != task or settings["_name"] != task:
        raise InputError(
            f"{path}: names the task '{named}' in its settings, but was trained for {task}; "
            "it is not loaded"
        )


def _not_yet_allowed(kind: type) -> list[Any]:
    # Leaving `safe_globals` removes its classes, even those that were allowed before.
    return [] if kind in torch.serialization.get_safe_globals() else [kind]
