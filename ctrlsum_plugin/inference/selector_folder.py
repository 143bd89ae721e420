"""A selector's model folder, and the encoder that goes with it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.inference.architectures import WEIGHTS, torch_network
from ctrlsum_plugin.inference.summarizer import Summarizer
from ctrlsum_plugin.storage.folders import manifest_faults_named

_ENCODER = "encoder"
_ENCODER_FILES = (WEIGHTS, "config.json", "tokenizer.json", "tokenizer_config.json")


def load_selector(
    folder: Path, manifest: Mapping[str, Any], name: str | None, cpu: bool, precision: str
) -> Summarizer:
    from ctrlsum_plugin.backends.engines import open_encoder
    from ctrlsum_plugin.inference.extractor import Extractor

    with manifest_faults_named(folder):
        network = torch_network(folder, manifest, manifest["dimension"])
        identity = {key: str(manifest[key]) for key in ("encoder", "fingerprint")}
    name = name or _own_encoder(folder / _ENCODER) or identity["encoder"]
    encoder = open_encoder(name, cpu=cpu, precision=precision)
    encoder.require(identity, folder)
    return Extractor(network, encoder)


def export_encoder(identity: dict[str, Any], folder: Path, always: bool) -> dict[str, Any]:
    """An encoder that is a local folder is copied in; one on the Hub is named, unless `always`."""
    if always or Path(identity["encoder"]).is_absolute():
        from ctrlsum_plugin.backends.torch_encoder import TorchEncoder

        encoder = TorchEncoder(identity["encoder"], cpu=True, precision="fp32")
        encoder.require(identity, folder)
        encoder.save(folder / _ENCODER)
    return identity


def _own_encoder(folder: Path) -> str | None:
    """The encoder that was copied in, if any. Where a file is missing, transformers would fall
    back on a pickle, or on a tokenizer that knows no word."""
    if not folder.is_dir():
        return None
    for path in map(folder.joinpath, _ENCODER_FILES):
        try:
            if path.name == WEIGHTS:
                safe_open(path, "numpy")
            else:
                json.loads(path.read_bytes())
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(
                f"{path}: missing or cut short; copy or export the folder again"
            ) from error
    return str(folder)
