"""The tagger's input features: each utterance's words, and what changes around it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.inference.conversation.utterances import Utterance

BUCKETS = 1 << 14
_TOKEN = re.compile(r"[^\W_]+(?:'[^\W_]+)?|\?")
_TERM_BUCKETS, _SPEAKER_BUCKETS, _TERM_LETTERS = 512, 32, 6
_WIDTHS = (60, 250, 800)
"""Window sizes in words. A sixteenth and a sixth of the whole are added, for short meetings."""
_CUE_WIDTHS = (-30, 15, 50)
OWN_MEASURES = 10
"""The last ten measures describe the utterance itself: its length, speaker and position."""
MEASURES = 5 * (len(_WIDTHS) + 2) + OWN_MEASURES
CONTEXTS = len(_CUE_WIDTHS)


class Features(NamedTuple):
    ngrams: NDArray[np.int64]
    """[1 + G]: a padding entry, and then the hashed unigrams and bigrams of each utterance in
    turn."""
    edges: NDArray[np.int64]
    """[N + 1]: the number of n-grams before each utterance."""
    contexts: NDArray[np.int64]
    """[N, CONTEXTS, 2]: the ranges of `ngrams` just before each utterance, and from it on."""
    measures: NDArray[np.float32]
    """[N, MEASURES]"""
    places: NDArray[np.int64]
    """[N + 1]: the number of words before each utterance."""


def features_of(utterances: Sequence[Utterance]) -> Features:
    tokens = [_TOKEN.findall(one.text.lower().replace("’", "'")) for one in utterances]
    places = np.cumsum([0, *(max(len(own), 1) for own in tokens)])
    ngrams = [{*own, *map(" ".join, pairwise(["^", *own]))} for own in tokens]
    edges = np.cumsum([0, *map(len, ngrams)])
    hashes = [crc32(ngram.encode()) % BUCKETS for own in ngrams for ngram in sorted(own)]
    here = np.arange(len(tokens))
    reaches = [np.stack([here, _reach(places, width)], 1) for width in _CUE_WIDTHS]
    return Features(
        np.array([0, *hashes], np.int64),
        edges,
        edges[np.sort(np.stack(reaches, 1))],
        _measures(tokens, [one.speaker for one in utterances], places),
        places,
    )


def _reach(places: NDArray, width: float) -> NDArray:
    """[N]: the utterance that begins about that many words after each, or before it."""
    found = np.searchsorted(places, places[:-1] + width, "left" if width > 0 else "right")
    return (found - (width < 0)).clip(0, len(places) - 1)


def _measures(tokens: list[list[str]], speakers: list[str], places: NDArray) -> NDArray:
    total, sizes, here = places[-1], np.diff(places), np.arange(len(tokens))
    numbers = {name: number for number, name in enumerate(dict.fromkeys(speakers))}
    who = np.array([numbers[name] for name in speakers])
    opens_turn = np.diff(who, prepend=-1) != 0
    terms, firsts, lasts = _terms(tokens, places)
    talk = np.eye(_SPEAKER_BUCKETS, dtype=np.float32)[who % _SPEAKER_BUCKETS] * sizes[:, None]
    terms, talk, firsts, lasts, turns = map(_cumulative, (terms, talk, firsts, lasts, opens_turn))
    columns = []
    for width in (*_WIDTHS, total / 16, total / 6):
        start, end = _reach(places, -width), _reach(places, width)
        before, after = places[:-1] - places[start] + 10, places[end] - places[:-1] + 10
        # The first is lexical cohesion, as in TextTiling (Hearst 1997).
        sides = [_cosines(sums[:-1] - sums[start], sums[end] - sums[:-1]) for sums in (terms, talk)]
        sides.append((firsts[end] - firsts[here]) / after - (firsts[here] - firsts[start]) / before)
        sides.append((lasts[end] - lasts[here]) / after - (lasts[here] - lasts[start]) / before)
        sides.append((turns[end] - turns[here]) / after - (turns[here] - turns[start]) / before)
        columns += [(side - side.mean()) / (side.std() + 1e-3) for side in sides]
    share = places[:-1] / total
    turn_shares = np.bincount(who, opens_turn) / opens_turn.sum()
    columns += [opens_turn, who == 0, 3 * turn_shares[who], np.log(sizes) - 2, 2 * share - 1]
    columns += [np.exp(-12 * share), np.exp(12 * (share - 1)), np.exp(-places[:-1] / 60)]
    columns += [np.full(len(who), np.log(total / 3000)), np.full(len(who), np.log(len(who) / 300))]
    return np.stack(columns, 1).astype(np.float32)


def _terms(tokens: list[list[str]], places: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Each utterance's terms [N, B], and the weight [N] of those first and last used in it.

    A term weighs more the fewer parts of the conversation use it, which needs no list of any
    language's common words.
    """
    uses: dict[str, list[int]] = {}
    for row, own in enumerate(tokens):
        for term in dict.fromkeys(word[:_TERM_LETTERS] for word in own):
            uses.setdefault(term, []).append(row)
    count = int(np.clip(places[-1] / 40, 4, 30))
    parts = (count * places // (places[-1] + 1)).tolist()
    terms = np.zeros((len(tokens), _TERM_BUCKETS), np.float32)
    firsts, lasts = np.zeros((2, len(tokens)))
    for number, rows in enumerate(rows for rows in uses.values() if len(rows) > 1):
        weight = np.log(count / len({parts[row] for row in rows}))
        terms[rows, number % _TERM_BUCKETS] += weight
        firsts[rows[0]] += weight * np.log(len(rows))
        lasts[rows[-1]] += weight * np.log(len(rows))
    return terms, firsts, lasts


def _cumulative(rows: NDArray) -> NDArray:
    """[N + 1, ...]: the sum of the rows before each."""
    return np.concatenate([np.zeros((1, *rows.shape[1:]), np.float32), rows.cumsum(0, np.float32)])


def _cosines(left: NDArray, right: NDArray) -> NDArray:
    """Return the cosines of square-rooted counts. An empty side gets the mean, as at the
    opening."""
    left, right = np.sqrt(left.clip(min=0)), np.sqrt(right.clip(min=0))
    norms = np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1)
    cosines = np.einsum("nd,nd->n", left, right) / norms.clip(min=1e-6)
    return np.where(norms > 0, cosines, cosines.mean())
