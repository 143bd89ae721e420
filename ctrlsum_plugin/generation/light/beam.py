"""The search of `generation/beam.py` in numpy. The two must keep to the same rules."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ctrlsum_plugin.generation.search import Hypothesis, SearchConfig

Step = Callable[[NDArray, NDArray, NDArray], NDArray]
"""From the documents that go on [B], the beams that their beams continue [B, K] and all that those
have written [B, K, T], to probabilities [B, K, V], which the search overwrites."""


def beam_search(
    step: Step, source_lengths: Sequence[int], config: SearchConfig, end: int, banned: Sequence[int]
) -> list[list[Hypothesis]]:
    """Each document's best hypotheses, best first. It is done when `beam` of them have ended."""
    beam, unwritten = config.beam, np.array([end, *banned])
    limits = [int(config.max_len_a * size + config.max_len_b) for size in source_lengths]
    max_len = np.array(limits).clip(min=config.min_len)
    finished: list[list[Hypothesis]] = [[] for _ in source_lengths]
    documents = np.arange(len(finished))
    parents = np.zeros((len(documents), beam), np.int64)
    tokens = np.zeros((len(documents), beam, 0), np.int64)
    # Running totals after each token. The beams start out equal, so only the first is alive.
    totals = np.zeros((len(documents), beam, 1), np.float32)
    totals[:, 1:] = -np.inf
    while len(documents):
        probabilities = step(documents, parents, tokens)
        words, logs = _continuations(probabilities, tokens, max_len[documents], config, unwritten)
        scores = (totals[..., -1:] + logs).reshape(len(documents), -1)
        ranked = np.argsort(-scores, axis=1, kind="stable")
        rows = np.arange(len(documents))[:, None]
        scores, words = scores[rows, ranked], words.reshape(scores.shape)[rows, ranked]
        parents, ends = ranked // logs.shape[2], words == end

        for row, rank in np.argwhere((ends & np.isfinite(scores))[:, :beam]):
            origin = row, parents[row, rank]
            own = np.diff(totals[origin], append=scores[row, rank]).tolist()
            score = sum(own) / len(own) ** config.lenpen
            finished[documents[row]].append(Hypothesis(tokens[origin].tolist(), score, own))

        scores[ends] = -np.inf
        best = rows, np.argsort(-scores, axis=1, kind="stable")[:, :beam]
        scores, parents = scores[best], parents[best]
        tokens = np.dstack([tokens[rows, parents], words[best]])
        totals = np.dstack([totals[rows, parents], scores])
        kept = np.isfinite(scores[:, 0]) & [len(finished[i]) < beam for i in documents]
        documents, parents, tokens, totals = (a[kept] for a in (documents, parents, tokens, totals))
    return [sorted(found[:beam], key=lambda h: -h.score)[: config.nbest] for found in finished]


def _continuations(
    probabilities: NDArray,
    tokens: NDArray,
    max_len: NDArray,
    config: SearchConfig,
    unwritten: NDArray,
) -> tuple[NDArray, NDArray]:
    """Each beam's K best words, then the end, `unwritten[0]`: their ids and log-probabilities."""
    length, end = tokens.shape[2], unwritten[0]
    words = np.full((*tokens.shape[:2], config.beam + 1), end)
    chances = np.empty(words.shape, np.float32)
    chances[..., -1] = probabilities[..., end].clip(min=np.finfo(np.float32).tiny)
    probabilities[..., unwritten] = 0
    if 0 < (n := config.no_repeat_ngram_size) <= length:
        grams = sliding_window_view(tokens, n, axis=2)
        repeats = (grams[..., :-1] == grams[:, :, -1:, 1:]).all(axis=-1)
        np.put_along_axis(probabilities, np.where(repeats, grams[..., -1], end), 0, axis=2)
    # For a beam of any usual size, this is several times as fast as a partition.
    rows, beams = np.arange(len(tokens))[:, None], np.arange(config.beam)
    for rank in range(config.beam):
        words[..., rank] = best = probabilities.argmax(axis=2)
        chances[..., rank] = probabilities[rows, beams, best]
        probabilities[rows, beams, best] = 0
    if length < config.min_len:
        # A beam with no word left to write may stop early, or its document would have no output.
        chances[chances[..., 0] > 0, -1] = 0
    chances[length >= max_len, :, :-1] = 0
    with np.errstate(divide="ignore"):
        return words, np.log(chances)
