"""Batches of documents for the selectors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.extraction.codes import ALL_CODES, all_codes
from ctrlsum_plugin.extraction.control.sub_aspects import MembershipRule
from ctrlsum_plugin.extraction.labels.overlap import Overlap
from ctrlsum_plugin.extraction.labels.soft_labels import EXTRACT_SENTENCES, soft_labels
from ctrlsum_plugin.extraction.store import RELABELLED, EncodedDocument, ExtractiveSplit
from ctrlsum_plugin.text.stemming import stemmed_words


def network_input(documents: Sequence[EncodedDocument], k: int) -> dict[str, Tensor]:
    """A selector's arguments, less the control, for summaries of `k` sentences."""
    return {
        "vectors": padded([document.vectors for document in documents]),
        "features": padded([document.rows["features"] for document in documents]),
        "members": padded([document.membership(k) for document in documents]),
        "lengths": torch.tensor([len(document) for document in documents]),
    }


def padded(arrays: Sequence[np.ndarray]) -> Tensor:
    """Stack arrays of unequal length, with zeros after each, at least one step wide."""
    width = max(1, *map(len, arrays))
    batch = np.zeros((len(arrays), width, *arrays[0].shape[1:]), arrays[0].dtype)
    for row, array in zip(batch, arrays, strict=True):
        row[: len(array)] = array
    return torch.from_numpy(batch)


class SelectorExamples:
    def __init__(
        self,
        split: ExtractiveSplit,
        labels: str,
        k: int,
        added: Mapping[str, MembershipRule],
        *,
        with_text: bool,
        with_soft_labels: bool,
    ) -> None:
        self.split, self.k, self.added = split, k, added
        self.with_text, self.with_soft_labels = with_text, with_soft_labels
        self.sizes = split.sizes
        self._codes = split.relabelled_codes() if labels == RELABELLED.name else None
        self.oracle = split.folder.oracle if labels == RELABELLED.name else labels

    def order(self) -> np.ndarray:
        return np.argsort(self.sizes, kind="stable")

    def batch(self, indices: Sequence[int]) -> dict[str, Any]:
        documents, references = zip(*map(self._example, indices), strict=True)
        oracle = padded([document.rows[self.oracle] for document in documents])
        codes = np.array([document.oracle_code(self.oracle).number for document in documents])
        if self._codes is not None:
            # Relabelling knows the paper's bits alone.
            codes += self._codes[list(indices)] - codes % len(ALL_CODES)
        labelled = oracle.any(dim=1)
        batch: dict[str, Any] = {
            "id": torch.tensor(indices),
            "nsentences": len(indices),
            "ntokens": sum(map(len, documents)),
            "net_input": network_input(documents, self.k),
            "oracle": oracle,
            "oracle_code": torch.from_numpy(codes),
            "labelled": labelled,
            "nlabelled": int(labelled.sum()),
        }
        if self.with_soft_labels:
            batch["soft_labels"] = padded(list(map(_soft_labels, documents, references)))
        if self.with_text:
            batch["documents"] = documents
            batch["sources"] = [document.sentences for document in documents]
            batch["references"] = references if self.split.has_references else None
        return batch

    def _example(self, index: int) -> tuple[EncodedDocument, Passage]:
        if not (self.with_text or self.added):
            return self.split[index], ""
        document, reference = self.split.with_text(index)
        return document.with_added(self.added), reference


def _soft_labels(document: EncodedDocument, reference: Passage) -> np.ndarray:
    """The folder holds those of the paper's codes. Added sub-aspects need them made afresh."""
    if not document.added:
        return document.rows["soft_labels"]
    added = list(document.added)
    if not (reference and len(document)):
        return np.zeros((len(document), len(all_codes(added)) + 1), np.float16)
    sentences = [stemmed_words(text) for text in document.sentences]
    overlap = Overlap(sentences, stemmed_words(joined(reference)))
    return soft_labels(overlap, document.membership(EXTRACT_SENTENCES), added)
