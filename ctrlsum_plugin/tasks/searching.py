"""Turn the flags of `fairseq-generate` into search settings and decoding constraints."""

import logging
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from fairseq.data import Dictionary
from fairseq.dataclass.configs import GenerationConfig
from fairseq.search import Sampling
from torch import Tensor

from ctrlsum_plugin import compat
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import LABELS
from ctrlsum_plugin.generation.beam import Strategy
from ctrlsum_plugin.generation.generate import DecodingConstraints
from ctrlsum_plugin.generation.search import SearchConfig, default_search

_SEARCH_FLAGS = [item.name for item in fields(SearchConfig)]
GENERATION_FLAGS = (
    *_SEARCH_FLAGS,
    *("sampling", "sampling_topk", "sampling_topp", "temperature"),
    *("diverse_beam_groups", "diverse_beam_strength"),
    *("prefix_size", "score_reference", "print_alignment"),
)

logger = logging.getLogger(__name__)


def search_config(flags: Any, task: Any, limit: int | None) -> SearchConfig:
    """The search that validation uses, with the given flags applied. `task` is the task's
    config."""
    given = compat.given_generation_flags(flags, task.given_flags)
    given = {name: given[name] for name in _SEARCH_FLAGS if name in given}
    given["hierarchical"] = task.hierarchical_search
    needs_beam = task.consistent or flags.diverse_beam_groups > 0
    search = default_search(limit, given, needs_beam=needs_beam)
    # fairseq has already logged its own defaults, and will print this beam beside the score.
    flags.beam = search.beam
    logger.info(
        f"searching with --beam {search.beam} --no-repeat-ngram-size "
        f"{search.no_repeat_ngram_size} --min-len {search.min_len} --max-len-b {search.max_len_b}"
    )
    return search


def constraints_from(flags: Any, output: str) -> DecodingConstraints:
    _check(flags, output)
    strategy = Strategy(aligned=bool(flags.print_alignment))
    if flags.sampling:
        strategy = strategy._replace(draw=sampler(flags.sampling_topk, flags.sampling_topp))
    elif flags.diverse_beam_groups > 0:
        # fairseq's DiverseBeamSearch is not used: its two builds differ, and both leave the
        # diversity penalty in the scores.
        groups, diversity = flags.diverse_beam_groups, flags.diverse_beam_strength
        strategy = strategy._replace(groups=groups, diversity=diversity)
    return DecodingConstraints(strategy, flags.prefix_size, flags.score_reference)


def _check(flags: Any, output: str) -> None:
    top_k, top_p, groups = flags.sampling_topk, flags.sampling_topp, flags.diverse_beam_groups
    if not flags.temperature > 0:
        raise InputError("--temperature must be above 0")
    if not ((top_k > 0 or top_k == -1) and (0 < top_p <= 1 or top_p == -1)):
        raise InputError("--sampling-topk must be 1 or more, and --sampling-topp in (0, 1]")
    if max(top_k, top_p) > 0 and not flags.sampling:
        raise InputError("--sampling-topk and --sampling-topp need --sampling")
    if flags.prefix_size < 0 or not flags.diverse_beam_strength >= 0:
        raise InputError("--prefix-size and --diverse-beam-strength must be 0 or more")
    if groups > 0 and flags.beam % groups:
        raise InputError(f"--beam ({flags.beam}) must be a multiple of --diverse-beam-groups")
    if groups < 1 and flags.diverse_beam_strength != GenerationConfig.diverse_beam_strength:
        raise InputError("--diverse-beam-strength needs --diverse-beam-groups")
    if flags.print_alignment == "soft":
        raise InputError("--print-alignment soft is not supported; use hard")
    if flags.sampling and groups > 0:
        raise InputError("--sampling cannot be combined with --diverse-beam-groups; choose one")
    searching = {
        "--sampling": flags.sampling,
        "--diverse-beam-groups": groups > 0,
        "--prefix-size": flags.prefix_size,
    }
    for name in filter(searching.get, searching):
        if flags.score_reference:
            raise InputError(f"--score-reference cannot be combined with {name}; choose one")
    for name, is_given in (searching | {"--print-alignment": flags.print_alignment}).items():
        if is_given and output in LABELS:
            raise InputError(f"{name} is for a text, not for --output-field {output}; leave it out")


def sampler(top_k: int, top_p: float) -> Callable[[Tensor], Tensor]:
    nucleus = Sampling(Dictionary(), sampling_topp=top_p)

    def draw(probabilities: Tensor) -> Tensor:
        ids = None
        # Top-k is applied here, because fairseq's Sampling ignores it when top-p is set.
        if 0 < top_k < probabilities.size(2):
            probabilities, ids = probabilities.topk(top_k)
        # Banned tokens have removed some probability, and top-p is a share of what is left.
        logs = (probabilities / probabilities.sum(dim=2, keepdim=True)).log()
        # Each beam is passed to fairseq as a separate document at its first step.
        _, drawn, _ = nucleus.step(0, logs.flatten(0, 1)[:, None], None)
        drawn = drawn.view(*logs.shape[:2], 1)
        return (drawn if ids is None else ids.gather(2, drawn))[..., 0]

    return draw
