"""The tagger's classifiers. They use only operations that numpy and torch share, so training and
inference run the same code."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.inference.minutes.features import CONTEXTS, OWN_MEASURES, Features

ARCHITECTURE = "minutes_tagger"
TAGS = ("none", "decision", "commitment", "assignment", "retraction")
"""A commitment is the speaker's own task, and an assignment another's. A retraction turns down or
takes back what was said before."""
# Adam gives every weight about the same step size. This slows down the many on the states.
_STATE_SCALE = 0.015
_BOUNDARY_PRIOR = -5.5
"""About one utterance in 250 opens a topic."""

Array = Any


@dataclass
class TaggerConfig:
    hidden_size: int = setting(16, "of the classifier of topic boundaries")
    word_dropout: float = setting(0.3, "the share of words and word pairs left out in training")
    boundary_above: float = setting(0.37, "the probability above which a topic opens")
    decision_above: float = setting(0.5, "the probability above which a decision is listed")
    action_above: float = setting(0.46, "the probability above which an action is listed")
    list_items: bool = setting(False, "give decisions and actions; measure them first")


def boundary_logits(weights: Mapping[str, Array], features: Features, kept: Array = 1) -> Array:
    """[N]: whether a topic opens at each utterance. `kept` [1 + G, 1] is the words' dropout."""
    sums = (kept * weights["boundary_words"][features.ngrams]).cumsum(0)
    starts, ends, each = features.contexts[..., 0], features.contexts[..., 1], [*range(CONTEXTS)]
    cues = (sums[ends, each] - sums[starts, each]) / (ends - starts + 10) ** 0.5
    hidden = features.measures @ weights["boundary_measures"] + weights["boundary_bias"]
    # The first hidden unit is linear, as a shortcut from the measures.
    measures = hidden[:, 0] + hidden[:, 1:].clip(min=0) @ weights["boundary_output"]
    return cues.sum(1) + measures + _BOUNDARY_PRIOR


def word_logits(
    weights: Mapping[str, Array], stage: str, features: Features, kept: Array = 1
) -> Array:
    """Return logits [N, TAGS] from words alone. The stage `quick` picks the backbone's
    candidates."""
    sums = (kept * weights[f"{stage}_words"][features.ngrams]).cumsum(0)
    starts, ends = features.edges[:-1], features.edges[1:]
    words = (sums[ends] - sums[starts]) / (ends - starts + 10)[:, None] ** 0.5
    own = features.measures[:, -OWN_MEASURES:] @ weights[f"{stage}_measures"]
    return words + own + weights[f"{stage}_bias"]


def state_logits(weights: Mapping[str, Array], states: Array) -> Array:
    """Return logits [K, TAGS] from the pooled `states` [K, S], to add to those of the stage
    `full`."""
    scaled = (states - weights["state_mean"]) / weights["state_deviation"]
    return _STATE_SCALE * scaled @ weights["full_states"]
