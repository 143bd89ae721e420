"""The part of the checker that learns: adapters on the backbone's last layers, and the head."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ctrlsum_plugin.backends.deberta import (
    LINEARS,
    NLI_LABELS,
    DebertaConfig,
    classifier_weights,
    distance_buckets,
    layer_weights,
)
from ctrlsum_plugin.checking.features import ClaimFeatures
from ctrlsum_plugin.checking.head import PROBES, CheckerConfig, full_logit, quick_logit


class Logits(NamedTuple):
    quick: Tensor
    full: Tensor
    """Both fields are [B]: the logits of the first stage and of the second."""


class SupportClassifier(nn.Module):
    def __init__(
        self,
        config: CheckerConfig,
        shape: DebertaConfig,
        weights: Mapping[str, NDArray],
        tuned_layers: int,
    ) -> None:
        super().__init__()
        self._shape = shape
        self.layers = nn.ModuleList(
            _Layer(config, shape, layer_weights(shape, weights, number))
            for number in range(shape.depth - tuned_layers, shape.depth)
        )
        self.classifier = _Frozen(classifier_weights(shape, weights))
        self.dropout = nn.Dropout(config.dropout)
        self.head = nn.ParameterDict(_initial_head(config.head_size, shape.width))

    def forward(
        self, states: Tensor, lengths: Tensor, claim_starts: Tensor, features: Tensor
    ) -> Logits:
        """`states` [B, T, D] are those of the frozen layers, and `features` are [B, F]."""
        places = torch.arange(states.shape[1], device=states.device)
        buckets = torch.from_numpy(distance_buckets(self._shape, len(places))).to(states.device)
        is_token = places < lengths[:, None]
        claims = claim_starts[:, None] + places[: int((lengths - claim_starts).max())]
        last_rows = functional.pad(claims.clamp(max=len(places) - 1), (1, 0))
        for layer in self.layers:
            rows = last_rows if layer is self.layers[-1] else places.expand(len(states), -1)
            states = layer(states, is_token, rows, buckets[rows])
        pooled = functional.gelu(self.classifier.linear(states[:, 0], "pooler"))
        verdicts = self.classifier.linear(pooled, "verdicts")
        head, mask = dict(self.head.items()), (claims < lengths[:, None])[..., None]
        full = full_logit(head, features, verdicts, self.dropout(states), mask)
        return Logits(quick_logit(head, features), full)


def _initial_head(size: int, width: int) -> dict[str, Tensor]:
    """Initialize the second stage to the backbone's entailment logit less its other two."""
    inputs = dict.fromkeys(("quick_features", "full_features"), len(ClaimFeatures._fields))
    inputs |= {"full_verdicts": len(NLI_LABELS), "full_first": PROBES, "full_words": PROBES}
    head = {name: 0.05 * torch.randn(count, 1 + size) for name, count in inputs.items()}
    for weight in head.values():
        weight[:, 0] = 0
    head["full_verdicts"][:, 0] = torch.tensor([0.4, -0.2, -0.2])
    head["full_first"][:, 0], head["full_words"][:, 0] = 0.25, -0.25
    for stage in ("quick", "full"):
        head |= {
            f"{stage}_bias": torch.zeros(1 + size),
            f"{stage}_output": 0.05 * torch.randn(size),
        }
    return head | {
        f"{name}_probes": 0.01 * torch.randn(width, PROBES) for name in ("first", "word")
    }


class _Frozen(nn.Module):
    """Weights of the backbone. They follow the network to its device, but are never saved."""

    def __init__(self, weights: Mapping[str, NDArray]) -> None:
        super().__init__()
        for name, weight in weights.items():
            self.register_buffer(name.replace(".", "_"), torch.tensor(weight), persistent=False)

    def pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.get_buffer(f"{name}_weight"), self.get_buffer(f"{name}_bias")

    def linear(self, inputs: Tensor, name: str) -> Tensor:
        return functional.linear(inputs, *self.pair(name))


class _Layer(nn.Module):
    """A DeBERTa layer with LoRA (Hu et al. 2021). `backends/int8/entailment` has it as a graph."""

    def __init__(
        self, config: CheckerConfig, shape: DebertaConfig, weights: Mapping[str, NDArray]
    ) -> None:
        super().__init__()
        self._shape, self.frozen, self.dropout = shape, _Frozen(weights), nn.Dropout(config.dropout)
        for name in LINEARS:
            inputs, outputs = shape.sizes(name)
            down = torch.randn(inputs, config.adapter_rank) / inputs**0.5 / 2
            up = torch.zeros(config.adapter_rank, outputs)
            self.add_module(name, nn.ParameterDict({"down": down, "up": up}))

    def forward(self, states: Tensor, is_token: Tensor, rows: Tensor, buckets: Tensor) -> Tensor:
        """The new states [B, R, D] of the tokens `rows` [B, R]. `buckets` are [B, R, T]."""
        own = states.take_along_dim(rows[..., None], dim=1)
        queries, keys, values = (
            self._dense(inputs, name).unflatten(2, (self._shape.heads, -1)).transpose(1, 2)
            for inputs, name in ((own, "query"), (states, "key"), (states, "value"))
        )
        used = slice(int(buckets.min()), int(buckets.max()) + 1)
        buckets = (buckets - used.start)[:, None].expand(-1, self._shape.heads, -1, -1)
        by_content = queries @ self.frozen.get_buffer("distance_keys")[..., used]
        by_position = keys @ self.frozen.get_buffer("distance_queries")[..., used]
        scores = self._shape.scale * queries @ keys.mT + by_content.gather(3, buckets)
        scores = scores + by_position.gather(3, buckets.mT).mT
        shares = scores.masked_fill(~is_token[:, None, None], -torch.inf).softmax(3)
        read = (shares @ values).transpose(1, 2).flatten(2)
        own = self._normalized(own + self._dense(read, "mix"), "mix_norm")
        inner = functional.gelu(self._dense(own, "widen"))
        return self._normalized(own + self._dense(inner, "narrow"), "narrow_norm")

    def _dense(self, inputs: Tensor, name: str) -> Tensor:
        low = self.dropout(inputs @ self.get_parameter(f"{name}.down"))
        return self.frozen.linear(inputs, name) + low @ self.get_parameter(f"{name}.up")

    def _normalized(self, states: Tensor, name: str) -> Tensor:
        scale, shift = self.frozen.pair(name)
        return functional.layer_norm(states, scale.shape, scale, shift, self._shape.epsilon)
