"""What `term_selector` says of a document."""

from dataclasses import dataclass
from typing import Generic, TypeVar

Array = TypeVar("Array")

MOST_USES = 8
"""A summary's uses of one term are predicted up to this many."""
EMBEDDING_SCALE = 4
"""A word is seen seldom, and must learn faster than the layers."""
TINY = 1e-6


@dataclass(frozen=True)
class Prediction(Generic[Array]):
    """All are logits. For a batch, the first two are padded and the others laid end to end."""

    sentences: Array
    """[N, controls]: that a sentence belongs in the summary."""
    asides: Array
    """[N]: that it is a caption or the like."""
    terms: Array
    """[V, MOST_USES]: that the summary uses a term at least once, twice and so on."""
    pairs: Array
    """[P]: that it has a pair."""
