"""Turn a question's relevance scores into a `Focus`, which steers the selection."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.backends.layers import sigmoid
from ctrlsum_plugin.extraction.picking.focus import Focus
from ctrlsum_plugin.extraction.picking.lists import lead_ins
from ctrlsum_plugin.extraction.query.relevance import SURE, QueryRelevance, score_relevance
from ctrlsum_plugin.extraction.query.weights import Features, linear_score
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.fragments import COLONS
from ctrlsum_plugin.extraction.terms.index import TermIndex, stems
from ctrlsum_plugin.extraction.terms.prediction import MOST_USES

NO_ANSWER = "found nothing that answers the question, or bears on the topic"
UNSURE = "this is the nearest that was found, and it may not be an answer"
BY_WORDS = "with no encoder, the question was matched by its words alone"
NOT_RERANKED = "with no reranker, the question was matched less surely"

# The weights of relevance, the selector's own scores, expected ROUGE and a sentence's length,
# chosen on validation data. Length counts in a transcript, whose relevant passages are full of
# fragments.
_PROSE = {"relevance": 10.0, "network": 2.0, "rouge": 0.0, "length": 0.0}
_TRANSCRIPT = {"relevance": 4.0, "network": 0.05, "rouge": 0.4, "length": 4.0}
_LONG_ENOUGH = 25
# A sentence that is this far behind the best one, in log-probability, is left out. It would pass
# for part of the answer.
_RELEVANCE_MARGIN = 3.0


def focuses_of(
    documents: Sequence[EncodedDocument], requests: Sequence[Request], encoder: SentenceEncoder
) -> list[list[Focus | None]]:
    """A focus for each request and document. The requests share a topic; if that is blank, each
    document's own serves. `encoder` made the documents' vectors."""
    topics = [requests[0].about.strip() or document.layout.about.strip() for document in documents]
    searches = [
        score_relevance(document, about, encoder) if about and len(document) else None
        for document, about in zip(documents, topics, strict=True)
    ]
    return [[focus_of(s, request) if s else None for s in searches] for request in requests]


def focus_of(found: QueryRelevance, request: Request) -> Focus:
    scores, notes = found.scores, [BY_WORDS] * (found.method == "words")
    notes += [NOT_RERANKED] * (found.method == "vectors" and found.is_english)
    if found.confidence < 0:
        return Focus(np.full(len(scores), -np.inf), notes=(NO_ANSWER, *notes))
    notes += [UNSURE] * (found.confidence < SURE)
    # An enforced code may need any sentence. In a transcript a whole passage is the answer, so it
    # may fill the length.
    is_long = request.words is not None or request.ratio is not None or request.per_section
    if request.required is None and not (is_long and found.text.is_transcript):
        scores = _relevant_scores(found, _RELEVANCE_MARGIN * (1.5 if is_long else 1))
    weights = _TRANSCRIPT if found.text.is_transcript else _PROSE
    lengths = np.log(found.text.sizes.clip(max=_LONG_ENOUGH))
    return Focus(
        weights["relevance"] * scores + weights["length"] * lengths,
        network_weight=weights["network"],
        terms=partial(_term_chances, found) if weights["rouge"] else None,
        rouge_weight=weights["rouge"],
        subject=found.question.subject,
        notes=tuple(notes),
    )


def _relevant_scores(found: QueryRelevance, margin: float) -> NDArray:
    """The scores, with minus infinity for those more than `margin` behind the best. Where a lead-in
    such as "The tenant must not:" matches the question, its items are the answer."""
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


def term_features(found: QueryRelevance, index: TermIndex) -> Features:
    """Features that predict whether an answer uses a term once, twice and so on. Each broadcasts to
    [V, MOST_USES]."""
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


def _term_chances(found: QueryRelevance, index: TermIndex) -> NDArray:
    return sigmoid(linear_score(term_features(found, index), "answer terms"))
