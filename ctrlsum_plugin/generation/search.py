"""The settings and the results of a search. This file needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ctrlsum_plugin.core.document import Passage
from ctrlsum_plugin.core.errors import InputError


@dataclass(frozen=True)
class SearchConfig:
    """The fields are fairseq's flags, with their defaults, except for the last three."""

    beam: int = 5
    nbest: int = 1
    lenpen: float = 1.0
    min_len: int = 1
    max_len_a: float = 0.0
    max_len_b: int = 200
    no_repeat_ngram_size: int = 0
    words: int = 0
    """The number of words to aim at, for a generator with a length embedding. 0 leaves it free."""
    hierarchical: bool = False
    """Whether to take the set of outputs that tell one story, as `hierarchy.py` describes."""
    shortlist: bool = False
    """Whether, in int8, to score only the source's tokens and the common ones, which is faster."""

    def __post_init__(self) -> None:
        if not 1 <= self.nbest <= self.beam:
            raise InputError(f"--nbest ({self.nbest}) must be from 1 to --beam ({self.beam})")
        if self.max_len_a == 0 and self.min_len > self.max_len_b:
            raise InputError(f"--min-len ({self.min_len}) is above --max-len-b ({self.max_len_b})")


def default_search(
    limit: int | None, given: Mapping[str, Any] | None = None, *, needs_beam: bool = False
) -> SearchConfig:
    """The search that validation scores, changed by the settings that are `given`.

    It is greedy, repeats no trigram, and stops at `limit`, the most tokens that training read of
    a reference; a label has none. Whatever needs several candidates gets fairseq's beam.
    """
    given = given or {}
    needs_beam = needs_beam or given.get("hierarchical", False)
    is_greedy = limit and not needs_beam and given.get("nbest", 1) == 1
    defaults = {"beam": 1 if is_greedy else SearchConfig.beam, "no_repeat_ngram_size": 3}
    if limit and given.get("min_len", 0) < limit:
        defaults["max_len_b"] = limit
    return SearchConfig(**{**defaults, **given})


class Hypothesis(NamedTuple):
    ids: list[int]
    score: float
    """The log-probability over length ** lenpen, the closing EOS included in both."""
    log_probabilities: list[float]
    places: Sequence[int] = ()
    """The source position that each id attended to most, if alignments were asked for."""


class Candidate(NamedTuple):
    text: Passage
    score: float
    positional_scores: Sequence[float]
    alignment: Sequence[tuple[int, int]] = ()
    """Pairs of a source word's index and a generated word's, if alignments were asked for."""
