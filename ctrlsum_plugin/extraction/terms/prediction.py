"""The outputs of `term_selector`, and the constants that its torch and numpy forms share."""

from dataclasses import dataclass
from typing import Generic, TypeVar

Array = TypeVar("Array")

MOST_USES = 8
"""A summary's uses of one term are predicted up to this many."""
EMBEDDING_SCALE = 4
"""Each word is seen seldom, so its embedding is scaled up to learn faster than the layers do."""
SET_WEIGHT_SCALE = 5
"""The set scorer's weights must move further than a layer's, so they are scaled up too."""
TINY = 1e-6
NOT_A_CAPTION = -9.0
"""The caption logit in a language that the caption detector was not trained on."""
ADDED_LAYERS = "added."
"""The prefix of the weights that older folders and checkpoints lack. They are then taken as
zeros."""


@dataclass(frozen=True)
class Prediction(Generic[Array]):
    """All but the last field are logits. In a batch, sentences are padded, and terms and pairs are
    concatenated."""

    sentences: Array
    """[N, controls]: whether a sentence belongs in the summary."""
    captions: Array
    """[N]: whether it is a caption, a byline or the like."""
    openers: Array
    """[N]: whether it could open a text, under an even prior."""
    terms: Array
    """[V, MOST_USES]: whether the summary uses a term at least once, twice and so on."""
    pairs: Array
    """[P]: whether the summary has a pair."""
    set_weights: Array
    """[contexts, features]: the set scorer's learnt weights, which are the same for every
    document."""
