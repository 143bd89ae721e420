"""The graphs of an encoder and of one decoder step. `families.py` specializes them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.int8.backbone.runtime import SOURCE_INPUTS
from ctrlsum_plugin.backends.int8.graph import GraphBuilder

ENCODER, DECODER, HEAD = "encoder", "decoder", "head"
SELF, CROSS, FEED_FORWARD = "self", "cross", "feed"


class Transformer(GraphBuilder, ABC):
    """Builds one graph from a `config.json`, and from weights under transformers' names."""

    heads: int
    head_size: int
    depths: dict[str, int]
    scale: float
    """The factor on attention scores."""

    def __init__(
        self,
        config: Mapping[str, Any],
        weights: Mapping[str, NDArray],
        path: Path,
        abs_max: Mapping[str, NDArray] | None,
    ) -> None:
        """`abs_max` holds the largest magnitude of each linear layer's input channels. Without it
        this is a calibration graph, which measures them as its last outputs."""
        super().__init__(path)
        self.config, self.weights, self._abs_max = config, weights, abs_max
        self.observed: dict[str, str] = {}
        self.configure()
        self.adaptable: dict[str, tuple[int, ...]] = {}
        """The shape of each layer that takes an adapter. The i-th has the inputs `down{i}` and
        `up{i}`."""

    @abstractmethod
    def configure(self) -> None:
        """Set `heads`, `head_size`, `depths` and `scale`."""

    @abstractmethod
    def token_embeddings(self) -> NDArray:
        """[V, D]: the embeddings, as the first layer takes them."""

    @abstractmethod
    def embed(self, stack: str, embedded: str, positions: str) -> str: ...

    @abstractmethod
    def residual(
        self, stack: str, layer: int, part: str, states: str, block: Callable[[str], str]
    ) -> str:
        """Apply `block` with its residual connection and its normalization."""

    @abstractmethod
    def final_norm(self, stack: str, states: str) -> str: ...

    @abstractmethod
    def projections(self, stack: str, layer: int, part: str) -> list[str]:
        """The names of an attention's layers for queries, keys, values and output."""

    @abstractmethod
    def feed_forward(self, stack: str, layer: int, inputs: str) -> str: ...

    @abstractmethod
    def lm_head(self) -> tuple[NDArray, NDArray | None]:
        """The weight and the bias that give the logits."""

    def relative_position_bias(self, stack: str) -> NDArray | None:
        """The bias [H, 2R + 1] on the score of a key from R before its query to R after it."""
        return None

    def write_encoder(self) -> None:
        """From `embedded` [S, D] to the states [S, D]."""
        length = self.op("Squeeze", self.op("Shape", "embedded", end=1))
        positions = self.op("Range", 0, length, 1)
        bias = ""
        if (table := self.relative_position_bias(ENCODER)) is not None:
            max_distance = table.shape[1] // 2
            offsets = self.op("Sub", positions, self.op("Unsqueeze", positions, [1]))
            columns = self.op("Clip", self.op("Add", offsets, max_distance), 0, 2 * max_distance)
            bias = self.op("Gather", table[None], columns, axis=2)
        states = self.embed(ENCODER, "embedded", positions)
        for layer in range(self.depths[ENCODER]):
            for part, block in (
                (SELF, partial(self._encoder_attention, layer, bias)),
                (FEED_FORWARD, partial(self.feed_forward, ENCODER, layer)),
            ):
                states = self.residual(ENCODER, layer, part, states, block)
        states = self.final_norm(ENCODER, states)
        self.save({"embedded": (np.float32, 2)}, [states, *self.observed.values()])

    def write_cross_attention(self) -> None:
        """From the encoder's `states` [S, D] to each decoder layer's cross-attention keys and
        values, in the order of `SOURCE_INPUTS`.

        They are stored in int8. Each step reads all of them, which in float32 would take half its
        time.
        """
        outputs, heads, size = [], self.heads, self.head_size
        for layer in range(self.depths[DECODER]):
            both = self.dense(ENCODER, "states", *self.projections(DECODER, layer, CROSS)[1:3])
            means = self.op("ReduceMean", both, [0])
            (keys, values), scales, (_, value_means) = (
                self.op_with_outputs(2, "Split", whole, axis=1, num_outputs=2)
                for whole in (*self.as_weights(self.op("Sub", both, means)), means)
            )
            outputs += [
                self.op("Reshape", self.op("Transpose", keys), [heads, size, -1]),
                self.op("Transpose", self.op("Reshape", values, [-1, heads, size]), perm=[1, 0, 2]),
                *(self.op("Reshape", row, [heads, 1, size]) for row in (*scales, value_means)),
            ]
        self.save({"states": (np.float32, 2)}, [*outputs, *self.observed.values()])

    def write_decoder(self) -> None:
        """From `embedded` [N, D] at `positions` [N] to the last states [N, D], then each layer's
        cached keys and values [B, H, C, d], with the new ones at `slots` [N, H, 3].

        Linear layers see only the N real tokens. Attention sees them by document, padded to K:
        `padded` [B, H, K] picks from the N * H heads, and `packed` [N, H] from the B * H * K.
        `ages` [B, K, C] is the distance back from a token to each slot, or -1 for a masked slot.

        The source's keys are [B, H, d, S] and its values [B, H, S, d]. Their scales and means are
        [B, H, 1, d], and its `padding` is [B, 1, 1, S].
        """
        table = self.relative_position_bias(DECODER)
        by_distance = np.zeros((1, 1)) if table is None else table[:, table.shape[1] // 2 :: -1]
        columns = self.op("Min", "ages", by_distance.shape[1] - 1)
        by_distance = np.pad(by_distance, ((0, 0), (0, 1)), constant_values=-np.inf).astype(
            np.float32
        )
        bias = self.op(
            "Transpose", self.op("Gather", by_distance, columns, axis=1), perm=[1, 0, 2, 3]
        )

        inputs: dict[str, Any] = {"embedded": (np.float32, 2), "padding": (np.float32, 4)}
        axes = {"positions": 1, "slots": 3, "padded": 3, "packed": 2, "ages": 3}
        inputs |= {name: (np.int64, count) for name, count in axes.items()}
        caches: list[str] = []
        states = self.embed(DECODER, "embedded", "positions")
        for layer in range(self.depths[DECODER]):
            for part, block in (
                (SELF, partial(self._decoder_self_attention, layer, bias, caches)),
                (CROSS, partial(self._cross_attention, layer)),
                (FEED_FORWARD, partial(self.feed_forward, DECODER, layer)),
            ):
                states = self.residual(DECODER, layer, part, states, block)
            kept = SOURCE_INPUTS | dict.fromkeys(("own_keys", "own_values"), np.float32)
            inputs |= {f"{name}{layer}": (dtype, 4) for name, dtype in kept.items()}
        for i in range(len(self.adaptable)):
            inputs |= {f"down{i}": (np.float32, 2), f"up{i}": (np.float32, 2)}
        states = self.final_norm(DECODER, states)
        self.save(inputs, [states, *caches, *self.observed.values()])

    def write_head(self, ids: slice) -> None:
        """From the decoder's `states` [N, D] to the logits of a range of the vocabulary."""
        weight, bias = self.lm_head()
        logits = self._linear(HEAD, "states", weight[ids], None if bias is None else bias[ids])
        self.save({"states": (np.float32, 2)}, [logits])

    def dense(self, stack: str, inputs: str, *names: str) -> str:
        """Apply several linear layers as one product. In the decoder, a LoRA input is added."""
        weights = [self.weights[f"{name}.weight"] for name in names]
        biases = [self.weights[key] for name in names if (key := f"{name}.bias") in self.weights]
        result = self._linear(
            names[0], inputs, np.concatenate(weights), np.concatenate(biases) if biases else None
        )
        if stack == ENCODER:
            return result
        # A product of over 16 columns may be split among threads in a way that depends on the
        # batch, and then rounds differently. So each layer's adapter gets a product of its own.
        changes = [self._lora(inputs, *each) for each in zip(names, weights, strict=True)]
        change = self.op("Concat", *changes, axis=1) if len(changes) > 1 else changes[0]
        return self.op("Add", result, change)

    def _lora(self, inputs: str, name: str, weight: NDArray) -> str:
        i = len(self.adaptable)
        self.adaptable[name] = weight.shape
        # With an alpha of 1, a single row would go to a kernel that rounds differently.
        low = self.fused("FusedMatMul", inputs, f"down{i}", alpha=0.5)
        return self.fused("FusedMatMul", low, f"up{i}", alpha=2.0)

    def _linear(self, name: str, inputs: str, weight: NDArray, bias: NDArray | None) -> str:
        if self._abs_max is not None:
            return self.linear_by_row(inputs, weight, bias, self._abs_max[name])
        self.observed[name] = self.op("ReduceMax", self.op("Abs", inputs), [0], keepdims=0)
        return self.linear_by_row(inputs, weight, bias)

    def _encoder_attention(self, layer: int, bias: str, inputs: str) -> str:
        *names, output = self.projections(ENCODER, layer, SELF)
        projected = self.op("Unsqueeze", self.dense(ENCODER, inputs, *names), [0])
        parts = self.op_with_outputs(3, "Split", projected, axis=2, num_outputs=3)
        context = self.fused(
            "MultiHeadAttention", *parts, "", "", bias, num_heads=self.heads, scale=self.scale
        )
        return self.dense(ENCODER, self.op("Squeeze", context, [0]), output)

    def _decoder_self_attention(self, layer: int, bias: str, caches: list[str], inputs: str) -> str:
        """New keys and values are written to the cache and read back like older ones. So a token's
        result is bit-identical, whether its predecessors came in this step or earlier."""
        *names, output = self.projections(DECODER, layer, SELF)
        projected = self.dense(DECODER, inputs, *names)
        projected = self.op("Reshape", projected, [0, -1, self.head_size])
        queries, *new = self.op_with_outputs(3, "Split", projected, axis=1, num_outputs=3)
        keys, values = (
            self.op("ScatterND", f"own_{kind}{layer}", "slots", entries)
            for kind, entries in zip(("keys", "values"), new, strict=True)
        )
        caches += [keys, values]
        scores = self.fused("FusedMatMul", self._padded(queries), keys, transB=1, alpha=0.5)
        scores = self.op("Mul", scores, np.float32(2 * self.scale))
        attention = self.op("Softmax", self.op("Add", scores, bias))
        context = self._packed(self.fused("FusedMatMul", attention, values, alpha=0.5))
        return self.dense(DECODER, self.op("Add", context, context), output)

    def _cross_attention(self, layer: int, inputs: str) -> str:
        query, _, _, output = self.projections(DECODER, layer, CROSS)
        queries = self._padded(self.dense(DECODER, inputs, query))
        # The keys' mean is left out, since it would add the same amount to every score.
        queries = self.op("Mul", queries, f"key_scales{layer}")
        scores = self.product_by_row(queries, f"source_keys{layer}", np.float32(self.scale))
        attention = self.op("Softmax", self.op("Add", scores, "padding"))
        context = self.product_by_row(
            attention, f"source_values{layer}", np.float32(1), signed=False
        )
        context = self.op(
            "Add", self.op("Mul", context, f"value_scales{layer}"), f"value_means{layer}"
        )
        return self.dense(DECODER, self._packed(context), output)

    def _padded(self, rows: str) -> str:
        """Group the tokens by document, with padding: [B, H, K, d]."""
        return self.op("Gather", self.op("Reshape", rows, [-1, self.head_size]), "padded")

    def _packed(self, by_head: str) -> str:
        """Drop the padding again: [N, H * d]."""
        picked = self.op("Gather", self.op("Reshape", by_head, [-1, self.head_size]), "packed")
        return self.op("Reshape", picked, [0, -1])
