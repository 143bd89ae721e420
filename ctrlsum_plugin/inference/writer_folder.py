"""A multi-task model's folder, with its words and its search settings."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ctrlsum_plugin.backends.hardware import pick_device
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.pointer.codec import WordCodec
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.generation.store.codecs import load_codec
from ctrlsum_plugin.inference.architectures import torch_network
from ctrlsum_plugin.inference.writer import Writer
from ctrlsum_plugin.storage.folders import manifest_faults_named

_MECAB = "mecab"


def load_writer(folder: Path, manifest: Mapping[str, Any], cpu: bool) -> Writer:
    with manifest_faults_named(folder):
        codec = load_codec(manifest["codec"])
        searches = {name: SearchConfig(**manifest["search"][name]) for name in codec.outputs}
        network = torch_network(folder, manifest, codec)
    if isinstance(codec, WordCodec) and codec.spec.mecab_dict:
        codec = replace(codec, spec=replace(codec.spec, mecab_dict=str(folder / _MECAB)))
        try:
            codec.tokenizer.tokenize("")
        except RuntimeError as error:
            raise InputError(
                f"{folder / _MECAB}: a file is missing or cut short; export the folder again"
            ) from error
    return Writer(network.to(pick_device(cpu)).eval(), codec, searches)


def export_codec(
    trained_on: dict[str, Any], folder: Path, searches: Mapping[str, SearchConfig]
) -> dict[str, Any]:
    """The manifest's fields. A MeCab dictionary of the user's is copied in."""
    codec = load_codec(trained_on)
    if isinstance(codec, WordCodec) and codec.spec.mecab_dict:
        shutil.copytree(codec.spec.mecab_dict, folder / _MECAB)
        codec = replace(codec, spec=replace(codec.spec, mecab_dict=_MECAB))
    search = {name: asdict(searches[name]) for name in codec.outputs}
    return {"search": search, "codec": codec.to_dict()}
