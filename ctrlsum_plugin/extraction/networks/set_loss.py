"""The set scorer's loss: a regression of its scores on the true ROUGE of the sets that its search
finds."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.extraction.picking.scorer import CONTEXTS, FEATURES, rouge_scale, weights_of
from ctrlsum_plugin.extraction.picking.search import BeamSearch
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.selection import pool_of
from ctrlsum_plugin.extraction.terms.coverage import ExpectedRouge
from ctrlsum_plugin.extraction.terms.prediction import MOST_USES, Prediction
from ctrlsum_plugin.extraction.terms.scorer import contexts, scorer_of
from ctrlsum_plugin.text.words import count_words

_SETS, _MOST_WORDS, _MOST_SENTENCES = 48, 120, 4
_ROUGE = np.array([FEATURES["unigrams"], FEATURES["bigrams"], 0])
# ROUGE cannot tell whether a summary reads well, so the reward counts these as well. A meeting
# opens with greetings, so there any start will do.
_COHERENCE = weights_of(brevity=-0.5, filler=-8, anaphora=-8, poor_opening=-24)
_OPENING = weights_of(late_opening=-2)


def set_loss(
    predicted: Prediction[Tensor],
    sample: dict[str, Any],
    count: int,
    coherence_weight: float,
    is_training: bool,
) -> Tensor:
    """The squared error in how a document's best sets differ in reward, over `count` documents.

    Only the scorer's weights get a gradient.
    """
    learnt = predicted.set_weights
    loss = 0 * learnt.sum()
    for context, features, rouge in islice(_best_sets(predicted, sample, is_training), count):
        is_prose = not context[CONTEXTS.index("conversation")]
        rewards = rouge + coherence_weight * features @ (_COHERENCE + is_prose * _OPENING)
        errors = learnt.new_tensor(features @ list(FEATURES.values()) - rewards)
        changes = learnt.new_tensor(features[:, None] * context[:, None]) * learnt
        loss = loss + (errors + changes.sum(dim=(1, 2))).var(correction=0)
    return loss


def _best_sets(
    predicted: Prediction[Tensor], sample: dict[str, Any], is_training: bool
) -> Iterator[tuple[NDArray, NDArray, NDArray]]:
    """For each document: its contexts, and its best sets' features [B, F] and true ROUGE [B].

    Half are asked for as many words as the reference has, and half for as many sentences as that
    would take. Only training draws at random, so that validation losses can be compared.
    """
    whole = Prediction(*(part.detach().float().cpu().numpy() for part in vars(predicted).values()))
    indexes = sample["indexes"]
    term_starts = np.cumsum([0, *(len(index.terms) for index in indexes)])
    pair_starts = np.cumsum([0, *(len(index.pair_firsts) for index in indexes)])
    for at in torch.randperm(len(indexes)).tolist() if is_training else range(len(indexes)):
        document, index = sample["documents"][at], indexes[at]
        reference = joined(sample["references"][at])
        if not (len(index.terms) and (length := count_words(reference))):
            continue
        words = min(length, _MOST_WORDS)
        sentences = int(np.clip(round(words / document.sizes.mean()), 1, _MOST_SENTENCES))
        counts_words = torch.rand(1) < 0.5 if is_training else at % 2
        # Looking for copies would take longer than the search.
        request = Request(None, sentences, words if counts_words else None, redundancy="none")
        own = Prediction(
            whole.sentences[at, : len(document)],
            whole.captions[at, : len(document)],
            whole.openers[at, : len(document)],
            whole.terms[term_starts[at] : term_starts[at + 1]],
            whole.pairs[pair_starts[at] : pair_starts[at + 1]],
            whole.set_weights,
        )
        pool = pool_of(document, scorer_of(own, document, index, request), request)
        search = BeamSearch(
            pool, pool.eligible, request.words or request.sentences, bool(request.words)
        )
        if search.has_room:
            sets = search.best_sets()[:_SETS]
            uses, pairs = index.counts_in(reference)
            truth = ExpectedRouge(index, uses[:, None] > np.arange(MOST_USES), pairs)
            rouge = truth.among(search.candidates, length)(sets.astype(np.float32)) * rouge_scale(
                search.k
            )
            yield contexts(document, request), search.features(sets), rouge @ _ROUGE
