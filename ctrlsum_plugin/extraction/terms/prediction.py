"""What `term_selector` says of a document."""

from dataclasses import dataclass
from typing import Generic, TypeVar

Array = TypeVar("Array")

MOST_USES = 8
"""A summary's uses of one term are predicted up to this many."""
EMBEDDING_SCALE = 4
"""A word is seen seldom, and must learn faster than the layers."""
SET_WEIGHT_SCALE = 5
"""The scorer's weights have further to go than a layer's."""
TINY = 1e-6
NEVER = -9.0
"""The logit of a caption in a language whose captions the network cannot know."""
ADDED_LAYERS = "added."
"""The weights that a folder or a checkpoint may lack begin so. They start as zeros."""


@dataclass(frozen=True)
class Prediction(Generic[Array]):
    """Logits, but for the last. In a batch, sentences are padded and words laid end to end."""

    sentences: Array
    """[N, controls]: that a sentence belongs in the summary."""
    asides: Array
    """[N]: that it is a caption or the like."""
    openers: Array
    """[N]: that it could open a text, at even odds."""
    terms: Array
    """[V, MOST_USES]: that the summary uses a term at least once, twice and so on."""
    pairs: Array
    """[P]: that it has a pair."""
    set_weights: Array
    """[contexts, features]: what the scorer of sets has learnt, the same for every document."""
