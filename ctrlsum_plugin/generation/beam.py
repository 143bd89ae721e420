"""The best outputs: of a text by batched beam search over any step function, and of a label."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from ctrlsum_plugin.generation.generator import Decoding
from ctrlsum_plugin.generation.search import Hypothesis, SearchConfig

# Asking a GPU which documents are done means waiting for it, so that is not done at every step.
_STEPS_BETWEEN_WAITS = 8


def best_classes(logits: Tensor, nbest: int) -> list[list[Hypothesis]]:
    """Each document's likeliest classes, best first, from logits [B, classes]."""
    scores, classes = logits.log_softmax(dim=1).topk(min(nbest, logits.size(1)))
    return [
        [Hypothesis([label], score, [score]) for label, score in zip(*ranked, strict=True)]
        for ranked in zip(classes.tolist(), scores.tolist(), strict=True)
    ]


def beam_search(
    decoding: Decoding, source_lengths: Sequence[int], config: SearchConfig, device: torch.device
) -> list[list[Hypothesis]]:
    """Each document's best hypotheses, best first.

    As in fairseq, a document is done when `beam` hypotheses have ended; it then leaves the batch.
    """
    beam, memory, state = config.beam, decoding.memory, decoding.state
    banned = torch.tensor([decoding.end, *decoding.banned], device=device)
    limits = [int(config.max_len_a * size + config.max_len_b) for size in source_lengths]
    max_len = torch.tensor(limits, device=device).clamp(min=config.min_len)
    finished = _Finished(len(limits), beam, max(config.min_len, *limits), device)
    documents = rows = torch.arange(len(limits), device=device)[:, None]
    tokens = torch.full((len(documents), beam, 1), decoding.first, device=device)
    # Running totals after each token. The beams start out equal, so only the first is alive.
    totals = torch.zeros(len(documents), beam, 1, device=device)
    totals[:, 1:] = -math.inf
    for length in range(finished.longest + 1):
        probabilities, _, state = decoding.step(memory, state, tokens[..., -1])
        scores, parents, words = _candidates(
            probabilities, tokens, totals, max_len, config, decoding.end, banned
        )
        origin, ends = (rows, parents[:, :beam]), words == decoding.end
        paths = torch.cat([totals[origin], scores[:, :beam, None]], dim=2)
        ended = (ends & scores.isfinite())[:, :beam]
        is_full = finished.add(documents, ended, tokens[origin][..., 1:], paths)

        scores, best = scores.masked_fill(ends, -math.inf).topk(beam, dim=1)
        origin = (rows, parents.gather(1, best))
        tokens = torch.cat([tokens[origin], words.gather(1, best)[..., None]], dim=2)
        totals = torch.cat([totals[origin], scores[..., None]], dim=2)
        state = _select(state, origin)
        if device.type == "cpu" or (length + 1) % _STEPS_BETWEEN_WAITS == 0:
            kept = (scores[:, 0].isfinite() & ~is_full).nonzero()[:, 0]
            if not len(kept):
                break
            if len(kept) < len(documents):
                memory, state, rows = _select(memory, kept), _select(state, kept), rows[: len(kept)]
                documents, max_len = documents[kept], max_len[kept]
                tokens, totals = tokens[kept], totals[kept]
    return [found[: config.nbest] for found in finished.ranked(config.lenpen)]


class _Finished:
    """Each document's first K hypotheses to end, kept on the device. Slot K takes all others."""

    def __init__(self, documents: int, beam: int, longest: int, device: torch.device) -> None:
        self.beam, self.longest = beam, longest
        self.counts = torch.zeros(documents, dtype=torch.long, device=device)
        self.lengths = self.counts.new_zeros(documents, beam + 1)
        self.tokens = self.counts.new_empty(documents, beam + 1, longest)
        self.totals = torch.empty(documents, beam + 1, longest + 2, device=device)

    def add(self, documents: Tensor, ended: Tensor, tokens: Tensor, totals: Tensor) -> Tensor:
        """Keep the candidates [B, K] that `ended`. Gives [B]: whether a document has enough."""
        counts, length = self.counts[documents] + ended.cumsum(dim=1), tokens.size(2)
        slots = (counts - 1).where(ended, self.beam).clamp(max=self.beam)
        self.tokens[documents, slots, :length] = tokens
        self.totals[documents, slots, : length + 2] = totals
        self.lengths[documents, slots] = torch.full_like(slots, length)
        self.counts[documents] = counts[:, -1:].clamp(max=self.beam)
        return counts[:, -1] >= self.beam

    def ranked(self, lenpen: float) -> Iterator[list[Hypothesis]]:
        parts = (self.counts, self.lengths, self.tokens, self.totals.diff(dim=2))
        for count, lengths, tokens, logs in zip(*(p.cpu().numpy() for p in parts), strict=True):
            found = []
            for slot, length in enumerate(lengths[:count].tolist()):
                own = logs[slot, : length + 1].tolist()
                score = sum(own) / len(own) ** lenpen
                found.append(Hypothesis(tokens[slot, :length].tolist(), score, own))
            yield sorted(found, key=lambda item: -item.score)


def _candidates(
    probabilities: Tensor,
    tokens: Tensor,
    totals: Tensor,
    max_len: Tensor,
    config: SearchConfig,
    end: int,
    banned: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    """The 2K best continuations: their totals, beams and words. At most K of them are EOS."""
    length = tokens.size(2) - 1
    stopping = probabilities[..., end].clamp(min=torch.finfo(torch.float32).tiny).log()
    # No special symbol is ever written as a word.
    probabilities.index_fill_(2, banned, 0)
    _ban_repeats(probabilities, tokens[..., 1:], config.no_repeat_ngram_size, end)
    # Logarithms are taken only of each beam's best words, not of the whole vocabulary.
    best, words = probabilities.topk(min(config.beam, probabilities.size(2)), dim=2)
    going_on = best.log().masked_fill((length >= max_len)[:, None, None], -math.inf)
    if length < config.min_len:
        # A beam with no word left to write may stop early, or its document would have no output.
        stopping = stopping.masked_fill(best[..., 0] > 0, -math.inf)
    scores = totals[..., -1:] + torch.cat([going_on, stopping[..., None]], dim=2)
    words = torch.cat([words, torch.full_like(words[..., :1], end)], dim=2)
    scores, chosen = scores.flatten(1).topk(2 * config.beam, dim=1)
    return scores, chosen // words.size(2), words.flatten(1).gather(1, chosen)


def _ban_repeats(probabilities: Tensor, written: Tensor, n: int, end: int) -> None:
    """Zero each word that would complete an n-gram which its beam has written before."""
    if 0 < n <= written.size(2):
        grams = written.unfold(2, n, 1)
        repeats = (grams[..., :-1] == grams[:, :, -1:, 1:]).all(dim=-1)
        probabilities.scatter_(2, grams[..., -1].where(repeats, end), 0.0)


def _select(nest: Any, index: Any) -> Any:
    if isinstance(nest, dict):
        return {key: _select(part, index) for key, part in nest.items()}
    if isinstance(nest, tuple | list):
        return getattr(nest, "_make", type(nest))(_select(part, index) for part in nest)
    return nest[index] if isinstance(nest, Tensor) else nest
