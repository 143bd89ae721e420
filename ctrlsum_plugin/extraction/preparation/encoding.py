"""Stream documents through the frozen encoder, many at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, starmap
from typing import TypeVar

import numpy as np

from ctrlsum_plugin.backends.encoder import Encoding, SentenceEncoder
from ctrlsum_plugin.core.document import Document, joined
from ctrlsum_plugin.extraction.labels.semantic import least_recall, semantic_oracle
from ctrlsum_plugin.extraction.layout import layout_of
from ctrlsum_plugin.extraction.preparation.workers import Annotator, annotator
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.storage.chunks import chunks_of
from ctrlsum_plugin.text.sentences import Span, split_document, split_sentences

Item = TypeVar("Item")


@dataclass(frozen=True)
class SplitDocument:
    document: Document
    sentences: list[str]
    spans: list[Span]
    notes: list[str]
    reference: list[str]
    all_spans: list[Span]
    """Of the document's sentences, of which the others may be only a part."""


def split_whole(document: Document) -> SplitDocument:
    reference = split_sentences(document.references.get("summary", []), document.language)
    split = split_document(document)
    return SplitDocument(document, *split, reference, split.spans)


Splitter = Callable[[Document], SplitDocument]
EncodedChunk = Iterable[tuple[SplitDocument, EncodedDocument]]


def encode_documents(
    documents: Iterable[Document], encoder: SentenceEncoder, split: Splitter = split_whole
) -> Iterator[tuple[SplitDocument, EncodedDocument]]:
    """Each document with its vectors, sub-aspects and oracles, in order."""
    with annotator(0) as annotate_all:
        chunks = chunks_of(documents, encoder.device)
        yield from chain.from_iterable(encode_chunks(chunks, encoder, annotate_all, split))


def encode_chunks(
    chunks: Iterable[Sequence[Document]],
    encoder: SentenceEncoder,
    annotate_all: Annotator,
    split: Splitter = split_whole,
) -> Iterator[EncodedChunk]:
    """While a chunk is being encoded, the one before it is annotated and used."""
    least = cache(partial(least_recall, encoder))

    def annotated(chunk: list[SplitDocument], encoding: Encoding) -> EncodedChunk:
        vectors, matches = _by_document(
            chunk, encoding, least() if encoding.states is not None else 0
        )
        sentences = [item.sentences for item in chunk]
        references = [joined(item.reference) for item in chunk]
        documents = annotate_all(sentences, vectors, references, matches)
        return map(partial(_with_text, encoder.precision == "int8"), chunk, documents)

    results = starmap(annotated, _encodings(chunks, encoder, split))
    # A GPU would stand idle while the workers annotate, but for one more chunk in hand.
    return _one_ahead(results) if encoder.device == "cuda" else results


def _encodings(
    chunks: Iterable[Sequence[Document]], encoder: SentenceEncoder, split: Splitter
) -> Iterator[tuple[list[SplitDocument], Encoding]]:
    """The next chunk is split while one is encoded, and is started before that one is yielded."""
    chunk: list[SplitDocument] = []
    wait = None
    for documents in chunks:
        following = list(map(split, documents))
        done = wait and (chunk, wait())
        chunk = following
        texts = [text for item in chunk for text in item.sentences + item.reference]
        wait = encoder.start(texts, keep_states=any(item.reference for item in chunk))
        if done:
            yield done
        del done
    if wait:
        yield chunk, wait()


def _one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each only once the next has been made."""
    held: list[Item] = []
    for item in items:
        held.append(item)
        if len(held) > 1:
            yield held.pop(0)
    yield from held


def _with_text(
    is_quantized: bool, item: SplitDocument, encoded: EncodedDocument
) -> tuple[SplitDocument, EncodedDocument]:
    layout = layout_of(item.document, item.spans)
    return item, replace(
        encoded, sentences=item.sentences, layout=layout, is_quantized=is_quantized
    )


def _by_document(
    chunk: Sequence[SplitDocument], encoding: Encoding, least: float
) -> tuple[list[np.ndarray], list[list[int]]]:
    """Each document's sentence vectors and semantic oracle."""
    vectors, matches, end = [], [], 0
    for item in chunk:
        source = slice(end, end + len(item.sentences))
        end = source.stop + len(item.reference)
        vectors.append(encoding.vectors[source].astype(np.float16))
        matches.append(semantic_oracle(encoding, source, slice(source.stop, end), least))
    return vectors, matches
