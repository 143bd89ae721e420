"""How a question, or the agreement of several sources, changes what is picked."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import NDArray

from ctrlsum_plugin.extraction.terms.index import TermIndex


@dataclass(frozen=True)
class Focus:
    sentences: NDArray
    """[N]: added to each sentence's value. Minus infinity is never picked."""
    own: float = 1.0
    """Multiplies what the network makes of each sentence."""
    terms: Callable[[TermIndex], NDArray] | None = None
    """[V, MOST_USES]: the chances that replace the network's in expected ROUGE."""
    worth: float = 1.0
    """Multiplies expected ROUGE."""
    subject: str = ""
    places: NDArray | None = None
    """[N]: each sentence's number within its own source, for the sub-aspect `position`."""
    notes: tuple[str, ...] = ()
