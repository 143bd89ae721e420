"""An encoder and one step of a decoder as graphs. `families.py` adds what BART and T5 differ in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.int8.graph import Graph

ENCODER, DECODER = "encoder", "decoder"
SELF, CROSS, FEED = "self", "cross", "feed"


class Transformer(Graph, ABC):
    """Writes one graph, from a `config.json` and from weights that go by transformers' names."""

    heads: int
    head_size: int
    depths: dict[str, int]
    scale: float
    """Of the attention's scores."""

    def __init__(
        self,
        config: Mapping[str, Any],
        weights: Mapping[str, NDArray],
        path: Path,
        peaks: Mapping[str, NDArray] | None,
    ) -> None:
        """`peaks` are the largest size of each input of each linear layer. Without them, the
        graph measures them, as its last outputs."""
        super().__init__(path)
        self.config, self.weights, self._peaks = config, weights, peaks
        self.measured: dict[str, str] = {}
        self.configure()
        self.adaptable: list[dict[str, tuple[int, ...]]] = []
        """The linear layers, with their shapes, behind the inputs `down{i}` and `up{i}`."""

    @abstractmethod
    def configure(self) -> None:
        """Set the sizes above."""

    @abstractmethod
    def words(self) -> NDArray:
        """[V, D]: the embeddings, as the first layer takes them."""

    @abstractmethod
    def begin(self, stack: str, embedded: str, positions: str) -> str: ...

    @abstractmethod
    def residual(
        self, stack: str, layer: int, part: str, states: str, block: Callable[[str], str]
    ) -> str:
        """`block`, with its shortcut and its normalization."""

    @abstractmethod
    def end(self, stack: str, states: str) -> str: ...

    @abstractmethod
    def projections(self, stack: str, layer: int, part: str) -> list[str]:
        """The names of an attention's layers for queries, keys, values and output."""

    @abstractmethod
    def feed_forward(self, stack: str, layer: int, inputs: str) -> str: ...

    @abstractmethod
    def head(self) -> tuple[NDArray, NDArray | None]:
        """The weight and the bias that give the logits."""

    def distance_bias(self, stack: str) -> NDArray | None:
        """[H, 2R + 1]: added to the score of a key from R before its query to R after it."""
        return None

    def write_encoder(self) -> None:
        """From `embedded` [1, S, D] to the states [1, S, D], then, for each layer of the decoder,
        its keys and values: their levels [S, 2, H, d], and their scales and means [1, 2, H, d].

        Each step reads them all from memory, which in float32 takes half of its time.
        """
        length = self.op("Squeeze", self.op("Shape", "embedded", start=1, end=2))
        positions = self.op("Range", 0, length, 1)
        bias = ""
        if (table := self.distance_bias(ENCODER)) is not None:
            reach = table.shape[1] // 2
            offsets = self.op("Sub", positions, self.op("Unsqueeze", positions, [1]))
            columns = self.op("Clip", self.op("Add", offsets, reach), 0, 2 * reach)
            bias = self.op("Gather", table[None], columns, axis=2)
        states = self.begin(ENCODER, "embedded", positions)
        for layer in range(self.depths[ENCODER]):
            for part, block in (
                (SELF, partial(self._attend_within, layer, bias)),
                (FEED, partial(self.feed_forward, ENCODER, layer)),
            ):
                states = self.residual(ENCODER, layer, part, states, block)
        outputs = [states := self.end(ENCODER, states)]
        for layer in range(self.depths[DECODER]):
            both = self.dense(ENCODER, states, *self.projections(DECODER, layer, CROSS)[1:3])
            both = self.op("Squeeze", both, [0])
            means = self.op("ReduceMean", both, [0])
            for kept in (*self.as_weights(self.op("Sub", both, means)), means):
                outputs.append(self.op("Reshape", kept, [-1, 2, self.heads, self.head_size]))
        self.save({"embedded": (np.float32, 3)}, [*outputs, *self.measured.values()])

    def write_decoder(self) -> None:
        """From `embedded` [B, K, D] to the probabilities [B, K, V], then each layer's new keys
        and new values [B, H, K, d].

        A document's beams all read one source and one history: keys [B, H, d, S or C] and values
        [B, H, S or C, d]. The source's scales and means are [B, H, 1, d], and its `padding` is
        [B, 1, 1, S]. `ages` [B, K, K + C] are how many steps ago a beam wrote each new or older
        entry, and -1 where that is another beam's.
        """
        table = self.distance_bias(DECODER)
        by_age = np.zeros((1, 1)) if table is None else table[:, table.shape[1] // 2 :: -1]
        columns = self.op("Min", "ages", by_age.shape[1] - 1)
        by_age = np.pad(by_age, ((0, 0), (0, 1)), constant_values=-np.inf).astype(np.float32)
        bias = self.op("Transpose", self.op("Gather", by_age, columns, axis=1), perm=[1, 0, 2, 3])
        beams = self.op("Shape", "ages", start=1, end=2)
        split = self.op("Concat", beams, self.op("Shape", "own_keys0", start=3), axis=0)

        inputs = {"embedded": (np.float32, 3), "position": (np.int64, 1)}
        inputs |= {"ages": (np.int64, 3), "padding": (np.float32, 4)}
        written: list[str] = []
        states = self.begin(DECODER, "embedded", "position")
        for layer in range(self.depths[DECODER]):
            for part, block in (
                (SELF, partial(self._attend_to_history, layer, bias, split, written)),
                (CROSS, partial(self._attend_to_source, layer)),
                (FEED, partial(self.feed_forward, DECODER, layer)),
            ):
                states = self.residual(DECODER, layer, part, states, block)
            inputs |= {f"{name}{layer}": (np.int8, 4) for name in ("source_keys", "source_values")}
            for name in ("key_scales", "value_scales", "value_means", "own_keys", "own_values"):
                inputs[f"{name}{layer}"] = (np.float32, 4)
        for i in range(len(self.adaptable)):
            inputs |= {f"down{i}": (np.float32, 2), f"up{i}": (np.float32, 2)}
        logits = self._linear("head", self.end(DECODER, states), *self.head())
        self.save(inputs, [self.op("Softmax", logits), *written, *self.measured.values()])

    def dense(self, stack: str, inputs: str, *names: str) -> str:
        """Linear layers of one input, side by side. A decoder's take an adapter as an input."""
        weights = [self.weights[f"{name}.weight"] for name in names]
        biases = [self.weights[key] for name in names if (key := f"{name}.bias") in self.weights]
        result = self._linear(
            names[0], inputs, np.concatenate(weights), np.concatenate(biases) if biases else None
        )
        if stack == ENCODER:
            return result
        i = len(self.adaptable)
        self.adaptable.append({name: w.shape for name, w in zip(names, weights, strict=True)})
        # With an alpha of 1, a lone row would go to a kernel that rounds differently.
        low = self.fused("FusedMatMul", inputs, f"down{i}", alpha=0.5)
        return self.op("Add", result, self.fused("FusedMatMul", low, f"up{i}", alpha=2.0))

    def _linear(self, name: str, inputs: str, weight: NDArray, bias: NDArray | None) -> str:
        if self._peaks is not None:
            return self.linear_by_row(inputs, weight, bias, self._peaks[name])
        self.measured[name] = self.op("ReduceMax", self.op("Abs", inputs), [0, 1], keepdims=0)
        return self.linear_by_row(inputs, weight, bias)

    def _attend_within(self, layer: int, bias: str, inputs: str) -> str:
        *names, output = self.projections(ENCODER, layer, SELF)
        projected = self.dense(ENCODER, inputs, *names)
        parts = self.op_with_outputs(3, "Split", projected, axis=2, num_outputs=3)
        read = self.fused(
            "MultiHeadAttention", *parts, "", "", bias, num_heads=self.heads, scale=self.scale
        )
        return self.dense(ENCODER, read, output)

    def _attend_to_history(
        self, layer: int, bias: str, split: str, written: list[str], inputs: str
    ) -> str:
        """The new entries are read apart from the older ones, which are thus never copied."""
        *names, output = self.projections(DECODER, layer, SELF)
        projected = self._by_head(self.dense(DECODER, inputs, *names))
        queries, keys, values = self.op_with_outputs(3, "Split", projected, axis=1, num_outputs=3)
        written += [keys, values]
        scores = self.op(
            "Concat",
            self.fused("FusedMatMul", queries, keys, transB=1, alpha=self.scale),
            self.fused("FusedMatMul", queries, f"own_keys{layer}", alpha=self.scale),
            axis=3,
        )
        shares = self.op("Softmax", self.op("Add", scores, bias))
        new, old = self.op_with_outputs(2, "Split", shares, split, axis=3)
        read = self.op(
            "Add", self.op("MatMul", new, values), self.op("MatMul", old, f"own_values{layer}")
        )
        return self.dense(DECODER, self._heads_joined(read), output)

    def _attend_to_source(self, layer: int, inputs: str) -> str:
        query, _, _, output = self.projections(DECODER, layer, CROSS)
        queries = self._by_head(self.dense(DECODER, inputs, query))
        # The keys' mean would add the same to every score.
        queries = self.op("Mul", queries, f"key_scales{layer}")
        scores = self.product_by_row(queries, f"source_keys{layer}", np.float32(self.scale))
        shares = self.op("Softmax", self.op("Add", scores, "padding"))
        read = self.product_by_row(shares, f"source_values{layer}", np.float32(1), signed=False)
        read = self.op("Add", self.op("Mul", read, f"value_scales{layer}"), f"value_means{layer}")
        return self.dense(DECODER, self._heads_joined(read), output)

    def _by_head(self, rows: str) -> str:
        by_head = self.op("Reshape", rows, [0, 0, -1, self.head_size])
        return self.op("Transpose", by_head, perm=[0, 2, 1, 3])

    def _heads_joined(self, by_head: str) -> str:
        return self.op("Reshape", self.op("Transpose", by_head, perm=[0, 2, 1, 3]), [0, 0, -1])
