"""From a checkpoint to a model folder."""

from dataclasses import asdict
from pathlib import Path

from safetensors.torch import save

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.inference.architectures import ARCHITECTURES, SELECTORS, WEIGHTS
from ctrlsum_plugin.inference.model_folder import MODEL
from ctrlsum_plugin.inference.selector_folder import export_encoder
from ctrlsum_plugin.inference.writer_folder import SearchFor, export_codec
from ctrlsum_plugin.inference.writing.order import Style
from ctrlsum_plugin.storage.checkpoints import Checkpoint
from ctrlsum_plugin.storage.checksums import checksums
from ctrlsum_plugin.storage.folders import write_manifest


def export(
    checkpoint: Checkpoint,
    folder: Path,
    search_for: SearchFor,
    with_encoder: bool,
    style: Style,
) -> None:
    architecture = checkpoint.model["_name"]
    if architecture not in ARCHITECTURES:
        raise InputError(
            f"{checkpoint.path}: --arch {architecture} cannot be exported; "
            f"only {', '.join(ARCHITECTURES)} can"
        )
    if architecture in SELECTORS and style != Style():
        raise InputError(
            f"{checkpoint.path}: is a selector, which has no style; leave those flags out"
        )
    if architecture in SELECTORS:
        data = export_encoder(checkpoint.trained_on, folder, with_encoder)
    else:
        data = export_codec(checkpoint.trained_on, folder, search_for) | {"style": asdict(style)}
    config = asdict(ARCHITECTURES[architecture].configured(checkpoint.model))
    weights = {name: value.float().clone() for name, value in checkpoint.network_weights().items()}
    (folder / WEIGHTS).write_bytes(save(weights))
    fields = {"architecture": architecture, "config": config, "sha256": checksums(folder)}
    write_manifest(folder, MODEL, fields | data)
