"""From a checkpoint to a model folder."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import save
from torch import Tensor

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.inference.architectures import (
    ARCHITECTURES,
    CHECKER_TASK,
    CHECKERS,
    SELECTOR_TASK,
    WEIGHTS,
    WRITER_TASK,
)
from ctrlsum_plugin.inference.model_folder import MODEL
from ctrlsum_plugin.inference.selector_folder import export_encoder
from ctrlsum_plugin.inference.writer_folder import SearchFor, export_preprocessor
from ctrlsum_plugin.inference.writing.options import InferenceDefaults
from ctrlsum_plugin.storage.checkpoints import Checkpoint
from ctrlsum_plugin.storage.checksums import checksums
from ctrlsum_plugin.storage.folders import write_manifest


def export(
    checkpoint: Checkpoint,
    folder: Path,
    search_for: SearchFor,
    with_encoder: bool,
    style: InferenceDefaults,
    fp16_adapters: bool = False,
) -> None:
    checkpoint.require_task(SELECTOR_TASK, WRITER_TASK, CHECKER_TASK)
    architecture = checkpoint.model["_name"]
    if checkpoint.task == WRITER_TASK:
        data = export_preprocessor(checkpoint.trained_on, folder, search_for) | {
            "style": asdict(style)
        }
    elif checkpoint.task == CHECKER_TASK:
        if architecture not in CHECKERS or style != InferenceDefaults() or with_encoder:
            raise InputError(
                f"{checkpoint.path}: a checker must be of --arch {', '.join(CHECKERS)}, and has "
                "no style and no encoder; leave those flags out"
            )
        data = checkpoint.trained_on
    elif style == InferenceDefaults():
        data = export_encoder(checkpoint.trained_on, folder, with_encoder)
    else:
        raise InputError(
            f"{checkpoint.path}: is a selector, which has no style; leave those flags out"
        )
    if architecture in ARCHITECTURES:
        config = asdict(ARCHITECTURES[architecture].configured(checkpoint.model))
        weights = checkpoint.network_weights()
    else:
        # The folder holds no code. It names the plugin, which its user must import.
        config, weights = _plain(checkpoint.model), checkpoint.weights
        data = data | {"plugin": {"name": checkpoint.plugin, "task": checkpoint.task}}
    stored = {name: _stored(own) for name, own in weights.items()}
    if fp16_adapters:
        stored |= {name: own.half() for name, own in stored.items() if ".lora_" in name}
    (folder / WEIGHTS).write_bytes(save(stored))
    fields = {"architecture": architecture, "config": config, "sha256": checksums(folder)}
    write_manifest(folder, MODEL, fields | data)


def _plain(settings: Mapping[str, Any]) -> dict[str, Any]:
    kinds = str | int | float | list | dict | None
    return {name: value for name, value in settings.items() if isinstance(value, kinds)}


def _stored(weight: Tensor) -> Tensor:
    """A copy of its own, since safetensors refuses tied weights."""
    return (weight.float() if weight.is_floating_point() else weight).clone().contiguous()
