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

from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.int8.backbone import runtime
from ctrlsum_plugin.backends.int8.backbone.decoder import CrossAttentionCache, Decoder
from ctrlsum_plugin.backends.int8.backbone.families import FAMILIES
from ctrlsum_plugin.backends.int8.backbone.transformer import HEAD, Transformer
from ctrlsum_plugin.backends.int8.weights import Weights
from ctrlsum_plugin.core.errors import InputError, one_line

# Outliers occur in the same few channels whatever the text, so a little text finds them.
_CALIBRATION_TEXTS = (
    "The council voted on Tuesday, after a long debate, to close the old bridge. "
    '"We don\'t know why," said Maria Okafor, 47; repairs cost $4.5 million (12%) in 2019.',
    "Rovers beat United 3-1 in London. Their captain, who scored twice, will miss the final "
    "next month because of an injury. Fans have asked: is he leaving the club?",
    "We propose a simple method for measuring sleep in older patients. Results are shown in "
    "table 3 - it is faster than earlier work, but it has not been tested on children.",
)
_CALIBRATION_TOKENS = 48
_COMMON_TOKENS = 8192


def convert(name: str, folder: Path, next_step: Callable[[], object]) -> None:
    """Fill `folder`, calling `next_step` after each of three steps."""
    source = Path(name)
    try:
        config = json.loads((source / "config.json").read_bytes())
        if (kind := config.get("model_type")) not in FAMILIES:
            raise UnsupportedModel(f"it is of type {kind}, not {' or '.join(FAMILIES)}")
        weights = Weights(source, "model.")
    except (OSError, ValueError, SafetensorError) as error:
        if not any(source.glob("*.safetensors")):
            raise UnsupportedModel("its weights are not in safetensors") from error
        raise InputError(
            f"{source}: is damaged ({one_line(error)}); delete it, and copy or download it again"
        ) from error
    family = partial(FAMILIES[kind], config, weights)
    try:
        calibration_graphs = _write(family, folder, None)
        next_step()
        abs_max = _abs_max(source, folder, calibration_graphs)
        next_step()
        _write(family, folder, abs_max)
    except KeyError as error:
        raise UnsupportedModel(f"it lacks {error}") from error
    next_step()


def _write(
    family: Callable[..., Transformer], folder: Path, abs_max: Mapping[str, NDArray] | None
) -> dict[str, Transformer]:
    """Write the graphs. Without `abs_max`, write those that calibration needs to measure it."""
    names = runtime.ENCODER, runtime.MEMORY, runtime.DECODER
    encoder, memory, decoder = graphs = [family(folder / name, abs_max) for name in names]
    encoder.write_encoder()
    memory.write_cross_attention()
    decoder.write_decoder()
    weight, bias = decoder.lm_head()
    common = min(len(weight), _COMMON_TOKENS)
    if abs_max is None:
        np.save(folder / runtime.WORDS, encoder.token_embeddings().astype(np.float16))
        rare = np.zeros((len(weight) - common, weight.shape[1] + 1), np.float16)
        rare[:, :-1], rare[:, -1] = weight[common:], 0 if bias is None else bias[common:]
        np.save(folder / runtime.RARE_WORDS, rare)
    else:
        family(folder / runtime.COMMON, abs_max).write_head(slice(common))
        if common < len(weight):
            family(folder / runtime.RARE, abs_max).write_head(slice(common, None))
    positions = decoder.config.get("max_position_embeddings")
    metadata = {"adaptable": decoder.adaptable, "positions": positions, "common": common}
    (folder / runtime.METADATA).write_text(json.dumps(metadata), encoding="utf-8")
    return dict(zip(names, graphs, strict=True))


def _abs_max(source: Path, folder: Path, graphs: Mapping[str, Transformer]) -> dict[str, NDArray]:
    """Run the calibration graphs in `folder`, with each text as both source and forced target."""
    backbone, abs_max = runtime.Int8Backbone(folder), dict[str, NDArray]()
    for name, graph in graphs.items():
        backbone.sessions[name] = _ObservedSession(backbone.session(name), graph.observed, abs_max)
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(min(_CALIBRATION_TOKENS, backbone.positions or _CALIBRATION_TOKENS))
    texts = [tokenizer.encode(text).ids for text in _CALIBRATION_TEXTS]
    sources = CrossAttentionCache(backbone, list(map(backbone.encode, texts)))
    start = graphs[runtime.DECODER].config.get("decoder_start_token_id") or 0
    paths = [[(start, *text[:end]) for end in range(len(text))] for text in texts]
    embedded = backbone.embedded(np.array([path[-1] for own in paths for path in own]))
    states = Decoder(backbone, sources, backbone.adapters({})).step(
        dict(enumerate(paths)), embedded
    )
    return abs_max | {HEAD: np.abs(states).max(axis=0)}


class _ObservedSession(NamedTuple):
    """Wraps a session whose last outputs are the `abs_max` of the layers `names`, and records
    them."""

    session: Any
    names: Mapping[str, str]
    abs_max: dict[str, NDArray]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.session, name)

    def run(self, *arguments: Any) -> Any:
        return self._record(self.session.run(*arguments))

    def run_with_iobinding(self, binding: Any) -> None:
        for output in self.names.values():
            binding.bind_output(output)
        self.session.run_with_iobinding(binding)
        self._record(binding.copy_outputs_to_cpu())

    def _record(self, outputs: list[NDArray]) -> list[NDArray]:
        for name in reversed([*self.names]):
            self.abs_max[name] = np.maximum(outputs.pop(), self.abs_max.get(name, 0))
        return outputs
