"""The parts of the graphs in which BART and T5 differ."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.int8.backbone.transformer import (
    CROSS,
    DECODER,
    ENCODER,
    FEED_FORWARD,
    SELF,
    Transformer,
)

# For each of transformers' activations, the ONNX operator and its domain.
_ACTIVATIONS = {
    "relu": ("Relu", ""),
    "gelu": ("Gelu", "com.microsoft"),
    "gelu_new": ("FastGelu", "com.microsoft"),
}


def _activated(graph: Transformer, name: str, inputs: str) -> str:
    if name not in _ACTIVATIONS:
        raise UnsupportedModel(f"its activation is {name}, not {', '.join(_ACTIVATIONS)}")
    kind, domain = _ACTIVATIONS[name]
    return graph.op(kind, inputs, domain=domain)


def _tied(weights: Mapping[str, NDArray], *names: str) -> NDArray:
    """Look up a tied weight, which a file stores under any one of its names."""
    return weights[next(filter(weights.__contains__, names), names[0])]


_EMBEDDINGS = ("shared.weight", "decoder.embed_tokens.weight", "encoder.embed_tokens.weight")


class Bart(Transformer):
    _PARTS: ClassVar = {SELF: "self_attn", CROSS: "encoder_attn", FEED_FORWARD: "final"}
    _RESERVED_POSITIONS = 2

    def configure(self) -> None:
        config = self.config
        self.heads = config["decoder_attention_heads"]
        if config["encoder_attention_heads"] != self.heads:
            raise UnsupportedModel("its encoder and its decoder differ in their number of heads")
        if not config.get("tie_word_embeddings", True):
            raise UnsupportedModel("its embeddings are not tied")
        self.head_size = config["d_model"] // self.heads
        self.scale = self.head_size**-0.5
        self.depths = {stack: config[f"{stack}_layers"] for stack in (ENCODER, DECODER)}

    def token_embeddings(self) -> NDArray:
        token_embeddings = _tied(self.weights, *_EMBEDDINGS)
        return (
            token_embeddings * token_embeddings.shape[1] ** 0.5
            if self.config.get("scale_embedding")
            else token_embeddings
        )

    def embed(self, stack: str, embedded: str, positions: str) -> str:
        table = self.weights[f"{stack}.embed_positions.weight"][self._RESERVED_POSITIONS :]
        total = self.op("Add", embedded, self.op("Gather", table, positions))
        return self._layer_norm(total, f"{stack}.layernorm_embedding")

    def residual(
        self, stack: str, layer: int, part: str, states: str, block: Callable[[str], str]
    ) -> str:
        total = self.op("Add", block(states), states)
        return self._layer_norm(total, f"{stack}.layers.{layer}.{self._PARTS[part]}_layer_norm")

    def final_norm(self, stack: str, states: str) -> str:
        return states

    def projections(self, stack: str, layer: int, part: str) -> list[str]:
        attention = f"{stack}.layers.{layer}.{self._PARTS[part]}"
        return [f"{attention}.{name}_proj" for name in ("q", "k", "v", "out")]

    def feed_forward(self, stack: str, layer: int, inputs: str) -> str:
        inner = self.dense(stack, inputs, f"{stack}.layers.{layer}.fc1")
        inner = _activated(self, self.config.get("activation_function", "gelu"), inner)
        return self.dense(stack, inner, f"{stack}.layers.{layer}.fc2")

    def lm_head(self) -> tuple[NDArray, NDArray | None]:
        bias = self.weights.get("final_logits_bias")
        bias = bias[0] if bias is not None and bias.any() else None
        return _tied(self.weights, *_EMBEDDINGS), bias

    def _layer_norm(self, states: str, name: str) -> str:
        scale, shift = (self.weights[f"{name}.{part}"] for part in ("weight", "bias"))
        return self.op("LayerNormalization", states, scale, shift, epsilon=1e-5)


class T5(Transformer):
    _PARTS: ClassVar = {
        SELF: "SelfAttention",
        CROSS: "EncDecAttention",
        FEED_FORWARD: "DenseReluDense",
    }

    def configure(self) -> None:
        config = self.config
        self.heads, self.head_size, self.scale = config["num_heads"], config["d_kv"], 1.0
        depth = config["num_layers"]
        self.depths = {ENCODER: depth, DECODER: config.get("num_decoder_layers") or depth}

    def token_embeddings(self) -> NDArray:
        return _tied(self.weights, *_EMBEDDINGS)

    def embed(self, stack: str, embedded: str, positions: str) -> str:
        return embedded

    def residual(
        self, stack: str, layer: int, part: str, states: str, block: Callable[[str], str]
    ) -> str:
        inputs = self._layer_norm(states, f"{self._block(stack, layer, part)}.layer_norm")
        return self.op("Add", block(inputs), states)

    def final_norm(self, stack: str, states: str) -> str:
        return self._layer_norm(states, f"{stack}.final_layer_norm")

    def projections(self, stack: str, layer: int, part: str) -> list[str]:
        return [f"{self._block(stack, layer, part)}.{self._PARTS[part]}.{name}" for name in "qkvo"]

    def feed_forward(self, stack: str, layer: int, inputs: str) -> str:
        name = f"{self._block(stack, layer, FEED_FORWARD)}.{self._PARTS[FEED_FORWARD]}"
        kind = self.config.get("feed_forward_proj", "relu")
        activation = "gelu_new" if kind == "gated-gelu" else kind.removeprefix("gated-")
        if kind.startswith("gated-"):
            both = self.dense(stack, inputs, f"{name}.wi_0", f"{name}.wi_1")
            gate, plain = self.op_with_outputs(2, "Split", both, axis=1, num_outputs=2)
            inner = self.op("Mul", _activated(self, activation, gate), plain)
        else:
            inner = _activated(self, activation, self.dense(stack, inputs, f"{name}.wi"))
        return self.dense(stack, inner, f"{name}.wo")

    def lm_head(self) -> tuple[NDArray, NDArray | None]:
        weight = _tied(self.weights, "lm_head.weight", *_EMBEDDINGS)
        if self.config.get("scale_decoder_outputs", self.config.get("tie_word_embeddings", True)):
            weight = weight * weight.shape[1] ** -0.5
        return weight, None

    def relative_position_bias(self, stack: str) -> NDArray:
        """Raffel et al.'s buckets: one for each short distance, then logarithmically wider ones."""
        name = f"{self._block(stack, 0, SELF)}.{self._PARTS[SELF]}.relative_attention_bias.weight"
        table, max_distance = (
            self.weights[name],
            self.config.get("relative_attention_max_distance", 128),
        )
        offsets = np.arange(-max_distance, max_distance + 1)
        buckets = len(table) // 2 if stack == ENCODER else len(table)
        distances, exact = np.abs(offsets), buckets // 2
        # This is in float32, as in transformers, because some distances lie on a bucket's edge.
        far = np.log(np.float32(distances.clip(min=1) / exact)) / float(
            np.log(max_distance / exact)
        )
        wide = np.minimum(exact + (far * (buckets - exact)).astype(int), buckets - 1)
        rows = np.where(distances < exact, distances, wide)
        bias: NDArray = table[rows + (offsets > 0) * buckets * (stack == ENCODER)].T
        return bias

    def _block(self, stack: str, layer: int, part: str) -> str:
        parts = [SELF, FEED_FORWARD] if stack == ENCODER else [SELF, CROSS, FEED_FORWARD]
        return f"{stack}.block.{layer}.layer.{parts.index(part)}"

    def _layer_norm(self, states: str, name: str) -> str:
        scale, epsilon = self.weights[f"{name}.weight"], self.config.get("layer_norm_epsilon", 1e-6)
        return self.op("SimplifiedLayerNormalization", states, scale, epsilon=epsilon)


FAMILIES: dict[str, type[Bart | T5]] = {"bart": Bart, "t5": T5}
