"""From a question or a topic to what picking needs."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.backends.layers import sigmoid
from ctrlsum_plugin.extraction.picking.focus import Focus
from ctrlsum_plugin.extraction.picking.lists import lead_ins
from ctrlsum_plugin.extraction.query.answering import SURE, Search, search
from ctrlsum_plugin.extraction.query.fitted import Features, weighed
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.asides import COLONS
from ctrlsum_plugin.extraction.terms.index import TermIndex, stems
from ctrlsum_plugin.extraction.terms.prediction import MOST_USES

NO_ANSWER = "found nothing that answers the question, or bears on the topic"
UNSURE = "this is the nearest that was found, and it may not be an answer"
BY_WORDS = "with no encoder, the question was matched by its words alone"
NOT_RERANKED = "with no reranker, the question was matched less surely"

# Chosen on validation data: what the search, the selector's own scores, expected ROUGE and a
# sentence's length count for in a set's value. Talk is full of scraps that lie in the right place.
_PROSE = {"search": 10.0, "own": 2.0, "worth": 0.0, "length": 0.0}
_TALK = {"search": 4.0, "own": 0.05, "worth": 0.4, "length": 4.0}
_LONG_ENOUGH = 25
# In log-probability, behind the best sentence. Such a sentence would pass for part of the answer.
_BESIDE_THE_POINT = 3.0


def focuses_of(
    documents: Sequence[EncodedDocument], requests: Sequence[Request], encoder: SentenceEncoder
) -> list[list[Focus | None]]:
    """For each request and document. The requests share a topic; if that is blank, each document's
    own serves. `encoder` made the documents' vectors."""
    topics = [requests[0].about.strip() or document.layout.about.strip() for document in documents]
    searches = [
        search(document, about, encoder) if about and len(document) else None
        for document, about in zip(documents, topics, strict=True)
    ]
    return [[found and focus_of(found, request) for found in searches] for request in requests]


def focus_of(found: Search, request: Request) -> Focus:
    scores, notes = found.scores, [BY_WORDS] * (found.method == "words")
    notes += [NOT_RERANKED] * (found.method == "vectors" and found.is_english)
    if found.confidence < 0:
        return Focus(np.full(len(scores), -np.inf), notes=(NO_ANSWER, *notes))
    notes += [UNSURE] * (found.confidence < SURE)
    # A code must still be met. In talk the whole of a passage answers, so it may fill the words.
    is_roomy = request.words is not None or request.ratio is not None or request.per_section
    if request.required is None and not (is_roomy and found.text.is_talk):
        scores = _to_the_point(found, _BESIDE_THE_POINT * (1.5 if is_roomy else 1))
    weights = _TALK if found.text.is_talk else _PROSE
    lengths = np.log(found.text.sizes.clip(max=_LONG_ENOUGH))
    return Focus(
        weights["search"] * scores + weights["length"] * lengths,
        own=weights["own"],
        terms=partial(_term_chances, found) if weights["worth"] else None,
        worth=weights["worth"],
        subject=found.question.subject,
        notes=tuple(notes),
    )


def _to_the_point(found: Search, margin: float) -> NDArray:
    """The scores, less those far behind the best. Where a lead-in such as "The tenant must not:"
    matches the question, its items are the answer."""
    scores, leads = found.scores.copy(), lead_ins(found.text.sentences, found.text.layout)
    for item in np.flatnonzero(leads >= 0).tolist():
        if found.text.sentences[leads[item]].endswith(COLONS):
            scores[item] = max(scores[item], scores[leads[item]])
    is_near, layout = scores >= -margin, found.text.layout
    if layout.kinds and layout.sections:
        # A heading is no answer where the text under it is one.
        is_heading, sections = np.array(layout.kinds) == "heading", np.array(layout.sections)
        is_near &= ~(is_heading & np.isin(sections, sections[is_near & ~is_heading]))
    return np.where(is_near, scores, -np.inf)


def term_features(found: Search, index: TermIndex) -> Features:
    """Each broadcasts to [V, MOST_USES]: whether an answer would use a term once, twice..."""
    local = np.bincount(index.term_of, np.exp(found.scores)[index.sentence_of])
    counts, asked = np.bincount(index.term_of), set(stems(found.question.subject))
    return {
        "in the passage": np.log(local / max(local.sum(), 1e-9) + 1e-6)[:, None],
        "in the text": np.log(counts / max(counts.sum(), 1))[:, None],
        "asked": np.array([term in asked for term in index.terms])[:, None],
        "length": np.array([min(len(term), 8) / 8 for term in index.terms])[:, None],
        "again": np.log1p(np.arange(MOST_USES)),
        "bias": 1,
    }


def _term_chances(found: Search, index: TermIndex) -> NDArray:
    return sigmoid(weighed(term_features(found, index), "answer terms"))
