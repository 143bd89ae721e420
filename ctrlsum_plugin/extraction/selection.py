"""Select a summary's sentences from a selector's scores.

`extract` is the entry point. It builds a `SetScorer` for each document, narrows the document to a
`CandidatePool`, and searches that for the best set of sentences.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.codes import Code, shortfall
from ctrlsum_plugin.extraction.control.robustness import aspect_ranks, ranks_from
from ctrlsum_plugin.extraction.control.sub_aspects import rules_of
from ctrlsum_plugin.extraction.layout import Layout
from ctrlsum_plugin.extraction.picking.focus import Focus
from ctrlsum_plugin.extraction.picking.lists import HEADING, lead_ins
from ctrlsum_plugin.extraction.picking.pool import FRAGMENT, REPEAT, CandidatePool
from ctrlsum_plugin.extraction.picking.repeats import find_repeats, may_repeat
from ctrlsum_plugin.extraction.picking.scorer import FEATURES, SENTENCE_FEATURE_COUNT, SetScorer
from ctrlsum_plugin.extraction.picking.search import block_trigrams, pick
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.scoring import log_probabilities
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.coverage import ExpectedRouge
from ctrlsum_plugin.extraction.terms.fragments import COLONS, definitions
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.scorer import TermScorer
from ctrlsum_plugin.extraction.text_kinds import (
    admit_boilerplate,
    all_fit,
    fill_with_other_kinds,
    kind_ranks,
)

NO_HEADINGS = "the document has no headings, so this is a summary of the whole"
WITH_LEAD_IN = "a list item comes with its lead-in, so this is longer than was asked"

_RANK_COST = 0.3
"""Under a topic, the penalty for each step down the order of `core.document.Kind`."""


@dataclass(frozen=True)
class Extract:
    indices: list[int]
    log_probabilities: list[float]
    notes: list[str]
    """Where the extract falls short of the request, in words."""
    headings: list[str] | None = None
    """The heading above each pick, in a summary by sections or where a list item needs it."""


def extract(
    network: Any,
    documents: Sequence[EncodedDocument],
    request: Request,
    focuses: Sequence[Focus | None] | None = None,
) -> list[Extract]:
    documents, request = with_added_aspects(network, documents, request)
    scorers = scorers_of(network, documents, request)
    each = zip(documents, scorers, focuses or [None] * len(documents), strict=True)
    return [select_sentences(document, scorer, request, focus) for document, scorer, focus in each]


def with_added_aspects(
    network: Any, documents: Sequence[EncodedDocument], request: Request
) -> tuple[list[EncodedDocument], Request]:
    """The documents and the request, extended by the sub-aspects that a plugin added to the
    network."""
    added = getattr(network, "added_aspects", ())
    if request.control is not None:
        request = replace(request, control=Code.of(request.control.turned_on, added))
    return [document.with_added(rules_of(added)) for document in documents], request


def scorers_of(
    network: Any, documents: Sequence[EncodedDocument], request: Request
) -> list[SetScorer]:
    if isinstance(network, TermScorer):
        return [network.set_scorer(document, request) for document in documents]
    rows = log_probabilities(network, documents, request)
    return [SetScorer(row, network.redundancy) for row in rows]


def select_sentences(
    document: EncodedDocument,
    scorer: SetScorer,
    request: Request,
    focus: Focus | None = None,
) -> Extract:
    """Select from one document, or from each of its sections if the request is `per_section`."""
    if not len(document):
        return Extract([], [], [])
    notes = list(focus.notes) if focus else []
    lengths = [len(document)]
    if request.per_section and document.layout.sections:
        lengths = [len(list(run)) for _, run in groupby(document.layout.sections)]
    elif request.per_section:
        notes.append(NO_HEADINGS)
    ranks = _ranks(document, focus)
    whole = pool_of(document, scorer, request, focus)
    values = np.full(len(document), -np.inf)
    values[whole.ranked] = -np.arange(len(whole.ranked))
    indices, start = [], 0
    for length in lengths:
        span = slice(start, start + length)
        budget = request.words
        if request.ratio is not None:
            budget = round(request.ratio * document.sizes[span].sum())
        part = values[span]
        if request.per_section and (ranks[span] == 0).any() and not focus:
            part = np.where(ranks[span] == 0, part, -np.inf)
        elif not focus:
            part = fill_with_other_kinds(
                part, ranks[span], document.sentences[span], request.sentences, budget
            )
        pool = replace(whole, eligible=start + np.flatnonzero(np.isfinite(part)), start=start)
        indices += _pick(_under_code(pool, document, span, request, focus), request, budget, notes)
        start += length
    headings = _headings(document.layout, whole, indices, request.per_section)
    return Extract(indices, scorer.scores[indices].tolist(), list(dict.fromkeys(notes)), headings)


def pool_of(
    document: EncodedDocument, scorer: SetScorer, request: Request, focus: Focus | None = None
) -> CandidatePool:
    """The sentences that may be picked: all but blanks, boilerplate and duplicates. No control code
    is applied yet."""
    sentences, ranks = document.sentences, _ranks(document, focus)
    scorer = replace(scorer, redundancy=request.redundancy or scorer.redundancy)
    violations = (
        np.zeros(len(document))
        if scorer.is_fragment is None
        else FRAGMENT * scorer.is_fragment * 1.0
    )
    bonuses = np.zeros(len(document))
    if not (focus and focus.subject):
        violations = np.maximum(violations, FRAGMENT * definitions(sentences, document.layout))
    if focus:
        scorer, bonuses = _focused(scorer, focus, document), focus.bonuses - _RANK_COST * ranks
        # The network takes a table's row for a caption, which would keep a question from finding
        # it.
        violations[ranks > 0] = 0
    usable = (ranks >= 0) & np.isfinite(bonuses + scorer.scores)
    usable &= [bool(text.strip()) for text in sentences]
    bonuses = np.where(usable, bonuses, 0)
    if scorer.redundancy != "none":
        order = np.flatnonzero(
            usable & (may_repeat(scorer.coverage.index) if scorer.coverage else True)
        )
        if not all_fit(sentences, request):
            # Among duplicates, keep the one that best meets the code, and then the best scored.
            lacks = shortfall(document.membership(request.sentences), request.required, 1)[order]
            values = scorer.values_of(order) + bonuses[order]
            order = order[np.lexsort((-values, violations[order], lacks))]
        repeats = find_repeats(sentences, order[np.argsort(ranks[order], kind="stable")].tolist())
        usable[repeats.same] = False
        violations[repeats.similar] += REPEAT
    leads = lead_ins(sentences, document.layout)
    usable, bonuses = _with_lead_ins(sentences, leads, usable, bonuses)
    eligible, is_focused = np.flatnonzero(usable), focus is not None
    return CandidatePool(
        sentences, scorer, eligible, document.sizes, bonuses, violations, leads, is_focused
    )


def _with_lead_ins(
    sentences: Sequence[str], leads: NDArray, usable: NDArray, bonuses: NDArray
) -> tuple[NDArray, NDArray]:
    """Adjust which sentences may be picked by themselves, and their bonuses, for lists.

    A lead-in with a colon comes only with an item, since alone it would seem to introduce the next
    pick. A lead-in that is brought along has the bonus of its best item.
    """
    usable, inherited = usable.copy(), np.where(usable, bonuses, -np.inf)
    for item in np.flatnonzero(leads >= 0)[::-1].tolist():
        if np.isfinite(inherited[item]):
            lead = leads[item]
            inherited[lead] = max(inherited[lead], inherited[item])
            usable[lead] &= not sentences[lead].endswith(COLONS)
    return usable, np.where(usable | np.isinf(inherited), bonuses, inherited)


def _headings(
    layout: Layout, pool: CandidatePool, picked: list[int], per_section: bool
) -> list[str] | None:
    """The heading above each pick, if the summary needs headings. Before the first heading, the
    title introduces a list."""
    title = "" if per_section else layout.title
    headings = [layout.heading_above(index) or title for index in picked]
    items = compress(headings, pool.lead_ins[picked] == HEADING)
    # A clause's bare number introduces nothing.
    return headings if per_section or any(map(str.isalpha, "".join(items))) else None


def _ranks(document: EncodedDocument, focus: Focus | None) -> NDArray:
    ranks = kind_ranks(document.layout.sentence_kinds(), document.sentences)
    return admit_boilerplate(ranks, document.sentences, focus.subject if focus else "")


def _focused(scorer: SetScorer, focus: Focus, document: EncodedDocument) -> SetScorer:
    """Reweight a scorer for a question or a digest. An answer may start anywhere and lie in one
    spot, so the penalties for a poor opening and for close picks are dropped."""
    weights, coverage = dict(zip(FEATURES, scorer.weights, strict=True)), scorer.coverage
    if focus.terms:
        index = coverage.index if coverage else TermIndex(document.sentences)
        coverage = ExpectedRouge(index, focus.terms(index), np.zeros(len(index.pair_firsts)))
        weights["unigrams"] = 1
    factors = dict.fromkeys(list(FEATURES)[:SENTENCE_FEATURE_COUNT], focus.network_weight)
    factors |= dict.fromkeys(("unigrams", "bigrams", "length"), focus.rouge_weight)
    factors |= dict.fromkeys(("poor_opening", "late_opening", "crowding"), 0.0)
    scaled = np.array([weight * factors.get(name, 1) for name, weight in weights.items()])
    return replace(scorer, weights=scaled, coverage=coverage if focus.rouge_weight else None)


def _under_code(
    pool: CandidatePool,
    document: EncodedDocument,
    span: slice,
    request: Request,
    focus: Focus | None,
) -> CandidatePool:
    """The pool, constrained by the request's control code.

    Expected ROUGE would outweigh a code that only shifts scores. So a code that is not enforced is
    still a constraint, but membership is then the network's own estimate.
    """
    if request.required is not None:
        ranks = aspect_ranks(document, span, focus.places if focus else None)
    elif request.control is not None and pool.scorer.favoured is not None:
        ranks = ranks_from(pool.scorer.favoured[None, span])
    else:
        return pool
    return replace(pool, code=request.control, aspect_ranks=ranks)


def _pick(pool: CandidatePool, request: Request, budget: int | None, notes: list[str]) -> list[int]:
    uses_trigram_blocking = (
        pool.scorer.redundancy == "trigram" and pool.scorer.sentence_features is None
    )
    is_plain = pool.code is None and not pool.is_focused and (pool.lead_ins < 0).all()
    if budget is None and uses_trigram_blocking and is_plain:
        return block_trigrams(pool, request.sentences)
    picked = pick(pool, request.sentences if budget is None else budget, budget is not None)
    if budget is not None and pool.sizes[picked].sum() > budget:
        limit = "that share of the" if request.ratio else budget
        notes.append(f"no sentence fits in {limit} words, so this is the shortest")
    if budget is None and len(picked) > request.sentences:
        notes.append(WITH_LEAD_IN)
    if picked and request.required and pool.misses(picked):
        names = request.required.names
        notes.append(f"no summary of this length meets '{names}', so this is the closest")
    return picked
