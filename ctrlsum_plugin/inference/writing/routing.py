"""Tell a document's kind, which decides the adapters that write its summary."""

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
"""The number of characters that are classified, which is about the most seen in training."""


@dataclass(frozen=True)
class KindClassifier:
    """A one-against-the-rest linear classifier. A text with no positive margin is `OTHER`."""

    kinds: Sequence[str]
    weights: Mapping[str, NDArray]
    tokenize: Callable[[str], Sequence[int]]

    def __call__(self, text: str) -> str:
        text = text.lstrip()[:_OPENING]
        if count_words(text) < _FEWEST_WORDS:
            return OTHER
        margins = tfidf_logits(self.tokenize(text), **self.weights)
        return self.kinds[int(margins.argmax())] if margins.max() > 0 else OTHER
