"""Beam search for one document's text, whatever runs the model. It needs no torch.

A model's step scores each of `Search.beams`, and passes their `TopTokens` to `Search.advance`.
`torch_step.py` does so for any torch generator, and `onnx/step.py` for a backbone in int8.

The beams stand in groups, which search side by side. Plain beam search has one group, diverse
beam search several, and sampling a group for each beam.
"""

import math
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from ctrlsum_plugin.generation.search import Hypothesis, SearchConfig

# A token that must be written gets at least this, so that every score is finite.
_LEAST_LOG = math.log(2**-126)


class Strategy(NamedTuple):
    groups: int = 1
    diversity: float = 0.0
    """What a token costs a group for each beam of an earlier group that takes it at the same step
    (Vijayakumar et al., 2016). It steers the choice, and is no part of a score."""
    draw: Callable[[Any], Any] | None = None
    """Samples ids [B, K] from a tensor of probabilities [B, K, V]. Each beam is then a group."""
    aligned: bool = False
    """Whether to record where in the source each token looked."""


PLAIN = Strategy()
EVERY_BEAM = 0
"""The value of `Strategy.groups` that makes each beam a group, however many there are."""


class Beam(NamedTuple):
    group: int
    parent: int = 0
    """Its place among the beams of the step before."""
    ids: tuple[int, ...] = ()
    log_probabilities: tuple[float, ...] = ()
    total: float = 0.0
    places: tuple[int, ...] = ()


class TopTokens(NamedTuple):
    """The model's best choices for one beam's next token."""

    ids: Sequence[int]
    """The likeliest that are not blocked: `beam + 1` of them, or the one that was sampled."""
    log_probabilities: Sequence[float]
    forced: float
    """The log-probability of `Search.forced_id`, blocked or not."""
    place: int = 0
    """The source token that it attends to most."""


class Search:
    """As in fairseq, a group is done when as many hypotheses have ended as it has beams. All
    start with `prefix`, whatever the limits and blocks."""

    def __init__(
        self,
        config: SearchConfig,
        source_length: int,
        end: int,
        strategy: Strategy = PLAIN,
        prefix: Sequence[int] = (),
    ) -> None:
        self.config, self.end, self._strategy, self._prefix = config, end, strategy, prefix
        self.max_len = max(int(config.max_len_a * source_length + config.max_len_b), config.min_len)
        groups = config.beam if strategy.draw or strategy.groups == EVERY_BEAM else strategy.groups
        self._width = config.beam // groups
        self._ended: list[list[Beam]] = [[] for _ in range(groups)]
        self.beams = [Beam(group, group) for group in range(groups)]
        """The unfinished beams, all of one length. The search is over when there are none."""

    @property
    def forced_id(self) -> int:
        """What a beam writes if it has no choice: the prefix's next token, or else the end."""
        length = len(self.beams[0].ids)
        return self._prefix[length] if length < len(self._prefix) else self.end

    def blocked(self, ids: tuple[int, ...]) -> list[int]:
        """What may not follow `ids`: a token that repeats an n-gram, or too early an end."""
        blocked = [self.end] * (len(ids) < self.config.min_len)
        n = self.config.no_repeat_ngram_size
        # Most last tokens are new, and then there is nothing to look for.
        if 0 < n <= len(ids) and (n == 1 or ids.count(ids[-1]) > 1):
            tail = ids[len(ids) - n + 1 :]
            blocked += [
                ids[at]
                for at in range(n - 1, len(ids))
                if (n == 1 or ids[at - 1] == ids[-1]) and ids[at - n + 1 : at] == tail
            ]
        return blocked

    def advance(self, options: Sequence[TopTokens]) -> None:
        """Add a token to the beams, given the options of each."""
        width, diversity = self._width, self._strategy.diversity
        taken: list[int] = []
        ranked: list[list[tuple[float, int, int, float]]] = [[] for _ in self._ended]
        for row, (beam, own) in enumerate(zip(self.beams, options, strict=True)):
            ranked[beam.group] += [
                (-beam.total - log, row, i, log) for i, log in self._allowed(own)
            ]
        unfinished = []
        for choices, ended in zip(ranked, self._ended, strict=True):
            if diversity:
                choices.sort(key=lambda choice: choice[0] + diversity * taken.count(choice[2]))
                taken += [choice[2] for choice in choices[:width]]
            else:
                choices.sort(key=itemgetter(0))
            last = [choice for choice in choices[:width] if choice[2] == self.end]
            ended += [self._extended(options, *choice) for choice in last[: width - len(ended)]]
            if len(ended) < width:
                best = [choice for choice in choices[: 2 * width] if choice[2] != self.end]
                unfinished += [self._extended(options, *choice) for choice in best[:width]]
        self.beams = unfinished

    def best(self) -> list[Hypothesis]:
        """The n best finished hypotheses, best first."""
        found = [
            Hypothesis(
                list(beam.ids[:-1]),
                beam.total / len(beam.ids) ** self.config.lenpen,
                list(beam.log_probabilities),
                list(beam.places[:-1]) if self._strategy.aligned else (),
            )
            for ended in self._ended
            for beam in ended
        ]
        return sorted(found, key=lambda one: -one.score)[: self.config.nbest]

    def _allowed(self, options: TopTokens) -> list[tuple[int, float]]:
        """The tokens that a beam may take. If all are blocked it ends, so that it is not lost."""
        pairs = zip(options.ids, options.log_probabilities, strict=True)
        is_free = len(self._prefix) <= len(self.beams[0].ids) < self.max_len
        free = [pair for pair in pairs if pair[1] > -math.inf] if is_free else []
        return free or [(self.forced_id, max(options.forced, _LEAST_LOG))]

    def _extended(
        self, options: Sequence[TopTokens], cost: float, row: int, i: int, log: float
    ) -> Beam:
        group, _, ids, logs, _, places = self.beams[row]
        places = (*places, options[row].place) if self._strategy.aligned else ()
        return Beam(group, row, (*ids, i), (*logs, log), -cost, places)
