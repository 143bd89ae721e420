"""Stream documents through the frozen encoder, many at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import torch

from ctrlsum_plugin.backends.encoder import Encoding, SentenceEncoder
from ctrlsum_plugin.core.document import Document, joined
from ctrlsum_plugin.extraction.labels.semantic import recall_matrix, semantic_oracle
from ctrlsum_plugin.extraction.layout import layout_of
from ctrlsum_plugin.extraction.preparation.workers import Annotator, annotator
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.storage.chunks import chunks_of
from ctrlsum_plugin.text.sentences import Span, split_document, split_sentences


@dataclass(frozen=True)
class SplitDocument:
    document: Document
    sentences: list[str]
    spans: list[Span]
    notes: list[str]
    reference: list[str]


EncodedChunk = Iterable[tuple[SplitDocument, EncodedDocument]]


def encode_documents(
    documents: Iterable[Document], encoder: SentenceEncoder
) -> Iterator[tuple[SplitDocument, EncodedDocument]]:
    """Each document with its vectors, sub-aspects and oracles, in order."""
    with annotator(0) as annotate_all:
        chunks = chunks_of(documents, encoder.device.type)
        yield from chain.from_iterable(encode_chunks(chunks, encoder, annotate_all))


def encode_chunks(
    chunks: Iterable[Sequence[Document]], encoder: SentenceEncoder, annotate_all: Annotator
) -> Iterator[EncodedChunk]:
    """Keeps one chunk ahead, so that workers annotate one while the next is being encoded."""
    pending = None
    for documents in chunks:
        chunk = list(map(_split, documents))
        vectors, matches = _encode(chunk, encoder)
        sentences = [item.sentences for item in chunk]
        references = [joined(item.reference) for item in chunk]
        results = annotate_all(sentences, vectors, references, matches)
        if pending:
            yield pending
        pending = map(_with_text, chunk, results)
    if pending:
        yield pending


def _with_text(
    item: SplitDocument, encoded: EncodedDocument
) -> tuple[SplitDocument, EncodedDocument]:
    layout = layout_of(item.document, item.spans)
    return item, replace(encoded, sentences=item.sentences, layout=layout)


def _split(document: Document) -> SplitDocument:
    reference = split_sentences(document.references.get("summary", ""), document.language)
    return SplitDocument(document, *split_document(document), reference)


def _encode(
    chunk: Sequence[SplitDocument], encoder: SentenceEncoder
) -> tuple[list[np.ndarray], list[list[int]]]:
    """Each document's sentence vectors and semantic oracle, from one pass of the encoder."""
    texts = [text for item in chunk for text in item.sentences + item.reference]
    encoding = encoder.encode(texts, keep_states=any(item.reference for item in chunk))
    vectors = encoding.vectors.half().cpu().numpy()
    sizes = [size for item in chunk for size in (len(item.sentences), len(item.reference))]
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    spans = list(zip(bounds[:-1:2], bounds[1::2], bounds[2::2], strict=True))
    return [vectors[start:middle] for start, middle, _ in spans], _matches(encoding, spans)


def _matches(encoding: Encoding, spans: Sequence[tuple[int, int, int]]) -> list[list[int]]:
    """A span is where a document's sentences start, where its reference starts, and its end."""
    if encoding.states is None:
        return [[] for _ in spans]
    first_token = np.concatenate([[0], encoding.lengths.cumsum()])
    sizes = torch.from_numpy(encoding.lengths).to(encoding.states.device)
    owners = torch.repeat_interleave(sizes)
    recalls = []
    for start, middle, end in spans:
        source = slice(first_token[start], first_token[middle])
        reference = slice(first_token[middle], first_token[end])
        recalls.append(
            recall_matrix(
                encoding.states[source],
                owners[source] - start,
                encoding.states[reference],
                sizes[middle:end],
                middle - start,
            )
        )
    return [semantic_oracle(matrix.cpu()) for matrix in recalls]
