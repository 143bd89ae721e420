"""Model folders: weights in safetensors and settings in JSON; docs/formats.md describes them."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from ctrlsum_plugin.backends.hardware import pick_device
from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.networks.bilstm_selector import BiLstmSelector, BiLstmSelectorConfig
from ctrlsum_plugin.extraction.networks.feature_selector import (
    FeatureSelector,
    FeatureSelectorConfig,
)
from ctrlsum_plugin.generation.beam import SearchConfig
from ctrlsum_plugin.generation.codec import Codec
from ctrlsum_plugin.generation.pointer.network import MultitaskConfig, MultitaskPointerGenerator
from ctrlsum_plugin.inference.summarizer import Summarizer
from ctrlsum_plugin.inference.writer import Writer
from ctrlsum_plugin.storage.checkpoints import Checkpoint
from ctrlsum_plugin.storage.folders import manifest_faults_named, read_manifest, write_manifest

KIND = "model"
BUNDLED = Path(__file__).parents[1] / "bundled"
_WEIGHTS = "model.safetensors"
_ENCODER, _MECAB = "encoder", "mecab"
_ENCODER_FILES = (_WEIGHTS, "config.json", "tokenizer.json", "tokenizer_config.json")
_WRITER = "multitask_pointer_generator"
_ARCHITECTURES: dict[str, tuple[Any, Any]] = {
    "bilstm_selector": (BiLstmSelector, BiLstmSelectorConfig),
    "feature_selector": (FeatureSelector, FeatureSelectorConfig),
    _WRITER: (MultitaskPointerGenerator, MultitaskConfig),
}


def export(
    checkpoint: Checkpoint, folder: Path, searches: Mapping[str, SearchConfig], with_encoder: bool
) -> None:
    architecture = checkpoint.model["_name"]
    if architecture not in _ARCHITECTURES:
        raise InputError(
            f"{checkpoint.path}: --arch {architecture} cannot be exported; "
            f"only {', '.join(_ARCHITECTURES)} can"
        )
    if architecture == _WRITER:
        codec = _with_own_dictionary(Codec.from_dict(checkpoint.trained_on), folder)
        search = {name: asdict(searches[name]) for name in codec.outputs}
        data = {"search": search, "codec": codec.to_dict()}
    else:
        data = _with_own_encoder(checkpoint.trained_on, folder, with_encoder)
    config = config_from(_ARCHITECTURES[architecture][1], checkpoint.model)
    weights = {name: value.float().clone() for name, value in checkpoint.network_weights().items()}
    (folder / _WEIGHTS).write_bytes(save(weights))
    write_manifest(folder, KIND, {"architecture": architecture, "config": asdict(config), **data})


def load_model(folder: Path, encoder: str | None, cpu: bool, precision: str) -> Summarizer:
    manifest = read_manifest(folder, KIND, made_by="ctrlsum export")
    with manifest_faults_named(folder):
        architecture = manifest["architecture"]
        if architecture not in _ARCHITECTURES:
            raise InputError(f"{folder}: has the unknown --arch {architecture}; upgrade ctrlsum")
    if architecture != _WRITER:
        return _load_extractor(folder, manifest, encoder, cpu, precision)
    if encoder:
        raise InputError(f"{folder}: a multi-task model uses no --encoder; leave it out")
    return _load_writer(folder, manifest, cpu)


def _load_writer(folder: Path, manifest: Mapping[str, Any], cpu: bool) -> Summarizer:
    with manifest_faults_named(folder):
        codec = Codec.from_dict(manifest["codec"])
        searches = {name: SearchConfig(**manifest["search"][name]) for name in codec.outputs}
        network = _network(folder, manifest, codec)
    if codec.spec.mecab_dict:
        codec = replace(codec, spec=replace(codec.spec, mecab_dict=str(folder / _MECAB)))
        try:
            codec.tokenizer.tokenize("")
        except RuntimeError as error:
            raise InputError(
                f"{folder / _MECAB}: a file is missing or cut short; export the folder again"
            ) from error
    return Writer(network.to(pick_device(cpu)), codec, searches)


def _load_extractor(
    folder: Path, manifest: Mapping[str, Any], name: str | None, cpu: bool, precision: str
) -> Summarizer:
    # Only selectors need transformers, which takes seconds to import.
    from ctrlsum_plugin.backends.encoder import SentenceEncoder
    from ctrlsum_plugin.inference.extractor import Extractor

    with manifest_faults_named(folder):
        network = _network(folder, manifest, manifest["dimension"])
        identity = {key: str(manifest[key]) for key in ("encoder", "fingerprint")}
    name = name or _own_encoder(folder / _ENCODER) or identity["encoder"]
    encoder = SentenceEncoder(name, cpu=cpu, precision=precision)
    encoder.require(identity, folder)
    return Extractor(network, encoder)


def _own_encoder(folder: Path) -> str | None:
    """The encoder that was copied in, if any. Where a file is missing, transformers would fall
    back on a pickle, or on a tokenizer that knows no word."""
    if not folder.is_dir():
        return None
    for path in map(folder.joinpath, _ENCODER_FILES):
        try:
            if path.name == _WEIGHTS:
                safe_open(path, "pt")
            else:
                json.loads(path.read_bytes())
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(
                f"{path}: missing or cut short; copy or export the folder again"
            ) from error
    return str(folder)


def _network(folder: Path, manifest: Mapping[str, Any], *sizes: Any) -> Any:
    kind, config = _ARCHITECTURES[manifest["architecture"]]
    # Loading a model should not use up the caller's random numbers.
    with torch.random.fork_rng(devices=[]):
        network = kind(config_from(config, manifest["config"]), *sizes)
    try:
        network.load_state_dict(load_file(folder / _WEIGHTS))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{folder / _WEIGHTS}: missing, cut short or another model's; export the folder again"
        ) from error
    return network


def _with_own_dictionary(codec: Codec, folder: Path) -> Codec:
    if not codec.spec.mecab_dict:
        return codec
    shutil.copytree(codec.spec.mecab_dict, folder / _MECAB)
    return replace(codec, spec=replace(codec.spec, mecab_dict=_MECAB))


def _with_own_encoder(identity: dict[str, Any], folder: Path, always: bool) -> dict[str, Any]:
    """An encoder that is a local folder is copied in; one on the Hub is named, unless `always`."""
    if always or Path(identity["encoder"]).is_absolute():
        from ctrlsum_plugin.backends.encoder import SentenceEncoder

        encoder = SentenceEncoder(identity["encoder"], cpu=True, precision="fp32")
        encoder.require(identity, folder)
        encoder.save(folder / _ENCODER)
    return identity
