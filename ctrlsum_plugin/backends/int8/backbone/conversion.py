"""From a Hugging Face folder to the files that `Int8Backbone` runs, a weight at a time."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from tokenizers import Tokenizer

from ctrlsum_plugin.backends.int8.backbone.families import FAMILIES
from ctrlsum_plugin.backends.int8.backbone.runtime import (
    DECODER,
    ENCODER,
    FACTS,
    WORDS,
    Decoder,
    Int8Backbone,
    Sources,
)
from ctrlsum_plugin.backends.int8.backbone.transformer import Transformer
from ctrlsum_plugin.backends.int8.encoder import Unsupported
from ctrlsum_plugin.backends.int8.weights import Weights
from ctrlsum_plugin.core.errors import InputError, one_line

# Outliers sit in the same few units whatever the text, so a little text finds them.
_CALIBRATION = (
    "The council voted on Tuesday, after a long debate, to close the old bridge. "
    '"We don\'t know why," said Maria Okafor, 47; repairs cost $4.5 million (12%) in 2019.',
    "Rovers beat United 3-1 in London. Their captain, who scored twice, will miss the final "
    "next month because of an injury. Fans have asked: is he leaving the club?",
    "We propose a simple method for measuring sleep in older patients. Results are shown in "
    "table 3 - it is faster than earlier work, but it has not been tested on children.",
)
_CALIBRATION_TOKENS = 48


def convert(name: str, folder: Path, next_step: Callable[[], object]) -> None:
    """Fill `folder`, calling `next_step` after each of three steps."""
    source = Path(name)
    try:
        config = json.loads((source / "config.json").read_bytes())
        if (kind := config.get("model_type")) not in FAMILIES:
            raise Unsupported(f"it is of type {kind}, not {' or '.join(FAMILIES)}")
        weights = Weights(source, "model.")
    except (OSError, ValueError, SafetensorError) as error:
        if not any(source.glob("*.safetensors")):
            raise Unsupported("its weights are not in safetensors") from error
        raise InputError(
            f"{source}: is damaged ({one_line(error)}); delete it, and copy or download it again"
        ) from error
    family = partial(FAMILIES[kind], config, weights)
    try:
        rough = _write(family, folder, None)
        next_step()
        peaks = _peaks(source, folder, *rough)
        next_step()
        _write(family, folder, peaks)
    except KeyError as error:
        raise Unsupported(f"it lacks {error}") from error
    next_step()


def _write(
    family: Callable[..., Transformer], folder: Path, peaks: Mapping[str, NDArray] | None
) -> tuple[Transformer, Transformer]:
    encoder, decoder = (family(folder / name, peaks) for name in (ENCODER, DECODER))
    np.save(folder / WORDS, encoder.words().astype(np.float16))
    encoder.write_encoder()
    decoder.write_decoder()
    positions = decoder.config.get("max_position_embeddings")
    facts = {"adaptable": decoder.adaptable, "positions": positions}
    (folder / FACTS).write_text(json.dumps(facts), encoding="utf-8")
    return encoder, decoder


def _peaks(
    source: Path, folder: Path, encoder: Transformer, decoder: Transformer
) -> dict[str, NDArray]:
    """What the rough graphs in `folder` measure as they read a text and are made to repeat it."""
    backbone, peaks = Int8Backbone(folder), dict[str, NDArray]()
    backbone.encoder = _Watched(backbone.encoder, [*encoder.measured], peaks)
    backbone.decoder = _Watched(backbone.decoder, [*decoder.measured], peaks)
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(min(_CALIBRATION_TOKENS, backbone.positions or _CALIBRATION_TOKENS))
    texts = [tokenizer.encode(text).ids for text in _CALIBRATION]
    writing = Decoder(backbone, Sources(backbone, texts), backbone.adapters({}), beams=1)
    start = decoder.config.get("decoder_start_token_id") or 0
    for ids in zip(*([start, *text[:-1]] for text in texts), strict=False):
        column = np.array(ids)[:, None]
        writing.step(np.arange(len(texts)), np.zeros_like(column), backbone.embedded(column))
    return peaks


class _Watched(NamedTuple):
    """A session whose last outputs are the peaks of the layers `names`."""

    session: Any
    names: list[str]
    peaks: dict[str, NDArray]

    def run(self, *arguments: Any) -> Any:
        outputs = self.session.run(*arguments)
        for name in reversed(self.names):
            self.peaks[name] = np.maximum(outputs.pop(), self.peaks.get(name, 0))
        return outputs
