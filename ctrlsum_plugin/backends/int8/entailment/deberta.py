"""One layer of DeBERTa-v3 (He et al. 2021) as a graph."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.deberta import LINEARS, DebertaConfig, layer_weights
from ctrlsum_plugin.backends.int8.graph import GraphBuilder


class LayerGraph(GraphBuilder):
    """From `states` [1, T, D] to the new states [1, R, D] of the tokens `rows` [R].

    `span` [2] is the range of distance buckets in use. Counted from its start, `to_keys` [H, R, T]
    holds the bucket from each row to each token, and `to_rows` [H, T, R] is its transpose. Each
    linear layer takes an adapter as the inputs `{name}.down` and `{name}.up`.
    """

    def __init__(
        self,
        shape: DebertaConfig,
        weights: Mapping[str, NDArray],
        number: int,
        abs_max: Mapping[str, NDArray] | None,
    ) -> None:
        """`abs_max` holds the largest magnitude of each linear layer's input channels. Without it
        this is a calibration graph, which measures them as its last outputs."""
        super().__init__()
        self._shape, self._abs_max = shape, abs_max
        self._weights = layer_weights(shape, weights, number)
        self._observed: dict[str, str] = {}

    def build(self) -> bytes:
        rows = self.op("Gather", "states", "rows", axis=1)
        queries = self._dense(rows, "query")
        keys, values = self._dense("states", "key"), self._dense("states", "value")
        content_to_position = self._position_scores(queries, "distance_keys", "to_keys")
        position_to_content = self._position_scores(keys, "distance_queries", "to_rows")
        bias = self.op(
            "Add", content_to_position, self.op("Transpose", position_to_content, perm=[0, 2, 1])
        )
        context = self.fused(
            "MultiHeadAttention",
            *(queries, keys, values, "", "", self.op("Unsqueeze", bias, [0])),
            num_heads=self._shape.heads,
            scale=self._shape.scale,
        )
        rows = self._add_and_norm(self._dense(context, "mix"), rows, "mix_norm")
        inner = self.fused("Gelu", self._dense(rows, "widen"))
        rows = self._add_and_norm(self._dense(inner, "narrow"), rows, "narrow_norm")
        inputs = {"states": (np.float32, 3), "rows": (np.int64, 1), "span": (np.int64, 1)}
        inputs |= dict.fromkeys(("to_keys", "to_rows"), (np.int32, 3))
        inputs |= {f"{name}.{part}": (np.float32, 2) for name in LINEARS for part in ("down", "up")}
        return self.serialized(inputs, [rows, *self._observed.values()])

    def _position_scores(self, projected: str, table: str, buckets: str) -> str:
        by_head = self.op("Reshape", projected, [-1, self._shape.heads, self._shape.head_size])
        start, end = self.op_with_outputs(2, "Split", "span", num_outputs=2)
        used = self.op("Slice", self._weights[table], start, end, [2])
        scores = self.op("MatMul", self.op("Transpose", by_head, perm=[1, 0, 2]), used)
        return self.op("GatherElements", scores, buckets, axis=2)

    def _dense(self, inputs: str, name: str) -> str:
        if self._abs_max is None:
            self._observed[name] = self.op("ReduceMax", self.op("Abs", inputs), [0, 1], keepdims=0)
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        abs_max = None if self._abs_max is None else self._abs_max[name]
        result = self.linear_by_row(inputs, weight, bias, abs_max)
        low = self.op("MatMul", inputs, f"{name}.down")
        return self.op("Add", result, self.op("MatMul", low, f"{name}.up"))

    def _add_and_norm(self, left: str, right: str, name: str) -> str:
        scale, shift = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        total = self.op("Add", left, right)
        return self.op("LayerNormalization", total, scale, shift, epsilon=self._shape.epsilon)
