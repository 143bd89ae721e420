"""Summarize with a selector."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.core.document import Document, Marked, joined, marks_over
from ctrlsum_plugin.core.summary import NO_TEXT, Summary
from ctrlsum_plugin.extraction.layout import kinds_of, list_depths_of
from ctrlsum_plugin.extraction.preparation.encoding import (
    SplitDocument,
    encode_documents,
    split_whole,
)
from ctrlsum_plugin.extraction.preparation.unencoded import NoEncoder
from ctrlsum_plugin.extraction.query.focusing import focuses_of
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.selection import Extract, extract
from ctrlsum_plugin.extraction.terms.scorer import TermScorer
from ctrlsum_plugin.extraction.text_kinds import sentences_to_encode
from ctrlsum_plugin.inference.digest.joining import sources_of
from ctrlsum_plugin.inference.page import Extracted, selector_page
from ctrlsum_plugin.inference.summarizer import Summarizer
from ctrlsum_plugin.text.disfluency import shown
from ctrlsum_plugin.text.language import language_of

_BATCH = 16


class Extractor(Summarizer):
    def __init__(
        self,
        network: Any,
        open_encoder: Callable[[], SentenceEncoder],
        load_minutes: Callable[[], Summarizer] | None = None,
    ) -> None:
        self._network = network
        self._open_encoder = open_encoder
        self.load_minutes = load_minutes

    @cached_property
    def _encoder(self) -> SentenceEncoder:
        return self._open_encoder()

    def _stream(
        self, documents: Iterable[Document], request: Request
    ) -> Iterator[tuple[Document, Summary]]:
        for document, _, (summary,) in self._extract(documents, [request]):
            yield document, summary

    def _page(self, documents: Iterable[Document], request: Request) -> Iterator[str]:
        return selector_page(partial(self._extract, documents), request)

    def _extract(
        self, documents: Iterable[Document], requests: Sequence[Request]
    ) -> Iterator[Extracted]:
        """Answer several requests, which differ in their code, from one pass of the encoder."""
        unlabelled = (replace(document, references={}) for document in documents)
        kinds = groupby(unlabelled, lambda d: (bool(d.parts), self._needs_encoder(requests, d)))
        for (is_digest, needed), run in kinds:
            encoder = self._encoder if needed else NoEncoder()
            if is_digest:
                yield from (self._digest_of(encoder, digest, requests) for digest in run)
            else:
                yield from self._extract_with(encoder, run, requests)

    def _needs_encoder(self, requests: Sequence[Request], document: Document) -> bool:
        """`term_selector` takes nothing from vectors but under a code. A question or a digest can
        use them in English, and brings its own encoder for other languages."""
        if not isinstance(self._network, TermScorer) or any(
            r.control is not None for r in requests
        ):
            return True
        is_wanted = requests[0].about or document.about or document.parts
        return bool(is_wanted) and language_of(joined(document.text), document.language) == "en"

    def _extract_with(
        self, encoder: SentenceEncoder, documents: Iterable[Document], requests: Sequence[Request]
    ) -> Iterator[Extracted]:
        stream = encode_documents(documents, encoder, partial(_split_for, requests[0]))
        while batch := list(islice(stream, _BATCH)):
            encoded = [document for _, document in batch]
            asked = zip(requests, focuses_of(encoded, requests, encoder), strict=True)
            answers = [extract(self._network, encoded, *each) for each in asked]
            for (item, _), *extracts in zip(batch, *answers, strict=True):
                summaries = [_summary(found, item) for found in extracts]
                yield Extracted(item.document, item.all_spans, summaries)

    def _digest_of(
        self, encoder: SentenceEncoder, document: Document, requests: Sequence[Request]
    ) -> Extracted:
        # It brings the checker's parser of quantities, which a plain summary should not wait for.
        from ctrlsum_plugin.inference.digest.selecting import Digest

        split = partial(_split_for, requests[0])
        digest = Digest(
            document, list(encode_documents(sources_of(document), encoder, split)), encoder
        )
        summaries = []
        for request in requests:
            found = digest.select(self._network, request)
            summary = _summary(found, digest.split)
            summaries.append(digest.attributed(summary, found.indices))
        return Extracted(document, digest.split.all_spans, summaries)


def _split_for(request: Request, document: Document) -> SplitDocument:
    item = split_whole(document)
    if not (kinds := kinds_of(document, item.spans)):
        return item
    kept = sentences_to_encode(
        kinds, item.sentences, request, request.about.strip() or document.about
    )
    if depths := list_depths_of(document, item.spans):
        # A label right above a list, such as the title of a warning box, is its lead-in.
        labels = (n - 1 for n in kept if n and depths[n] and kinds[n - 1] == "heading")
        kept = sorted({*kept, *labels})
    sentences, spans = [item.sentences[n] for n in kept], [item.spans[n] for n in kept]
    return replace(item, sentences=sentences, spans=spans)


def _summary(found: Extract, item: SplitDocument) -> Summary:
    document, offsets = item.document, [item.spans[i] for i in found.indices]

    def each(marks: Sequence[Marked[Any]], merge: Callable[[list[Any]], Any]) -> list[Any] | None:
        covering = (marks_over(marks, *span) for span in offsets)
        return [merge(values) if values else None for values in covering] if marks else None

    return Summary(
        sentences=shown(document, [item.sentences[i] for i in found.indices]),
        indices=[bisect_left(item.all_spans, span) for span in offsets],
        offsets=offsets,
        scores=list(map(math.exp, found.log_probabilities)),
        notes=[*document.notes, *(item.notes + found.notes if item.sentences else [NO_TEXT])],
        speakers=each(document.speakers, itemgetter(0)),
        pages=each(document.pages, itemgetter(0)),
        times=each(document.times, lambda cues: (cues[0][0], cues[-1][1])),
        headings=found.headings,
    )
