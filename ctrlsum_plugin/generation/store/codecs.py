"""The codec that a prepared folder, a checkpoint or a model folder describes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ctrlsum_plugin.generation.codec import Codec
from ctrlsum_plugin.generation.pointer.codec import WordCodec
from ctrlsum_plugin.generation.pretrained.codec import BackboneCodec


def load_codec(stored: Mapping[str, Any]) -> Codec:
    return (BackboneCodec if "backbone" in stored else WordCodec).from_dict(stored)


def model_codec(stored: Mapping[str, Any], folder: Path) -> Codec:
    """A model folder's, which names its MeCab dictionary by a path inside the folder."""
    codec = load_codec(stored)
    if isinstance(codec, WordCodec) and codec.spec.mecab_dict:
        place = str((folder / codec.spec.mecab_dict).resolve())
        return replace(codec, spec=replace(codec.spec, mecab_dict=place))
    return codec
