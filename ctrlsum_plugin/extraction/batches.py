"""Batches of documents for the selectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ctrlsum_plugin.extraction.store import RELABELLED, EncodedDocument, ExtractiveSplit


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
    def __init__(self, split: ExtractiveSplit, labels: str, k: int, *, with_text: bool) -> None:
        self.split, self.k, self.with_text = split, k, with_text
        self.sizes = split.sizes
        self._codes = split.relabelled_codes() if labels == RELABELLED.name else None
        self.oracle = split.folder.oracle if labels == RELABELLED.name else labels

    def order(self) -> np.ndarray:
        return np.argsort(self.sizes, kind="stable")

    def batch(self, indices: Sequence[int]) -> dict[str, Any]:
        documents = [self.split[index] for index in indices]
        oracle = padded([document.rows[self.oracle] for document in documents])
        if self._codes is None:
            codes = [document.oracle_code(self.oracle).number for document in documents]
        else:
            codes = self._codes[list(indices)].tolist()
        labelled = oracle.any(dim=1)
        batch: dict[str, Any] = {
            "id": torch.tensor(indices),
            "nsentences": len(indices),
            "ntokens": sum(map(len, documents)),
            "net_input": network_input(documents, self.k),
            "oracle": oracle,
            "oracle_code": torch.tensor(codes),
            "soft_labels": padded([document.rows["soft_labels"] for document in documents]),
            "labelled": labelled,
            "nlabelled": int(labelled.sum()),
        }
        if self.with_text:
            batch["documents"], references = zip(*map(self.split.with_text, indices), strict=True)
            batch["sources"] = [document.sentences for document in batch["documents"]]
            batch["references"] = references if self.split.has_references else None
        return batch
