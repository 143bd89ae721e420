"""Pick the sentences of a digest."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.summary import NO_TEXT, Summary
from ctrlsum_plugin.extraction.control.membership import centrality, hull_vertices
from ctrlsum_plugin.extraction.layout import layout_of
from ctrlsum_plugin.extraction.picking.focus import Focus
from ctrlsum_plugin.extraction.picking.lists import HEADING, lead_ins
from ctrlsum_plugin.extraction.picking.scorer import SetScorer, long_document_weight
from ctrlsum_plugin.extraction.preparation.encoding import SplitDocument
from ctrlsum_plugin.extraction.query.focusing import focuses_of
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.selection import (
    Extract,
    scorers_of,
    select_sentences,
    with_added_aspects,
)
from ctrlsum_plugin.extraction.store import SENTENCE_ROW, EncodedDocument
from ctrlsum_plugin.inference.digest.agreement import consensus, term_chances, top_sentences
from ctrlsum_plugin.inference.digest.comparing import SourceComparison, Statement
from ctrlsum_plugin.text.disfluency import shown

# The weights, beside expected ROUGE, of a sentence's score in its own source and of its agreement
# with the other sources. They were chosen on validation data.
_OWN, _CONSENSUS = 0.3, 8.0
# Long sources share many words that say nothing, so there the selector counts for more.
_OWN_IN_A_LONG_SOURCE = 4.0
# A bonus for a source's first sentence, which is clear even among sentences from other sources.
_OPENING = 2.0
# A bonus for length. With no limit of words, expected ROUGE would pick fragments to keep to a
# reference's length.
_LENGTH, _LONG_ENOUGH = 6.0, 25
_REPEAT = 1000.0


@dataclass
class Digest:
    """The sentences of all the sources, in order. N is their number."""

    document: Document
    sources: Sequence[tuple[SplitDocument, EncodedDocument]]
    """There is one for each of the document's parts."""
    encoder: SentenceEncoder

    def __post_init__(self) -> None:
        counts = [len(encoded) for _, encoded in self.sources]
        self.source_of = np.arange(len(counts)).repeat(counts)
        self.places = np.array([place for count in counts for place in range(count)], np.intp)
        self.statements = [
            Statement(text, (part.start + start, part.start + end), part.value, lead_in)
            for part, (item, encoded) in zip(self.document.parts, self.sources, strict=True)
            for text, (start, end), lead_in in zip(
                item.sentences, item.spans, _lead_in_texts(encoded), strict=True
            )
        ]

    @cached_property
    def split(self) -> SplitDocument:
        pairs = list(zip(self.document.parts, self.sources, strict=True))
        spans = [(p.start + a, p.start + b) for p, (item, _) in pairs for a, b in item.all_spans]
        notes = [f"{p.value.id}: {note}" for p, (item, _) in pairs for note in _notes(item)]
        texts, kept = ([getattr(s, name) for s in self.statements] for name in ("text", "span"))
        return SplitDocument(self.document, texts, kept, notes, [], spans)

    @cached_property
    def encoded(self) -> EncodedDocument:
        """Importance and diversity are judged among the sentences of all the sources."""
        sentences = self.split.sentences
        vectors = np.concatenate([encoded.vectors for _, encoded in self.sources])
        layout = layout_of(self.document, self.split.spans)
        # A source's section is headed by its id, which says nothing of its matter.
        titles = {part.value.id: part.value.title for part in self.document.parts}
        layout = replace(layout, headings=[titles.get(text, text) for text in layout.headings])
        rows = np.zeros(len(sentences), SENTENCE_ROW)
        rows["centrality"], rows["on_hull"] = centrality(vectors), hull_vertices(vectors)
        return replace(
            self.sources[0][1], vectors=vectors, rows=rows, sentences=sentences, layout=layout
        )

    @cached_property
    def comparison(self) -> SourceComparison:
        return SourceComparison(self.statements, self.encoder, self.encoded.vectors)

    def select(self, network: Any, request: Request) -> Extract:
        """Select the digest's sentences. Where two picks say the same, the lower-scored one is
        ruled out and the selection is repeated. A paraphrase is only ranked last, since it may be a
        contradiction."""
        if not self.statements:
            return Extract([], [], [])
        scorers = list(self._scorers(network, request))
        scorer, focus = _joined(scorers), self._focus(scorers, request)
        (document,), request = with_added_aspects(network, [self.encoded], request)
        values, lowered = focus.bonuses.copy(), set[int]()
        while True:
            found = select_sentences(document, scorer, request, replace(focus, bonuses=values))
            kept, same, alike = set[int](), set[int](), set[int]()
            for pick in sorted(found.indices, key=lambda pick: -values[pick]):
                if pick not in same and pick not in alike:
                    kept.add(pick)
                    same.update(self.comparison.matches(pick).confirmations)
                    alike.update(self.comparison.matches(pick).repeats)
            # A barred sentence is still picked as the lead-in of a list item.
            same = {other for other in same - kept if np.isfinite(values[other])}
            alike = alike - kept - lowered
            if (same | alike).isdisjoint(found.indices):
                return self._best_source_first(found, values)
            values[list(alike)] -= _REPEAT
            values[list(same)] = -np.inf
            lowered |= alike

    def _best_source_first(self, found: Extract, values: NDArray) -> Extract:
        """The files' order means nothing, and a digest should open with what happened."""
        firsts: dict[int, int] = {}
        for pick in found.indices:
            firsts.setdefault(self.source_of[pick], pick)
        leads = [firsts[self.source_of[pick]] for pick in found.indices]
        order = np.argsort(-values[leads], kind="stable").tolist()
        scores = [found.log_probabilities[n] for n in order]
        headings = found.headings and [found.headings[n] for n in order]
        return Extract([found.indices[n] for n in order], scores, found.notes, headings)

    def attributed(self, summary: Summary, picks: Sequence[int]) -> Summary:
        """Each pick is numbered, and quoted, as it would be in a summary of its own source."""
        sentences, indices = [], []
        for pick in picks:
            item, place = self.sources[self.source_of[pick]][0], self.places[pick]
            sentences += shown(item.document, [item.sentences[place]])
            indices.append(bisect_left(item.all_spans, item.spans[place]))
        summary = replace(summary, sentences=sentences, indices=indices)
        if not picks:
            return replace(summary, sources=[], dates=[], also_in=[], conflicts=[])
        return self.comparison.attributed(summary, picks)

    def _focus(self, scorers: Sequence[SetScorer], request: Request) -> Focus:
        # No source gains by being short: the best sentence of each scores 0.
        scores = [scorer.scores - scorer.scores.max() for scorer in scorers]
        is_top = top_sentences(scores)
        agreed = _CONSENSUS * consensus(self.comparison.vectors, self.source_of, is_top)
        if asked := focuses_of([self.encoded], [request], self.encoder)[0][0]:
            return replace(
                asked, bonuses=asked.bonuses + agreed, network_weight=0, places=self.places
            )
        long = np.array([long_document_weight(each.sizes.sum()) for _, each in self.sources])
        own = _OWN + _OWN_IN_A_LONG_SOURCE * long[self.source_of]
        values = own * np.concatenate(scores) + agreed + _OPENING * (self.places == 0)
        if request.words is None and request.ratio is None:
            values += _LENGTH * np.log(self.encoded.sizes.clip(1, _LONG_ENOUGH))
        terms = partial(term_chances, self.source_of, self.places, is_top)
        return Focus(values, 0, terms, places=self.places)

    def _scorers(self, network: Any, request: Request) -> Iterator[SetScorer]:
        """The network reads each source alone, so that none gains by coming first."""
        for _, document in self.sources:
            if len(document):
                (scorer,) = scorers_of(network, *with_added_aspects(network, [document], request))
                yield replace(scorer, coverage=None)


def _joined(scorers: Sequence[SetScorer]) -> SetScorer:
    """One scorer for all the sources. An array that one of them lacks, as a transcript's lacks
    `anaphora`, is filled with zeros."""

    def rows(name: str) -> NDArray | None:
        pairs = [(getattr(scorer, name), len(scorer.scores)) for scorer in scorers]
        if (like := next((own for own, _ in pairs if own is not None), None)) is None:
            return None
        filled = [np.zeros((n, *like.shape[1:]), like.dtype) if x is None else x for x, n in pairs]
        return np.concatenate(filled)

    names = ("scores", "sentence_features", "anaphora", "is_fragment", "favoured")
    columns: dict[str, Any] = {name: rows(name) for name in names}
    return replace(scorers[0], weights=np.mean([s.weights for s in scorers], axis=0), **columns)


def _lead_in_texts(document: EncodedDocument) -> Iterator[str]:
    layout = document.layout
    for at, lead in enumerate(lead_ins(document.sentences, layout).tolist()):
        if lead == HEADING:
            yield layout.heading_above(at) or layout.title
        else:
            yield document.sentences[lead] if lead >= 0 else ""


def _notes(item: SplitDocument) -> list[str]:
    return item.notes if item.sentences else [NO_TEXT]
