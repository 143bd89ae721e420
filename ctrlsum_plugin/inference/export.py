"""From a checkpoint to a model folder."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from safetensors.torch import save
from torch import Tensor

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.generation.store.preprocessors import load_preprocessor
from ctrlsum_plugin.inference.architectures import (
    ARCHITECTURES,
    CHECKER_TASK,
    SELECTOR_TASK,
    WRITER_TASK,
)
from ctrlsum_plugin.inference.writing.options import InferenceDefaults
from ctrlsum_plugin.storage.checkpoints import Checkpoint
from ctrlsum_plugin.storage.checksums import checksums
from ctrlsum_plugin.storage.folders import write_manifest
from ctrlsum_plugin.storage.model_folder import ENCODER_FOLDER, MECAB_FOLDER, MODEL, WEIGHTS

SearchFor = Callable[[str, int | None], SearchConfig]
"""Returns an output's search settings, given its name and its length limit in training."""


def export(
    checkpoint: Checkpoint,
    folder: Path,
    search_for: SearchFor,
    with_encoder: bool,
    defaults: InferenceDefaults,
    fp16_adapters: bool = False,
) -> None:
    checkpoint.require_task(SELECTOR_TASK, WRITER_TASK, CHECKER_TASK)
    architecture, data = checkpoint.model["_name"], checkpoint.trained_on
    if checkpoint.task == WRITER_TASK:
        data = _export_preprocessor(data, folder, search_for) | {"style": asdict(defaults)}
    elif defaults != InferenceDefaults():
        kind = "selector" if checkpoint.task == SELECTOR_TASK else "checker"
        raise InputError(
            f"{checkpoint.path}: is a {kind}, and only a multi-task model stores default options; "
            "leave those flags out"
        )
    elif checkpoint.task == SELECTOR_TASK:
        # An encoder on the Hub is only named. A local folder would not travel with the model.
        if with_encoder or Path(data["encoder"]).is_absolute():
            _copy_encoder(data, folder)
    elif with_encoder:
        raise InputError(f"{checkpoint.path}: is a checker, which has no encoder; leave that out")
    elif architecture not in ARCHITECTURES:
        raise InputError(f"{checkpoint.path}: a checker must be of --arch support_classifier")

    if architecture in ARCHITECTURES:
        config = asdict(ARCHITECTURES[architecture].configured(checkpoint.model))
        weights = checkpoint.network_weights()
    else:
        # The folder holds no code. It names the plugin, which its user must import.
        config, weights = _json_values(checkpoint.model), checkpoint.weights
        data = data | {"plugin": {"name": checkpoint.plugin, "task": checkpoint.task}}
    stored = {name: _untied_fp32(weight) for name, weight in weights.items()}
    if fp16_adapters:
        stored |= {name: weight.half() for name, weight in stored.items() if ".lora_" in name}
    (folder / WEIGHTS).write_bytes(save(stored))
    fields = {"architecture": architecture, "config": config, "sha256": checksums(folder)}
    write_manifest(folder, MODEL, fields | data)


def _export_preprocessor(
    trained_on: dict[str, Any], folder: Path, search_for: SearchFor
) -> dict[str, Any]:
    """Return a multi-task model's manifest fields, and copy in the user's MeCab dictionary."""
    preprocessor = load_preprocessor(trained_on)
    if isinstance(preprocessor, WordPreprocessor) and preprocessor.spec.mecab_dict:
        shutil.copytree(preprocessor.spec.mecab_dict, folder / MECAB_FOLDER)
        spec = replace(preprocessor.spec, mecab_dict=MECAB_FOLDER)
        preprocessor = replace(preprocessor, spec=spec)
    limits = preprocessor.limits
    search = {name: asdict(search_for(name, limits.get(name))) for name in preprocessor.outputs}
    return {"search": search, "codec": preprocessor.to_dict()}


def _copy_encoder(identity: Mapping[str, Any], folder: Path) -> None:
    from ctrlsum_plugin.backends.torch_encoder import TorchEncoder

    encoder = TorchEncoder(identity["encoder"], cpu=True, precision="fp32")
    encoder.require(identity, folder)
    encoder.save(folder / ENCODER_FOLDER)


def _json_values(settings: Mapping[str, Any]) -> dict[str, Any]:
    kinds = str | int | float | list | dict | None
    return {name: value for name, value in settings.items() if isinstance(value, kinds)}


def _untied_fp32(weight: Tensor) -> Tensor:
    """safetensors refuses tensors that share memory, so each is copied."""
    return (weight.float() if weight.is_floating_point() else weight).clone().contiguous()
