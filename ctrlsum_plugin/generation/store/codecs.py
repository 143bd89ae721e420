"""The codec that a prepared folder, a checkpoint or a model folder describes."""

from collections.abc import Mapping
from typing import Any

from ctrlsum_plugin.generation.codec import Codec
from ctrlsum_plugin.generation.pointer.codec import WordCodec
from ctrlsum_plugin.generation.pretrained.codec import BackboneCodec


def load_codec(stored: Mapping[str, Any]) -> Codec:
    return (BackboneCodec if "backbone" in stored else WordCodec).from_dict(stored)
