"""From a selector's network to the sentences it picks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.codes import Code, shortfall
from ctrlsum_plugin.extraction.picking import Picker
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.scoring import log_probabilities
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.text.words import count_words

# In log-probability. Where the best summaries that meet a code are too long, words cost more
# until only length counts.
_WORD_PRICES = (0, 0.1, 0.3, 1, 100)


@dataclass(frozen=True)
class Extract:
    indices: list[int]
    log_probabilities: list[float]
    notes: list[str]
    """Where the extract falls short of the request, in words."""


def extract(
    network: Any,
    documents: Sequence[EncodedDocument],
    texts: Sequence[Sequence[str]],
    request: Request,
) -> list[Extract]:
    scores = log_probabilities(network, documents, request)
    picker = Picker(
        request.redundancy or network.redundancy, request.control if request.enforce else None
    )
    return [
        _extract(picker, row, document, sentences, request)
        for row, document, sentences in zip(scores, documents, texts, strict=True)
    ]


def _extract(
    picker: Picker,
    scores: NDArray,
    document: EncodedDocument,
    sentences: Sequence[str],
    request: Request,
) -> Extract:
    notes = []
    if request.words is None:
        k = request.sentences
        picked = picker.pick(scores, sentences, document.membership(k), k)
    else:
        picked = _within_words(picker, scores, document, sentences, request.words)
        k = len(picked)
        if sum(count_words(sentences[i]) for i in picked) > request.words:
            notes.append(f"no sentence fits in {request.words} words, so this is the shortest")
    code = picker.required
    if picked and code and not _meets(code, document.membership(k)[picked]):
        notes.append(f"no summary of this length meets '{code.names}', so this is the closest")
    return Extract(picked, scores[picked].tolist(), notes)


def _meets(code: Code | None, members: NDArray[np.bool_]) -> bool:
    return not shortfall(members.sum(axis=0), code, len(members))


def _within_words(
    picker: Picker,
    scores: NDArray,
    document: EncodedDocument,
    sentences: Sequence[str],
    budget: int,
) -> list[int]:
    """The most sentences whose best summary fits and meets the code. Failing that, those whose
    best summary fits, or else the one shortest sentence."""
    sizes = np.array([count_words(text) for text in sentences], dtype=np.int64)
    if not sizes.any():
        return []
    scores = np.where(sizes <= max(budget, sizes[sizes > 0].min()), scores, -np.inf)
    closest: list[int] = []
    for price in _WORD_PRICES:
        priced = scores - price * sizes
        fitting = int((sizes[np.argsort(-priced, kind="stable")].cumsum() <= budget).sum())
        # Avoiding repetition may bring in shorter sentences, so a few more than that can fit.
        for k in range(fitting + 2, 0, -1):
            members = document.membership(k)
            picked = picker.pick(priced, sentences, members, k)
            if len(picked) == k and sizes[picked].sum() <= budget:
                if _meets(picker.required, members[picked]):
                    return picked
                closest = closest or picked
    return closest or picked
