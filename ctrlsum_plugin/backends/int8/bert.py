"""The ONNX graph of BERT, and of the RoBERTa family, which differs only in its positions."""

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


def bert_graph(
    config: Any, weights: Mapping[str, NDArray], abs_max: Mapping[str, NDArray]
) -> bytes:
    """A graph from `ids` [1, T] to the last layer's states [1, T, D] and their sum [D].

    `weights` and `abs_max` (see `GraphBuilder.linear`) are keyed by transformers' names.
    """
    bert = BertGraph(config, weights, abs_max)
    states = bert.embeddings("ids")
    for layer in range(config.num_hidden_layers):
        states = bert.layer(states, f"encoder.layer.{layer}")
    total = bert.op("ReduceSum", states, [0, 1], keepdims=0)
    return bert.serialized({"ids": (np.int64, 2)}, [total, states])


class BertGraph(GraphBuilder):
    def __init__(
        self, config: Any, weights: Mapping[str, NDArray], abs_max: Mapping[str, NDArray] | None
    ) -> None:
        """Without `abs_max` this is a calibration graph: it stays in float32, and `observed` names
        the outputs that hold each linear layer's `abs_max`."""
        super().__init__()
        self._config, self._weights, self._abs_max = config, weights, abs_max
        self.observed: dict[str, str] = {}

    def embeddings(self, ids: str, segments: str = "") -> str:
        """`segments` [1, T] holds the token type ids of a pair of texts."""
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
        return self._add_and_norm(rows, places, "embeddings")

    def cls_state(self, ids: str, segments: str) -> str:
        """The state of [CLS], [1, 1, D]. The last layer computes no other token's."""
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
        context = self.fused(
            "MultiHeadAttention", *projected, num_heads=self._config.num_attention_heads
        )
        update = self._dense(context, f"{name}.attention.output.dense")
        states = self._add_and_norm(update, states, f"{name}.attention.output")
        inner = self.fused("Gelu", self._dense(states, f"{name}.intermediate.dense"))
        update = self._dense(inner, f"{name}.output.dense")
        return self._add_and_norm(update, states, f"{name}.output")

    def float_linear(self, inputs: str, weight: NDArray, bias: NDArray) -> str:
        return self.op("Add", self.op("MatMul", inputs, weight.T), bias)

    def _dense(self, inputs: str, *names: str) -> str:
        """Apply several linear layers to one input, as one matrix product."""
        weight, bias = (
            np.concatenate([self._weights[f"{name}.{part}"] for name in names])
            for part in ("weight", "bias")
        )
        return self._linear(inputs, weight, bias, names[0])

    def _linear(self, inputs: str, weight: NDArray, bias: NDArray, name: str) -> str:
        if self._abs_max is None:
            self.observed[name] = self.op("ReduceMax", self.op("Abs", inputs), [0, 1], keepdims=0)
            return self.float_linear(inputs, weight, bias)
        # Attention's output is an average, which has too few outliers to be worth smoothing.
        skips_smoothing = name.endswith("attention.output.dense")
        return self.linear(inputs, weight, bias, None if skips_smoothing else self._abs_max[name])

    def _add_and_norm(self, left: str, right: str, name: str) -> str:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total, epsilon = self.op("Add", left, right), self._config.layer_norm_eps
        return self.op("LayerNormalization", total, scale, shift, epsilon=epsilon)
