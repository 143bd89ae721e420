"""Batches of documents for the multi-task model."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import torch

from ctrlsum_plugin.core.document import Passage
from ctrlsum_plugin.generation.generator import Padded
from ctrlsum_plugin.generation.preprocessor import Example
from ctrlsum_plugin.text.vocabulary import PAD


class Split(Protocol):
    sizes: dict[str, np.ndarray]
    """Each document's tokens, for `text` and for each output."""
    referenced: set[str]
    """The outputs that at least one document has."""

    def example(self, index: int) -> Example: ...

    def references(self, index: int) -> Mapping[str, Passage | None]:
        """A reference is None if it can be trained on, but is too damaged to score against."""


def padded_ids(rows: Sequence[Sequence[int]]) -> Padded:
    """Pad the rows into a tensor, which is at least one step wide even if all are empty."""
    lengths = [len(row) for row in rows]
    ids = np.full((len(rows), max(1, *lengths)), PAD, dtype=np.int64)
    for line, row in zip(ids, rows, strict=True):
        line[: len(row)] = row
    return torch.from_numpy(ids), torch.tensor(lengths)


class MultitaskExamples:
    def __init__(self, split: Split, outputs: Sequence[str], *, with_text: bool) -> None:
        self.split, self.outputs, self.with_text = split, outputs, with_text
        self.sizes = split.sizes["text"]

    def order(self) -> np.ndarray:
        """Sort by the source's length, then by the longest output's, then at random."""
        longest = self.split.sizes.get(self.outputs[-1], self.sizes)
        return np.lexsort((np.random.permutation(len(self.sizes)), longest, self.sizes))

    def batch(self, indices: Sequence[int]) -> dict[str, Any]:
        examples = [self.split.example(index) for index in indices]
        source, lengths = padded_ids([example.source for example in examples])
        targets = {
            field: padded_ids([example.targets.get(field, ()) for example in examples])
            for field in self.outputs
        }
        batch = {
            "id": torch.tensor(indices),
            "nsentences": len(indices),
            "ntokens": sum(int(sizes.sum()) for _, sizes in targets.values()),
            "net_input": {"source": source, "lengths": lengths},
            "targets": targets,
        }
        if self.with_text:
            # fairseq-generate slices this for --prefix-size. Prefixes come from the examples.
            batch["target"] = source[:, :0]
            batch["examples"] = examples
            batch["outputs"] = [self.split.references(index) for index in indices]
            batch["referenced"] = self.split.referenced
        return batch
