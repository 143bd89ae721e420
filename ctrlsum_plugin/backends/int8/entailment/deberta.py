"""One layer of DeBERTa-v3 (He et al. 2021) as a graph."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.deberta import LINEARS, DebertaConfig, layer_weights
from ctrlsum_plugin.backends.int8.graph import GraphBuilder


class Layer(GraphBuilder):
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
        peaks: Mapping[str, NDArray] | None,
    ) -> None:
        """`peaks` are the largest size of each input of each linear layer. Without them, the
        graph measures them, as its last outputs."""
        super().__init__()
        self._shape, self._peaks = shape, peaks
        self._weights = layer_weights(shape, weights, number)
        self._measured: dict[str, str] = {}

    def written(self) -> bytes:
        rows = self.op("Gather", "states", "rows", axis=1)
        queries = self._dense(rows, "query")
        keys, values = self._dense("states", "key"), self._dense("states", "value")
        by_content = self._by_distance(queries, "distance_keys", "to_keys")
        by_position = self._by_distance(keys, "distance_queries", "to_rows")
        bias = self.op("Add", by_content, self.op("Transpose", by_position, perm=[0, 2, 1]))
        read = self.fused(
            "MultiHeadAttention",
            *(queries, keys, values, "", "", self.op("Unsqueeze", bias, [0])),
            num_heads=self._shape.heads,
            scale=self._shape.scale,
        )
        rows = self._normalized_sum(self._dense(read, "mix"), rows, "mix_norm")
        inner = self.fused("Gelu", self._dense(rows, "widen"))
        rows = self._normalized_sum(self._dense(inner, "narrow"), rows, "narrow_norm")
        inputs = {"states": (np.float32, 3), "rows": (np.int64, 1), "span": (np.int64, 1)}
        inputs |= dict.fromkeys(("to_keys", "to_rows"), (np.int32, 3))
        inputs |= {f"{name}.{part}": (np.float32, 2) for name in LINEARS for part in ("down", "up")}
        return self.serialized(inputs, [rows, *self._measured.values()])

    def _by_distance(self, projected: str, table: str, buckets: str) -> str:
        by_head = self.op("Reshape", projected, [-1, self._shape.heads, self._shape.head_size])
        start, end = self.op_with_outputs(2, "Split", "span", num_outputs=2)
        used = self.op("Slice", self._weights[table], start, end, [2])
        scores = self.op("MatMul", self.op("Transpose", by_head, perm=[1, 0, 2]), used)
        return self.op("GatherElements", scores, buckets, axis=2)

    def _dense(self, inputs: str, name: str) -> str:
        if self._peaks is None:
            self._measured[name] = self.op("ReduceMax", self.op("Abs", inputs), [0, 1], keepdims=0)
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        peaks = None if self._peaks is None else self._peaks[name]
        result = self.linear_by_row(inputs, weight, bias, peaks)
        low = self.op("MatMul", inputs, f"{name}.down")
        return self.op("Add", result, self.op("MatMul", low, f"{name}.up"))

    def _normalized_sum(self, left: str, right: str, name: str) -> str:
        scale, shift = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        total = self.op("Add", left, right)
        return self.op("LayerNormalization", total, scale, shift, epsilon=self._shape.epsilon)
