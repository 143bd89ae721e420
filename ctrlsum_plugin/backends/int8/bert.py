"""BERT, and the models that differ from it only in their positions, as a graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.int8.graph import GraphBuilder

_FAMILY = ("bert", "roberta", "xlm-roberta", "camembert")


def check_supported(config: Any) -> None:
    if config.model_type not in _FAMILY:
        raise UnsupportedModel(f"it is of type {config.model_type}, not {', '.join(_FAMILY)}")
    if config.hidden_act != "gelu":
        raise UnsupportedModel(f"its activation is {config.hidden_act}, not gelu")


def bert_graph(config: Any, weights: Mapping[str, NDArray], peaks: Mapping[str, NDArray]) -> bytes:
    """From `ids` [1, T] to the sum [D] of the last layer's states, and those states [1, T, D].

    `weights` and `peaks` (see `GraphBuilder.linear`) go by transformers' names.
    """
    bert = Bert(config, weights, peaks)
    states = bert.embeddings("ids")
    for layer in range(config.num_hidden_layers):
        states = bert.layer(states, f"encoder.layer.{layer}")
    total = bert.op("ReduceSum", states, [0, 1], keepdims=0)
    return bert.serialized({"ids": (np.int64, 2)}, [total, states])


class Bert(GraphBuilder):
    def __init__(
        self, config: Any, weights: Mapping[str, NDArray], peaks: Mapping[str, NDArray] | None
    ) -> None:
        """Without `peaks` the graph stays in float32, and `measured` names the values that
        hold them."""
        super().__init__()
        self._config, self._weights, self._peaks = config, weights, peaks
        self.measured: dict[str, str] = {}

    def embeddings(self, ids: str, segments: str = "") -> str:
        """`segments` [1, T] says which text of a pair each token is of."""
        words, positions, types = (
            self._weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        first = 0 if self._config.model_type == "bert" else self._config.pad_token_id + 1
        rows = self.op(
            "Cast", self.op("Gather", words.astype(np.float16), ids), to=TensorProto.FLOAT
        )
        places = self.op("Slice", positions[first:] + types[0], [0], self.op("Shape", ids, start=1))
        if segments:
            places = self.op("Add", places, self.op("Gather", types - types[0], segments))
        return self._normalized_sum(rows, places, "embeddings")

    def first_state(self, ids: str, segments: str) -> str:
        """[1, 1, D]: all that a classifier reads, so the last layer works out no other."""
        states, count = self.embeddings(ids, segments), self._config.num_hidden_layers
        for layer in range(count):
            states = self.layer(states, f"encoder.layer.{layer}", only_first=layer == count - 1)
        return states

    def layer(self, states: str, name: str, only_first: bool = False) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        projected = self.op_with_outputs(
            3, "Split", self._dense(states, *parts), axis=2, num_outputs=3
        )
        if only_first:
            states, projected[0] = (
                self.op("Gather", x, [0], axis=1) for x in (states, projected[0])
            )
        read = self.fused(
            "MultiHeadAttention", *projected, num_heads=self._config.num_attention_heads
        )
        update = self._dense(read, f"{name}.attention.output.dense")
        states = self._normalized_sum(update, states, f"{name}.attention.output")
        inner = self.fused("Gelu", self._dense(states, f"{name}.intermediate.dense"))
        update = self._dense(inner, f"{name}.output.dense")
        return self._normalized_sum(update, states, f"{name}.output")

    def float_linear(self, inputs: str, weight: NDArray, bias: NDArray) -> str:
        return self.op("Add", self.op("MatMul", inputs, weight.T), bias)

    def _dense(self, inputs: str, *names: str) -> str:
        """Linear layers of one input, side by side."""
        weight, bias = (
            np.concatenate([self._weights[f"{name}.{part}"] for name in names])
            for part in ("weight", "bias")
        )
        return self._linear(inputs, weight, bias, names[0])

    def _linear(self, inputs: str, weight: NDArray, bias: NDArray, name: str) -> str:
        if self._peaks is None:
            self.measured[name] = self.op("ReduceMax", self.op("Abs", inputs), [0, 1], keepdims=0)
            return self.float_linear(inputs, weight, bias)
        # What attention reads is an average, which has no outliers worth a multiplication.
        is_even = name.endswith("attention.output.dense")
        return self.linear(inputs, weight, bias, None if is_even else self._peaks[name])

    def _normalized_sum(self, left: str, right: str, name: str) -> str:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total, epsilon = self.op("Add", left, right), self._config.layer_norm_eps
        return self.op("LayerNormalization", total, scale, shift, epsilon=epsilon)
