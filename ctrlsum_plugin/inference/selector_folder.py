"""A selector's model folder, and the encoder that goes with it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.backends.engines import open_encoder, precision_for
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.control.sub_aspects import rules_of
from ctrlsum_plugin.extraction.preparation.annotation import annotate
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.scoring import log_probabilities
from ctrlsum_plugin.inference.architectures import (
    WEIGHTS,
    is_selector,
    torch_network,
    twin_of,
    wrong_weights,
)
from ctrlsum_plugin.inference.extractor import Extractor
from ctrlsum_plugin.inference.summarizer import Summarizer
from ctrlsum_plugin.storage.folders import manifest_faults_named

_ENCODER = "encoder"
_ENCODER_FILES = (WEIGHTS, "config.json", "tokenizer.json", "tokenizer_config.json")


def load_selector(
    folder: Path,
    manifest: Mapping[str, Any],
    name: str | None,
    cpu: bool,
    precision: str,
    batch_size: int | None = None,
) -> Summarizer:
    """Unless torch runs the encoder from the start, the network is its twin."""
    with manifest_faults_named(folder):
        dimension, added = int(manifest["dimension"]), list(manifest.get("sub_aspects", ()))
    # Refuse a model whose plugin is missing before its encoder is opened.
    rules_of(added)
    opened = encoder_opener(folder, manifest, name, cpu, precision, batch_size)
    # This network may never need its encoder. One that the caller names is checked at once.
    if manifest["architecture"] == "term_selector" and not name and precision in ("auto", "int8"):
        with manifest_faults_named(folder):
            return Extractor(load_twin(folder, manifest, dimension), opened)
    encoder = opened()
    with manifest_faults_named(folder):
        if encoder.precision == "int8" and twin_of(manifest):
            return Extractor(load_twin(folder, manifest, dimension), lambda: encoder)
        # Only the architectures that take added sub-aspects have the argument.
        network = torch_network(folder, manifest, dimension, *([added] if added else []))
    if "plugin" in manifest:
        from ctrlsum_plugin.extraction.networks.scoring import PlainSelector

        network = PlainSelector(network, added)
    return Extractor(network.to(encoder.device).eval(), lambda: encoder)


def encoder_opener(
    folder: Path,
    manifest: Mapping[str, Any],
    name: str | None,
    cpu: bool,
    precision: str,
    batch_size: int | None,
) -> Callable[[], SentenceEncoder]:
    """Opens a model's encoder, or its copy `name`, set as it was in training."""
    if not is_selector(manifest):
        raise InputError(f"{folder}: a multi-task model has no sentence encoder; name a selector")
    with manifest_faults_named(folder):
        identity = {key: str(manifest[key]) for key in ("encoder", "fingerprint")}
    source = name or _own_encoder(folder / _ENCODER) or identity["encoder"]

    def opened() -> SentenceEncoder:
        chosen = precision_for(manifest, precision, cpu)
        encoder = open_encoder(source, cpu=cpu, precision=chosen, batch_size=batch_size)
        encoder.require(manifest, folder)
        return encoder

    return opened


def load_twin(folder: Path, manifest: Mapping[str, Any], dimension: int) -> Any:
    kind = resolve_name(f"ctrlsum_plugin.{twin_of(manifest)}")
    added = manifest.get("sub_aspects", ())
    config = {**manifest["config"], "added_aspects": added}
    try:
        twin = kind(config, load_file(folder / WEIGHTS))
        # A trial finds a weight that is missing or of another shape.
        trial = annotate(["A trial."], np.ones((1, dimension), np.float16))
        members = dict.fromkeys(added, np.ones(1, bool))
        log_probabilities(twin, [replace(trial, sentences=["A trial."], added=members)], Request())
    except (OSError, LookupError, ValueError, SafetensorError) as error:
        raise wrong_weights(folder) from error
    return twin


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
