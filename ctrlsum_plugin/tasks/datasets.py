"""Our examples and batches as a fairseq dataset."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from fairseq.data import FairseqDataset

from ctrlsum_plugin.core.batching import batches_of


class Examples(Protocol):
    sizes: np.ndarray
    """What --max-tokens counts for each example."""

    def order(self) -> np.ndarray:
        """The indices, ordered so that neighbours need little padding."""

    def batch(self, indices: Sequence[int]) -> dict[str, Any]: ...


class BatchedDataset(FairseqDataset):
    """An item is only its index, because the examples are read a batch at a time."""

    def __init__(self, examples: Examples) -> None:
        self.examples = examples

    def __len__(self) -> int:
        return len(self.examples.sizes)

    def __getitem__(self, index: int) -> int:
        return int(index)

    def collater(self, samples: Sequence[int]) -> dict[str, Any]:
        return self.examples.batch(samples) if samples else {}

    def num_tokens(self, index: int) -> int:
        return self.examples.sizes[index]

    size = num_tokens

    def ordered_indices(self) -> np.ndarray:
        return self.examples.order()

    def filter_indices_by_size(self, indices: np.ndarray, max_sizes: Any) -> tuple[Any, list[int]]:
        return indices, []

    def batch_by_size(
        self,
        indices: np.ndarray,
        max_tokens: int | None = None,
        max_sentences: int | None = None,
        required_batch_size_multiple: int = 1,
    ) -> list[list[int]]:
        # fairseq's version drops a last batch that is not a multiple of 8, and fails on a document
        # longer than --max-tokens.
        return list(batches_of(indices.tolist(), self.examples.sizes, max_tokens, max_sentences))
