"""`--finetune-from-model` with a model folder, where fairseq takes only a checkpoint."""

import logging
from dataclasses import fields
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import ARCH_MODEL_NAME_REGISTRY, MODEL_DATACLASS_REGISTRY
from torch import nn

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.inference.architectures import WRITER_TASK, task_of
from ctrlsum_plugin.storage.checkpoints import Checkpoint
from ctrlsum_plugin.storage.folders import manifest_errors
from ctrlsum_plugin.storage.model_folder import ModelFolder, model_path

# These options say how to train, not what the weights mean, so they are not inherited.
_NOT_INHERITED = ("dropout", "untuned")

logger = logging.getLogger(__name__)


def take_starting_folder(saving: Any) -> Checkpoint | None:
    """Read the folder that --finetune-from-model names, if any, and clear the flag for fairseq."""
    name = saving.finetune_from_model
    if not name or not (path := model_path(name)).is_dir():
        return None
    if saving.restore_file != "checkpoint_last.pt":
        raise InputError("--finetune-from-model cannot be combined with --restore-file; choose one")
    saving.finetune_from_model = None
    folder = ModelFolder(path)
    task, manifest = task_of(folder), folder.manifest
    weights = {name: torch.from_numpy(array) for name, array in folder.weights().items()}
    with manifest_errors(path):
        settings = {**manifest["config"], "_name": folder.architecture}
        trained_on = manifest["codec"] if task == WRITER_TASK else manifest
    return Checkpoint(path, task, trained_on, settings, weights)


def inherit_settings(cfg: Any, start: Checkpoint) -> None:
    """Give each flag of the architecture that was left at its default the folder's value."""
    architecture = start.model["_name"]
    if architecture not in (cfg._name, ARCH_MODEL_NAME_REGISTRY.get(cfg._name)):
        raise InputError(f"{start.path}: is a {architecture}; pass --arch {architecture}")
    # A plugin's model may take its flags without a dataclass, and then inherits none.
    for item in fields(MODEL_DATACLASS_REGISTRY.get(architecture, FairseqDataclass)):
        is_inherited = item.name in start.model and not item.name.endswith(
            ("_name", *_NOT_INHERITED)
        )
        if is_inherited and cfg[item.name] == item.default:
            cfg[item.name] = start.model[item.name]


def inherit_weights(network: nn.Module, start: Checkpoint) -> None:
    try:
        missing, unused = network.load_state_dict(start.weights, strict=False)
    except RuntimeError as error:
        raise InputError(
            f"{start.path}: has other sizes than the flags give; leave out the sizes of --arch"
        ) from error
    logger.info(f"starting from {len(start.weights) - len(unused)} tensors of {start.path}")
    if missing:
        logger.warning(f"{len(missing)} tensors start afresh, such as {missing[0]}")
    if unused:
        logger.warning(f"{len(unused)} tensors of {start.path} go unused, such as {unused[0]}")
