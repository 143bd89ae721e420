"""The interface of a generator's torch network. `pointer/` and `pretrained/` each implement it.

The package exports `Taught` and `Decoding` for plugins, so this file must not import torch.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ctrlsum_plugin.generation.search import SearchConfig

if TYPE_CHECKING:
    from torch import Tensor, nn

MASKED = -1e4
"""The score of padding. It is zero after a softmax, yet finite even in half precision."""

Padded = tuple["Tensor", "Tensor"]
"""Ids [B, T] and lengths [B]. A length of 0 marks a document that lacks the output."""


class Taught(NamedTuple):
    """The result of one task under teacher forcing."""

    nll: Tensor
    """[B]: the mean over the target's tokens; 0 for a document with no target."""
    scores: Tensor
    """[B, T, S]: the attention scores e, before the softmax; `MASKED` at the source's padding."""
    steps: Tensor
    """[B, T]: false at padding."""


class LossWeights(NamedTuple):
    """The weight of each loss in one update. A task that is not named sits idle."""

    tasks: dict[str, float]
    coverage: dict[str, float]
    consistency: float = 0.0


class Decoding(NamedTuple):
    """The start of decoding one output. `memory` and `state` are tensors nested in tuples, lists
    and dicts; the search reorders them, and drops the rows of finished documents."""

    step: Callable[[Any, Any, Tensor], tuple[Tensor, Tensor | None, Any]]
    """From memory, state and the previous ids [B, K]: probabilities [B, K, V] in float32, which
    the search overwrites; the attention on the source [B, K, S], or None; and the next state."""
    memory: Any
    """Tensors [B, ...], which a document's beams share."""
    state: Any
    """Tensors [B, K, ...]."""
    first: int
    """The id that the first step is given."""
    end: int
    """The id that closes a text."""
    banned: Sequence[int] = ()
    """Ids that are never written."""


class Generator(Protocol):
    """A torch module that reads sources, given as ids [B, S] and lengths [B]."""

    def forward(
        self,
        source: Tensor,
        lengths: Tensor,
        targets: Mapping[str, Padded],
        coverage: bool,
        smoothing: float = 0.0,
    ) -> dict[str, Taught]:
        """Run the tasks in `targets` with teacher forcing, and label smoothing of `smoothing`."""

    def start(
        self,
        source: Tensor,
        lengths: Tensor,
        searches: Mapping[str, SearchConfig],
        wholes: Sequence[Sequence[int]] = (),
    ) -> dict[str, Tensor | Decoding]:
        """For each output in `searches`: a label's logits [B, classes], or a text to write.

        `wholes` has each `Example.whole`, or its source. A generator may ignore them.
        """

    def group_of(self, parameter: str, loss_weights: LossWeights) -> str | None:
        """The group that a parameter's gradient is clipped in, or None if its task is idle."""

    def parameters(self) -> Iterator[nn.Parameter]: ...
