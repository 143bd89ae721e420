"""From a selector's network to the sentences it picks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.codes import Code, shortfall
from ctrlsum_plugin.extraction.control.sub_aspects import rules_of
from ctrlsum_plugin.extraction.picking.budgeted import pick_words
from ctrlsum_plugin.extraction.picking.counted import pick_sentences
from ctrlsum_plugin.extraction.picking.focus import focused_on
from ctrlsum_plugin.extraction.picking.pool import BLOCKED_COST, Manner, Pool
from ctrlsum_plugin.extraction.picking.repeats import find_repeats
from ctrlsum_plugin.extraction.picking.topic import Topic
from ctrlsum_plugin.extraction.ranking import all_fit, filled_up, ranks_of, with_topic
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.scoring import log_probabilities
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.judging import TermJudge
from ctrlsum_plugin.text.words import count_words

OFF_TOPIC = "nothing in the document bears on the topic, so this is a general summary"
NO_HEADINGS = "the document has no headings, so this is a summary of the whole"

# A network scores a table's row as it would a stray caption, which would hide it from a topic.
_NEUTRAL_SCORE = -8.0
_RANK_COST = 0.3
"""Under a topic, what a sentence pays for each kind of text that comes before its own."""


@dataclass(frozen=True)
class Extract:
    indices: list[int]
    log_probabilities: list[float]
    notes: list[str]
    """Where the extract falls short of the request, in words."""


def extract(
    network: Any,
    documents: Sequence[EncodedDocument],
    request: Request,
    topics: Sequence[Topic | None] | None = None,
) -> list[Extract]:
    added = getattr(network, "added_aspects", ())
    documents = [document.with_added(rules_of(added)) for document in documents]
    if request.control is not None:
        code = Code.of(request.control.turned_on, added)
        request = replace(request, control=code)
    if isinstance(network, TermJudge):
        judged = [network.judge(document, request) for document in documents]
    else:
        manner = Manner(network.redundancy)
        judged = [(row, manner) for row in log_probabilities(network, documents, request)]
    return [
        choose(document, row, manner, request, topic)
        for document, (row, manner), topic in zip(
            documents, judged, topics or [None] * len(documents), strict=True
        )
    ]


def choose(
    document: EncodedDocument,
    scores: NDArray,
    manner: Manner,
    request: Request,
    topic: Topic | None = None,
) -> Extract:
    """One document's extract, from the network's log-probabilities [N]."""
    if not len(document):
        return Extract([], [], [])
    ranks = ranks_of(document.layout.sentence_kinds(), document.sentences)
    on_topic = topic and focused_on(
        topic, document, np.where(ranks, _NEUTRAL_SCORE, scores), manner
    )
    focused = on_topic is not None
    notes = [OFF_TOPIC] if topic and not focused else []
    values, manner = on_topic or (scores, manner)
    manner = replace(manner, redundancy=request.redundancy or manner.redundancy)
    ranks = with_topic(ranks, document.sentences, topic.subject if topic and focused else "")
    values = np.where(ranks < 0, -np.inf, values - _RANK_COST * ranks * focused)
    values = _eligible(document, values, ranks, manner, request)
    lengths = [len(document)]
    if request.per_section and document.layout.sections:
        lengths = [len(list(run)) for _, run in groupby(document.layout.sections)]
    elif request.per_section:
        notes.append(NO_HEADINGS)
    indices, start = [], 0
    for length in lengths:
        span = slice(start, start + length)
        part, sentences = values[span], document.sentences[span]
        if request.per_section and (ranks[span] == 0).any() and not focused:
            part = np.where(ranks[span] == 0, part, -np.inf)
        elif not focused:
            budget = _budget(sentences, request)
            part = filled_up(part, ranks[span], sentences, request.sentences, budget)
        pool = Pool(document, part, manner, request.required, start)
        indices += [start + index for index in _pick(pool, request, focused, notes)]
        start += length
    return Extract(indices, scores[indices].tolist(), list(dict.fromkeys(notes)))


def _pick(pool: Pool, request: Request, focused: bool, notes: list[str]) -> list[int]:
    budget = _budget(pool.sentences, request)
    if budget is None:
        picked = pick_sentences(pool, request.sentences, focused)
    else:
        picked = pick_words(pool, budget, focused)
        if pool.sizes[picked].sum() > budget:
            limit = "that share of the" if request.ratio else budget
            notes.append(f"no sentence fits in {limit} words, so this is the shortest")
    if picked and pool.code and pool.misses(picked):
        notes.append(f"no summary of this length meets '{pool.code.names}', so this is the closest")
    return picked


def _budget(sentences: Sequence[str], request: Request) -> int | None:
    if request.ratio is None:
        return request.words
    return round(request.ratio * sum(map(count_words, sentences)))


def _eligible(
    document: EncodedDocument, scores: NDArray, ranks: NDArray, manner: Manner, request: Request
) -> NDArray:
    """The scores, with minus infinity for blanks and copies, and lowered for near copies."""
    sentences = document.sentences
    usable = np.isfinite(scores) & [bool(text.strip()) for text in sentences]
    values = np.where(usable, scores.astype(np.float64), -np.inf)
    if manner.redundancy == "none":
        return values
    order = np.flatnonzero(usable)
    if not all_fit(sentences, request):
        # Of a sentence's copies, the best of those that do most for the code stays.
        lacks = shortfall(document.membership(request.sentences), request.required, 1)
        order = order[np.lexsort((-values[order], lacks[order]))]
    repeats = find_repeats(sentences, order[np.argsort(ranks[order], kind="stable")].tolist())
    values[repeats.same] = -np.inf
    values[repeats.similar] -= BLOCKED_COST
    return values
