"""How a question, or the agreement of several sources, changes what is picked."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import NDArray

from ctrlsum_plugin.extraction.terms.index import TermIndex


@dataclass(frozen=True)
class Focus:
    bonuses: NDArray
    """[N]: a bonus that is added to each sentence's score. Minus infinity rules a sentence out."""
    network_weight: float = 1.0
    """The weight of the network's own sentence scores."""
    terms: Callable[[TermIndex], NDArray] | None = None
    """Gives the term probabilities [V, MOST_USES] that replace the network's in expected ROUGE."""
    rouge_weight: float = 1.0
    """The weight of expected ROUGE."""
    subject: str = ""
    places: NDArray | None = None
    """[N]: each sentence's number within its own source, for the sub-aspect `position`."""
    notes: tuple[str, ...] = ()
