"""Batched search for a text, over any step function.

A document's K beams stand in G groups, which search side by side. Plain beam search has one
group, diverse beam search several, and sampling a group for each beam.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ctrlsum_plugin.generation.generator import Decoding
from ctrlsum_plugin.generation.search import Hypothesis, SearchConfig

# Asking a GPU which documents are done means waiting for it, so that is not done at every step.
_STEPS_BETWEEN_WAITS = 8
_FREE = -1
_LEAST = torch.finfo(torch.float32).tiny


class Strategy(NamedTuple):
    groups: int = 1
    diversity: float = 0.0
    """What a word costs a group for each beam of an earlier group that takes it at the same step
    (Vijayakumar et al., 2016). It steers the choice, and is no part of a score."""
    draw: Callable[[Tensor], Tensor] | None = None
    """Samples ids [B, K] from probabilities [B, K, V]. Each beam is then a group."""
    aligned: bool = False
    """Whether to record where in the source each word looked."""


PLAIN = Strategy()
EVERY_BEAM = 0
"""As `Strategy.groups`: each beam is a group, however many there are."""


def beam_search(
    decoding: Decoding,
    source_lengths: Sequence[int],
    config: SearchConfig,
    device: torch.device,
    strategy: Strategy = PLAIN,
    prefixes: Sequence[Sequence[int]] = (),
) -> list[list[Hypothesis]]:
    """Each document's best hypotheses, best first. They start with its prefix, whatever the
    limits and bans.

    As in fairseq, a document is done when `beam` hypotheses have ended; it then leaves the batch.
    """
    memory, state, size = decoding.memory, decoding.state, len(source_lengths)
    groups = config.beam if strategy.draw or strategy.groups == EVERY_BEAM else strategy.groups
    width = config.beam // groups
    rules = _Rules(decoding, source_lengths, config, prefixes, device)
    finished = _Finished(size, groups, width, rules.longest, device)
    documents = torch.arange(size, device=device)
    rows = documents[:, None, None]
    # Each token's id, and the place in the source that it came from.
    trails = torch.full((size, config.beam, 1, 2), decoding.first, device=device)
    # Running totals after each token. A group's beams start out equal, so only its first is alive.
    totals = torch.full((size, config.beam, 1), -math.inf, device=device)
    totals[:, ::width] = 0
    for length in range(rules.longest + 1):
        probabilities, attention, state = decoding.step(memory, state, trails[:, :, -1, 0])
        logs, words = rules.options(probabilities, trails[:, :, 1:, 0], documents, strategy.draw)
        scores, parents, words = _best(totals[..., -1:] + logs, words, groups, strategy.diversity)
        origin, ends = (rows, parents[..., :width]), words == decoding.end
        paths = torch.cat([totals[origin], scores[..., :width, None]], dim=3)
        ended = (ends & scores.isfinite())[..., :width]
        is_full = finished.add(documents, ended, trails[origin][..., 1:, :], paths)

        best = ends.byte().argsort(dim=2, stable=True)[..., :width]
        scores = scores.masked_fill(ends | is_full, -math.inf)
        scores, parents, words = (x.gather(2, best).flatten(1) for x in (scores, parents, words))
        origin = (rows[..., 0], parents)
        is_aligned = strategy.aligned and attention is not None
        places = attention.argmax(dim=2)[origin] if is_aligned else words  # type: ignore[union-attr]
        trails = torch.cat([trails[origin], torch.stack([words, places], 2)[:, :, None]], dim=2)
        totals = torch.cat([totals[origin], scores[..., None]], dim=2)
        # A group of one is its own parent.
        state = _select(state, origin) if width > 1 else state
        if device.type == "cpu" or (length + 1) % _STEPS_BETWEEN_WAITS == 0:
            kept = scores.isfinite().any(dim=1).nonzero()[:, 0]
            if not len(kept):
                break
            if len(kept) < len(documents):
                going_on = (memory, state, documents, trails, totals)
                memory, state, documents, trails, totals = _select(going_on, kept)
                rows = rows[: len(kept)]
    return [found[: config.nbest] for found in finished.ranked(config.lenpen, strategy.aligned)]


class _Rules:
    """What a beam may write next."""

    def __init__(
        self,
        decoding: Decoding,
        source_lengths: Sequence[int],
        config: SearchConfig,
        prefixes: Sequence[Sequence[int]],
        device: torch.device,
    ) -> None:
        self.config, self.end = config, decoding.end
        self.banned = torch.tensor([decoding.end, *decoding.banned], device=device)
        limits = [int(config.max_len_a * size + config.max_len_b) for size in source_lengths]
        self.max_len = torch.tensor(limits, device=device).clamp(min=config.min_len)
        steps = max(map(len, prefixes), default=0)
        padded = [[*prefix, *[_FREE] * (steps - len(prefix))] for prefix in prefixes]
        self.prefixes = torch.tensor(padded, dtype=torch.long, device=device) if steps else None
        self.longest = max(config.min_len, steps, *limits)

    def options(
        self,
        probabilities: Tensor,
        written: Tensor,
        documents: Tensor,
        draw: Callable[[Tensor], Tensor] | None,
    ) -> tuple[Tensor, Tensor]:
        """Each beam's few continuations [B, K, C]: their log-probabilities and ids."""
        length = written.size(2)
        if self.prefixes is None or length >= self.prefixes.size(1):
            return self._free(probabilities, written, documents, draw)
        given = self.prefixes[documents, length, None, None].expand(*written.shape[:2], 1)
        forced = probabilities.gather(2, given.clamp(min=0)).clamp(min=_LEAST).log()
        logs, words = self._free(probabilities, written, documents, draw)
        alone = torch.cat([forced, torch.full_like(logs[..., 1:], -math.inf)], dim=2)
        return logs.where(given == _FREE, alone), words.where(given == _FREE, given)

    def _free(
        self,
        probabilities: Tensor,
        written: Tensor,
        documents: Tensor,
        draw: Callable[[Tensor], Tensor] | None,
    ) -> tuple[Tensor, Tensor]:
        length = written.size(2)
        is_over = (length >= self.max_len[documents])[:, None, None]
        stopping = probabilities[..., self.end, None].clamp(min=_LEAST)
        probabilities.index_fill_(2, self.banned, 0)
        self._ban_repeats(probabilities, written)
        # Logarithms are taken only of each beam's best words, not of the whole vocabulary. K of
        # them are enough for a diverse group too, since the others can hold only K - width.
        best, words = probabilities.topk(
            1 if draw else min(self.config.beam, probabilities.size(2))
        )
        if length < self.config.min_len:
            # A beam with no word left to write may stop early, or its document might get nothing.
            stopping = stopping.masked_fill(best[..., :1] > 0, 0)
        if draw:
            probabilities[..., self.end, None] = stopping
            words = draw(probabilities)[..., None].masked_fill(is_over, self.end)
            return probabilities.gather(2, words).log(), words
        logs = torch.cat([best.masked_fill(is_over, 0), stopping], dim=2).log()
        return logs, torch.cat([words, torch.full_like(words[..., :1], self.end)], dim=2)

    def _ban_repeats(self, probabilities: Tensor, written: Tensor) -> None:
        """Zero each word that would complete an n-gram which its beam has written before."""
        n = self.config.no_repeat_ngram_size
        if 0 < n <= written.size(2):
            grams = written.unfold(2, n, 1)
            repeats = (grams[..., :-1] == grams[:, :, -1:, 1:]).all(dim=-1)
            probabilities.scatter_(2, grams[..., -1].where(repeats, self.end), 0.0)


