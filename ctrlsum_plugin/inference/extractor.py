"""Summarize with a selector."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.summary import NO_TEXT, Summary
from ctrlsum_plugin.extraction.choosing import Extract, extract
from ctrlsum_plugin.extraction.preparation.encoding import SplitDocument, encode_documents
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.inference.page import Extracted, selector_page
from ctrlsum_plugin.inference.summarizer import Summarizer

_BATCH = 16


class Extractor(Summarizer):
    def __init__(self, network: Any, encoder: SentenceEncoder) -> None:
        self._network = network.to(encoder.device).eval()
        self._encoder = encoder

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
        """Answer several requests from one pass of the encoder."""
        unlabelled = (replace(document, references={}) for document in documents)
        stream = encode_documents(unlabelled, self._encoder)
        while batch := list(islice(stream, _BATCH)):
            texts = [item.sentences for item, _ in batch]
            encoded = [document for _, document in batch]
            answers = [extract(self._network, encoded, texts, request) for request in requests]
            for (item, _), *extracts in zip(batch, *answers, strict=True):
                summaries = [_summary(found, item) for found in extracts]
                yield Extracted(item.document, item.spans, summaries)


def _summary(found: Extract, item: SplitDocument) -> Summary:
    return Summary(
        sentences=[item.sentences[i] for i in found.indices],
        indices=found.indices,
        offsets=[item.spans[i] for i in found.indices],
        scores=list(map(math.exp, found.log_probabilities)),
        notes=item.notes + found.notes if item.sentences else [NO_TEXT],
    )
