"""What training and writing ask of a generator. `pointer/` holds one."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from torch import Tensor

from ctrlsum_plugin.generation.search import Hypothesis, SearchConfig

MASKED = -1e4
"""The score of padding: nothing after a softmax, yet finite even in half precision."""

Padded = tuple[Tensor, Tensor]
"""Ids [B, T] and lengths [B]. A length of 0 marks a document that lacks the output."""


class Taught(NamedTuple):
    """What one task gives when it is shown its target."""

    nll: Tensor
    """[B]: the mean over the target's tokens; 0 for a document with no target."""
    scores: Tensor
    """[B, T, S]: the attention scores e, before the softmax; `MASKED` at the source's padding."""
    steps: Tensor
    """[B, T]: false at padding."""


class Plan(NamedTuple):
    """The weight of each loss in one update. A task that is not named sits idle."""

    tasks: dict[str, float]
    coverage: dict[str, float]
    consistency: float = 0.0


class Generator(Protocol):
    """A torch module that reads sources, given as ids [B, S] and lengths [B]."""

    def forward(
        self, source: Tensor, lengths: Tensor, targets: Mapping[str, Padded], coverage: bool
    ) -> dict[str, Taught]:
        """Teach the tasks in `targets`."""

    def generate(
        self, source: Tensor, lengths: Tensor, searches: Mapping[str, SearchConfig]
    ) -> dict[str, list[list[Hypothesis]]]:
        """For each output in `searches`, each document's hypotheses, best first."""

    def group_of(self, parameter: str, plan: Plan) -> str | None:
        """The group that a parameter's gradient is clipped in; None if `plan` leaves it idle."""
