"""The checker's two classifiers. They use only what numpy's arrays and torch's tensors share, so
training and checking run the same lines."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ctrlsum_plugin.core.config import setting

ARCHITECTURE = "support_classifier"
PROBES = 4
# Adam moves all weights at one pace. These scales let the few that read features learn within
# some hundred updates, and hold back the many that read a state.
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
    """[...] from `features` [..., F]: the first stage, which runs no layer of the backbone."""
    return _classified(weights, "quick", {"features": _FEATURE_SCALE * (features - 0.5)})


def full_logit(
    weights: Mapping[str, Array], features: Array, verdicts: Array, states: Array, mask: Array
) -> Array:
    """[...] from the backbone's `verdicts` [..., 3] and its final `states` [..., 1 + T, D], of
    the first token and the claim's. `mask` [..., T, 1] is 0 at padding."""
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
    """One hidden layer. Its first unit is linear, as a shortcut from the inputs."""
    hidden = weights[f"{name}_bias"] + sum(
        x @ weights[f"{name}_{key}"] for key, x in inputs.items()
    )
    return hidden[..., 0] + hidden[..., 1:].clip(min=0) @ weights[f"{name}_output"]
