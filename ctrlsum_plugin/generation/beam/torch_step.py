"""Run a batch of beam searches with a torch generator, on its device."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ctrlsum_plugin.generation.beam import PLAIN, Search, Strategy, TopTokens
from ctrlsum_plugin.generation.generator import Decoding
from ctrlsum_plugin.generation.search import Hypothesis, SearchConfig


def beam_search(
    decoding: Decoding,
    source_lengths: Sequence[int],
    config: SearchConfig,
    device: torch.device,
    strategy: Strategy = PLAIN,
    prefixes: Sequence[Sequence[int]] = (),
) -> list[list[Hypothesis]]:
    """Each document's best hypotheses, best first. One that is done leaves the batch."""
    searches = live = [
        Search(config, length, decoding.end, strategy, prefixes[row] if prefixes else ())
        for row, length in enumerate(source_lengths)
    ]
    memory, state = decoding.memory, decoding.state
    banned = torch.tensor(decoding.banned, dtype=torch.long, device=device)
    previous = torch.full((len(live), config.beam), decoding.first, device=device)
    in_place = list(range(config.beam))
    while True:
        probabilities, attention, state = decoding.step(memory, state, previous)
        attention = attention if strategy.aligned else None
        found = _options(live, probabilities, attention, banned, strategy)
        for search, options in zip(live, found, strict=True):
            search.advance(options[: len(search.beams)])
        kept = [row for row, search in enumerate(live) if search.beams]
        if not kept:
            return [search.best() for search in searches]
        if len(kept) < len(live):
            live = [live[row] for row in kept]
            memory, state = _select((memory, state), torch.tensor(kept, device=device))
        # A document keeps its K rows though it has fewer beams. The spare ones are not read.
        parents = [[beam.parent for beam in s.beams] + in_place[len(s.beams) :] for s in live]
        if any(own != in_place for own in parents):
            rows = torch.arange(len(live), device=device)[:, None]
            state = _select(state, (rows, torch.tensor(parents, device=device)))
        last = [[b.ids[-1] for b in s.beams] + [s.end] * (config.beam - len(s.beams)) for s in live]
        previous = torch.tensor(last, device=device)


def _options(
    searches: Sequence[Search],
    probabilities: Tensor,
    attention: Tensor | None,
    banned: Tensor,
    strategy: Strategy,
) -> list[list[TopTokens]]:
    """Each beam's best tokens, from probabilities [B, K, V]. Only those leave the device."""
    size, beams, vocabulary = probabilities.shape
    forced_ids = banned.new_tensor([search.forced_id for search in searches])
    forced = probabilities.gather(2, forced_ids[:, None, None].expand(size, beams, 1))
    blocked = [
        (row, rank, i)
        for row, search in enumerate(searches)
        for rank, beam in enumerate(search.beams)
        for i in search.blocked(beam.ids)
    ]
    probabilities.index_fill_(2, banned, 0)
    probabilities[banned.new_tensor(blocked).view(len(blocked), 3).unbind(1)] = 0
    if strategy.draw:
        # Where all is blocked, any token may be drawn: the search will not take it.
        is_open = probabilities.sum(dim=2, keepdim=True) > 0
        ids = strategy.draw(probabilities.where(is_open, 1))[..., None]
        best = probabilities.gather(2, ids)
    else:
        # They are enough for a diverse group too, since the others hold at most K - width tokens.
        best, ids = probabilities.topk(min(beams + 1, vocabulary))
    places = ids[..., 0] if attention is None else attention.argmax(dim=2)
    parts = (part.tolist() for part in (ids, best.log(), forced[..., 0].log(), places))
    return [list(map(TopTokens, *document)) for document in zip(*parts, strict=True)]


def _select(nest: Any, index: Any) -> Any:
    if isinstance(nest, dict):
        return {key: _select(part, index) for key, part in nest.items()}
    if isinstance(nest, tuple | list):
        return getattr(nest, "_make", type(nest))(_select(part, index) for part in nest)
    return nest[index] if isinstance(nest, Tensor) else nest