def _best(
    scores: Tensor, words: Tensor, groups: int, diversity: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Of the options [B, K, C], each group's best [B, G, 2 * width], best first: their totals,
    beams and words. At most half of them end."""
    size, beam, options = scores.shape
    width = beam // groups
    scores, words = scores.view(size, groups, -1), words.view(size, groups, -1)
    ranks = scores.clone() if diversity else scores
    for later in range(1, groups if diversity else 0):
        best, chosen = ranks[:, later - 1].topk(width)
        taken = words[:, later - 1].gather(1, chosen).where(best.isfinite(), _FREE)
        ranks[:, later:] -= diversity * (words[:, later:, :, None] == taken[:, None, None]).sum(3)
    chosen = ranks.topk(min(2, options) * width).indices
    firsts = torch.arange(0, beam, width, device=scores.device)[:, None]
    return scores.gather(2, chosen), firsts + chosen // options, words.gather(2, chosen)


class _Finished:
    """Each group's first hypotheses to end, kept on the device. A spare slot takes all others."""

    def __init__(
        self, size: int, groups: int, width: int, longest: int, device: torch.device
    ) -> None:
        self.width, self.groups = width, torch.arange(groups, device=device)[:, None]
        self.counts = torch.zeros(size, groups, 1, dtype=torch.long, device=device)
        self.lengths = self.counts.new_zeros(size, groups, width + 1)
        self.trails = self.counts.new_empty(size, groups, width + 1, longest, 2)
        self.totals = torch.empty(size, groups, width + 1, longest + 2, device=device)

    def add(self, documents: Tensor, ended: Tensor, trails: Tensor, totals: Tensor) -> Tensor:
        """Keep the candidates [B, G, width] that `ended`. Gives [B, G, 1]: who has enough."""
        counts, length = self.counts[documents] + ended.cumsum(dim=2), trails.size(3)
        slots = (counts - 1).where(ended, self.width).clamp(max=self.width)
        at = (documents[:, None, None], self.groups, slots)
        self.trails[..., :length, :][at] = trails
        self.totals[..., : length + 2][at] = totals
        self.lengths[at] = torch.full_like(slots, length)
        self.counts[documents] = counts[..., -1:].clamp(max=self.width)
        return counts[..., -1:] >= self.width

    def ranked(self, lenpen: float, aligned: bool) -> Iterator[list[Hypothesis]]:
        is_used = torch.arange(self.width + 1, device=self.counts.device) < self.counts
        parts = (is_used, self.lengths, self.trails, self.totals.diff(dim=3))
        for used, *slots in zip(*(part.cpu().numpy() for part in parts), strict=True):
            found = []
            for length, trail, logs in zip(*(part[used] for part in slots), strict=True):
                (ids, places), own = trail[:length].T.tolist(), logs[: length + 1].tolist()
                score = sum(own) / len(own) ** lenpen
                found.append(Hypothesis(ids, score, own, places if aligned else ()))
            yield sorted(found, key=lambda item: -item.score)


def _select(nest: Any, index: Any) -> Any:
    if isinstance(nest, dict):
        return {key: _select(part, index) for key, part in nest.items()}
    if isinstance(nest, tuple | list):
        return getattr(nest, "_make", type(nest))(_select(part, index) for part in nest)
    return nest[index] if isinstance(nest, Tensor) else nest
