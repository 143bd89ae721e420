"""The configuration and weights of a DeBERTa-v3 NLI model (He et al. 2021), for both engines."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.int8.weights import Weights

NLI_LABELS = ("entailment", "neutral", "contradiction")
LINEARS = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "mix": "attention.output.dense",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
}
"""A layer's linear modules: the names in stored adapters, and the names in transformers."""
_NORMS = {"mix_norm": "attention.output.LayerNorm", "narrow_norm": "output.LayerNorm"}
_VERSION_3 = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "share_att_key": True,
    "type_vocab_size": 0,
}


class DebertaConfig(NamedTuple):
    depth: int
    width: int
    inner_width: int
    heads: int
    buckets: int
    """The number of relative-position buckets in each direction."""
    positions: int
    epsilon: float
    verdict_rows: list[int]
    """The classifier's row for each of `NLI_LABELS`."""

    @property
    def head_size(self) -> int:
        return self.width // self.heads

    @property
    def scale(self) -> float:
        """Disentangled attention sums three products, hence the factor of 3."""
        return float((3 * self.head_size) ** -0.5)

    def sizes(self, linear: str) -> tuple[int, int]:
        """The input and output sizes of one of `LINEARS`."""
        wide = {"widen": (self.width, self.inner_width), "narrow": (self.inner_width, self.width)}
        return wide.get(linear, (self.width, self.width))


def open_deberta(source: Path) -> tuple[DebertaConfig, Weights]:
    config = json.loads((source / "config.json").read_bytes())
    labels = {label.lower(): int(row) for row, label in config.get("id2label", {}).items()}
    if any(config.get(key) != value for key, value in _VERSION_3.items()):
        raise UnsupportedModel("it is no DeBERTa-v3")
    if labels.keys() != set(NLI_LABELS):
        raise UnsupportedModel(f"its labels are not {', '.join(NLI_LABELS)}")
    keys = ["num_hidden_layers", "hidden_size", "intermediate_size", "num_attention_heads"]
    keys += ["position_buckets", "max_position_embeddings", "layer_norm_eps"]
    shape = DebertaConfig._make(
        [*(config[key] for key in keys), [labels[name] for name in NLI_LABELS]]
    )
    return shape, Weights(source, "deberta.")


def layer_weights(
    shape: DebertaConfig, weights: Mapping[str, NDArray], number: int
) -> dict[str, NDArray]:
    """One layer's weights. Relative positions are projected and scaled here, to [H, d, 2 *
    buckets]."""
    own = {
        f"{ours}.{part}": weights[f"encoder.layer.{number}.{theirs}.{part}"]
        for ours, theirs in (LINEARS | _NORMS).items()
        for part in ("weight", "bias")
    }
    distances = layer_norm(
        weights["encoder.rel_embeddings.weight"],
        weights["encoder.LayerNorm.weight"],
        weights["encoder.LayerNorm.bias"],
        shape.epsilon,
    )
    for table, linear in (("distance_keys", "key"), ("distance_queries", "query")):
        projected = shape.scale * (distances @ own[f"{linear}.weight"].T + own[f"{linear}.bias"])
        own[table] = np.ascontiguousarray(projected.T.reshape(shape.heads, shape.head_size, -1))
    return own


def classifier_weights(shape: DebertaConfig, weights: Mapping[str, NDArray]) -> dict[str, NDArray]:
    """The NLI head: two linear layers with a GELU between them, on the first token's state."""
    parts = ("weight", "bias")
    return {f"pooler.{part}": weights[f"pooler.dense.{part}"] for part in parts} | {
        f"verdicts.{part}": weights[f"classifier.{part}"][shape.verdict_rows] for part in parts
    }


def distance_buckets(shape: DebertaConfig, length: int) -> NDArray[np.int64]:
    """The relative-position bucket [T, T] from each query to each key: exact, then logarithmic."""
    offsets, exact = np.arange(1 - length, length), shape.buckets // 2
    growth = np.log(np.abs(offsets).clip(min=exact) / exact) / np.log((shape.positions - 1) / exact)
    far = np.sign(offsets) * (np.ceil(growth * (exact - 1)).astype(int) + exact)
    table = np.where(np.abs(offsets) <= exact, offsets, far) + shape.buckets
    places = np.arange(length)
    return table.clip(0, 2 * shape.buckets - 1)[places[:, None] - places + length - 1]


def layer_norm(rows: NDArray, scale: NDArray, shift: NDArray, epsilon: float) -> NDArray:
    centred = rows - rows.mean(-1, keepdims=True)
    return centred / np.sqrt(np.mean(centred**2, -1, keepdims=True) + epsilon) * scale + shift
