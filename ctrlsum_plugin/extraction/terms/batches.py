"""Batches for `term_selector`. Sentences are padded; tokens, terms and pairs lie end to end."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.extraction.batches import padded
from ctrlsum_plugin.extraction.store import EncodedDocument, ExtractiveSplit
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.inputs import is_known_language, network_inputs
from ctrlsum_plugin.extraction.terms.openers import opener_hashes
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.words import words

UNKNOWN = -1


def term_network_input(
    documents: Sequence[EncodedDocument], indexes: Sequence[TermIndex], k: int, languages: str = ""
) -> dict[str, Tensor]:
    sentences, rows = zip(*map(partial(network_inputs, k=k), documents, indexes), strict=True)
    batch = {name: padded([inputs[name] for inputs in sentences]) for name in sentences[0]}
    counts = {
        "term_of": [len(index.terms) for index in indexes],
        "pair_of": [len(index.pair_firsts) for index in indexes],
        "sentence_of": [batch["features"].size(1)] * len(indexes),
    }
    for name, sizes in counts.items():
        for inputs, start in zip(rows, np.cumsum(sizes) - sizes, strict=True):
            inputs[name] = inputs[name] + start
    batch |= {name: _end_to_end([inputs[name] for inputs in rows]) for name in rows[0]}
    return batch | {
        "lengths": torch.tensor(list(map(len, documents))),
        "term_counts": torch.tensor(counts["term_of"]),
        "is_known": torch.tensor(
            [is_known_language(document, languages) for document in documents]
        ),
    }


class TermExamples:
    """Words are indexed anew for each batch, so a prepared folder need not store them."""

    def __init__(
        self, split: ExtractiveSplit, unencoded: ExtractiveSplit | None, k: int, languages: str
    ) -> None:
        self._split, self._unencoded, self._k, self._languages = split, unencoded, k, languages
        self.sizes = np.concatenate([split.sizes, unencoded.sizes]) if unencoded else split.sizes

    def order(self) -> np.ndarray:
        # Ties are shuffled, or no batch would mix documents with vectors and without.
        ties = np.random.default_rng(0).random(len(self.sizes))
        return np.lexsort((ties, self.sizes))

    def batch(self, indices: Sequence[int]) -> dict[str, Any]:
        documents, references = zip(*map(self._example, indices), strict=True)
        indexes = [TermIndex(document.sentences) for document in documents]
        terms, pairs = zip(*map(_word_labels, indexes, references), strict=True)
        inputs = term_network_input(documents, indexes, self._k, self._languages)
        known = compress(zip(documents, references, strict=True), inputs["is_known"].tolist())
        return {
            "id": torch.tensor(indices),
            "nsentences": len(indices),
            "ntokens": sum(map(len, documents)),
            "net_input": inputs,
            "soft_labels": padded([document.rows["soft_labels"] for document in documents]),
            "term_labels": _end_to_end(terms),
            "pair_labels": _end_to_end(pairs),
            "caption_labels": padded(list(map(_caption_labels, documents))),
            "opening_hashes": torch.from_numpy(opener_hashes(list(_openings(known)))),
            "indexes": indexes,
            "documents": documents,
            "sources": [document.sentences for document in documents],
            "references": references,
        }

    def _example(self, index: int) -> tuple[EncodedDocument, Passage]:
        if not self._unencoded or index < len(self._split):
            return self._split.with_text(index)
        document, reference = self._unencoded.with_text(index - len(self._split))
        # Sub-aspects come from vectors, so only the labels for no preference mean anything.
        rows = document.rows.copy()
        rows["soft_labels"][:, :-1] = 0
        return replace(document, rows=rows), reference


def _word_labels(index: TermIndex, reference: Passage) -> tuple[NDArray, NDArray]:
    if reference:
        return index.counts_in(joined(reference))
    return np.full(len(index.terms), UNKNOWN), np.full(len(index.pair_firsts), UNKNOWN)


def _caption_labels(document: EncodedDocument) -> NDArray[np.int64]:
    """1 for a caption, 0 for prose, or `UNKNOWN`. In a document that came with its structure, every
    sentence that is not marked as a caption is prose."""
    layout = document.layout
    if not layout.captions:
        return np.full(len(document), 0 if layout.sections or layout.speakers else UNKNOWN)
    # A caption that copies a sentence of the prose shows nothing of what captions are like.
    keys = [tuple(words(text)) for text in document.sentences]
    prose = {key for key, is_caption in zip(keys, layout.captions, strict=True) if not is_caption}
    return np.array([key not in prose for key in keys], np.int64)


def _openings(examples: Iterable[tuple[EncodedDocument, Passage]]) -> Iterator[str]:
    """The first sentence of each reference and of each section."""
    for document, reference in examples:
        yield from reference[:1] if isinstance(reference, list) else split_sentences(reference)[:1]
        for first in np.unique(document.layout.sections, return_index=True)[1]:
            yield document.sentences[first]


def _end_to_end(arrays: Sequence[NDArray]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays))
