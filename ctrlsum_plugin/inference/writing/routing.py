"""Which adapters write a document, by its kind."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from numpy.typing import NDArray

from ctrlsum_plugin.generation.pretrained.tfidf import tfidf_logits
from ctrlsum_plugin.text.words import count_words

NEWS, PAPER, PROPOSAL, OTHER = "news", "paper", "proposal", "other"
LONG_WORDS = 600
"""A shorter paper is an abstract already, and is shortened as an article is."""

_FEWEST_WORDS = 15
_OPENING = 4000
"""In characters: about the most that the classifier saw of a text in training."""


@dataclass(frozen=True)
class KindClassifier:
    """One linear model for each kind against the rest, so a text can be of none."""

    kinds: Sequence[str]
    weights: Mapping[str, NDArray]
    tokenize: Callable[[str], Sequence[int]]

    def __call__(self, text: str) -> str:
        text = text.lstrip()[:_OPENING]
        if count_words(text) < _FEWEST_WORDS:
            return OTHER
        margins = tfidf_logits(self.tokenize(text), **self.weights)
        return self.kinds[int(margins.argmax())] if margins.max() > 0 else OTHER
