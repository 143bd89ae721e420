"""The semantic oracle: each reference sentence's best match by BERTScore recall."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.encoder import Encoding, SentenceEncoder

MIN_RECALL = 0.5
HIGH_CHANCE = 0.45
"""If unrelated sentences have this recall, a fixed threshold tells nothing. By chance alone,
BERT-base recalls 0.42, MiniLM 0.12 and e5 over 0.6."""
_UNRELATED = (
    "The council voted on Tuesday, after a long debate, to close the old bridge to lorries.",
    "Whisk the eggs with a little sugar until they are pale, then fold in the flour.",
    "She scored twice in the second half, and her team went top of the league.",
    "Shares in the bank fell 4% when it warned that profits would be lower this year.",
    "Astronomers have found a planet that circles its star once in nine hours.",
    "Police are looking for a man who left a stolen van outside a school last night.",
    "His first novel, written at 23, is about two brothers who inherit a farm.",
    "Patients who took the drug slept better, but some of them complained of headaches.",
)
# Where chance is high, a match must instead rise by this share of the way from chance to 1.
_RISE = 0.25
# Reference tokens compared at a time, so that memory grows with the text alone.
_BLOCK = 128


def semantic_oracle(
    encoding: Encoding, source: slice, reference: slice, least: float = MIN_RECALL
) -> list[int]:
    """The best source sentence for each reference sentence, unless the match is weak."""
    rows = recalls(encoding, source, reference)
    return sorted({int(row.argmax()) for row in rows if row.max() >= least})


def least_recall(encoder: SentenceEncoder) -> float:
    """The recall below which a match is weak. It depends on how similar the encoder finds
    sentences that have nothing in common."""
    ids = encoder.tokenize(_UNRELATED).ids
    # An encoder that does not know these words would find them all equal.
    if not len(ids) or np.mean(ids == encoder.unknown_id) > 0.1:
        return MIN_RECALL
    encoding = encoder.encode(_UNRELATED, keep_states=True)
    every = slice(0, len(encoding.vectors))
    table = np.array(list(recalls(encoding, every, every)))
    chance = float(table[~np.eye(len(table), dtype=bool)].mean())
    return MIN_RECALL if chance < HIGH_CHANCE else chance + _RISE * (1 - chance)


def recalls(encoding: Encoding, source: slice, reference: slice) -> Iterator[NDArray]:
    """[N] for each reference sentence: its BERTScore recall by each source sentence.

    `source` and `reference` are runs of the encoding's sentences.
    """
    if encoding.lengths[source].any():
        best = _best_cosines(encoding, source, reference)
        for size in filter(None, encoding.lengths[reference]):
            yield sum(islice(best, size)) / size


def _best_cosines(encoding: Encoding, source: slice, reference: slice) -> Iterator[NDArray]:
    """[N] for each reference token: its cosine with the nearest token of each source sentence."""
    sizes = encoding.lengths[source]
    starts = (sizes.cumsum() - sizes)[sizes > 0]
    rows, columns = _tokens(encoding, reference), _tokens(encoding, source)
    for first in range(rows.start, rows.stop, _BLOCK):
        cosines = encoding.cosines(slice(first, min(first + _BLOCK, rows.stop)), columns)
        best = np.full((len(cosines), len(sizes)), -1, np.float32)
        best[:, sizes > 0] = np.maximum.reduceat(cosines, starts, axis=1)
        yield from best


def _tokens(encoding: Encoding, sentences: slice) -> slice:
    start = int(encoding.lengths[: sentences.start].sum())
    return slice(start, start + int(encoding.lengths[sentences].sum()))
