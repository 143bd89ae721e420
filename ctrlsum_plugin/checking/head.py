"""The classifiers of the checker's two stages. They use only operations that numpy and torch share,
so training and inference run the same code."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ctrlsum_plugin.core.config import setting

ARCHITECTURE = "support_classifier"
PROBES = 4
# Adam gives every weight about the same step size. These scales speed up the few weights on the
# features, and slow down the many on the backbone's states.
_FEATURE_SCALE, _VERDICT_SCALE, _STATE_SCALE = 4.0, 0.5, 0.1

Array = Any


@dataclass
class CheckerConfig:
    adapter_rank: int = setting(8, "of the adapter on each linear part of the tuned layers")
    head_size: int = setting(32, "hidden units of each classifier")
    dropout: float = setting(0.1, "of the states that the adapters and the probes read")
    sure_below: float = setting(0.08, "a first-stage score under this settles a claim")
    sure_above: float = setting(0.88, "and so does one over this")


def quick_logit(weights: Mapping[str, Array], features: Array) -> Array:
    """Return the first stage's logits [...] for `features` [..., F]. No backbone layer runs."""
    return _classified(weights, "quick", {"features": _FEATURE_SCALE * (features - 0.5)})


def full_logit(
    weights: Mapping[str, Array], features: Array, verdicts: Array, states: Array, mask: Array
) -> Array:
    """Return the second stage's logits [...].

    `verdicts` [..., 3] are the backbone's entailment logits, and `states` [..., 1 + T, D] its final
    states of the first token and of the claim's tokens. `mask` [..., T, 1] is 0 at padding.
    """
    # One wrong word makes a claim wrong, so the probes of its words are summed and not averaged.
    faults = (_STATE_SCALE * states[..., 1:, :] @ weights["word_probes"]).clip(min=0) * mask
    inputs = {
        "features": _FEATURE_SCALE * (features - 0.5),
        "verdicts": _VERDICT_SCALE * verdicts,
        "first": _STATE_SCALE * states[..., 0, :] @ weights["first_probes"],
        "words": (1 + faults.sum(-2)) ** 0.5 - 1,
    }
    return _classified(weights, "full", inputs)


def _classified(weights: Mapping[str, Array], name: str, inputs: Mapping[str, Array]) -> Array:
    """Apply a network with one hidden layer, whose first unit is linear: a skip connection."""
    hidden = weights[f"{name}_bias"] + sum(
        x @ weights[f"{name}_{key}"] for key, x in inputs.items()
    )
    return hidden[..., 0] + hidden[..., 1:].clip(min=0) @ weights[f"{name}_output"]
