"""Batches of oracle sentences, each with its document's vector, for the autoencoder."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ctrlsum_plugin.extraction.store import ExtractiveSplit


class OracleSentences:
    def __init__(self, split: ExtractiveSplit) -> None:
        self._split = split
        self._rows = np.flatnonzero(split.rows[split.folder.oracle])
        self._documents = np.searchsorted(split.starts, self._rows, side="right") - 1
        self.sizes = np.ones(len(self._rows), dtype=np.int64)

    def order(self) -> np.ndarray:
        return np.random.permutation(len(self.sizes))

    def batch(self, indices: Sequence[int]) -> dict[str, Any]:
        documents = [
            torch.tensor(self._split[index].vectors).mean(dim=0, dtype=torch.float32)
            for index in self._documents[list(indices)]
        ]
        sentences = torch.from_numpy(self._split.vectors[self._rows[list(indices)]]).float()
        return {
            "id": torch.tensor(indices),
            "nsentences": len(indices),
            "ntokens": len(indices),
            "net_input": {"document": torch.stack(documents), "sentence": sentences},
        }
