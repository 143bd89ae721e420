"""Prepared claims as batches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

_PAIR_BUCKET, _CLAIM_BUCKET = 80, 6
"""The widths of the length buckets for batching. Most of the work is on the claim's tokens."""


class Claims:
    def __init__(self, rows: np.ndarray, states: np.ndarray) -> None:
        self._rows, self._states = rows, states
        self.sizes = rows["length"].astype(np.int64)
        self._ends = self.sizes.cumsum()

    def order(self) -> np.ndarray:
        shuffled = np.random.permutation(len(self.sizes))
        sizes, starts = self.sizes[shuffled], self._rows["claim_start"][shuffled]
        return shuffled[np.lexsort((sizes // _PAIR_BUCKET, (sizes - starts) // _CLAIM_BUCKET))]

    def batch(self, indices: Sequence[int]) -> dict[str, Any]:
        picked = list(indices)
        spans = zip(self._ends[picked] - self.sizes[picked], self._ends[picked], strict=True)
        states = [torch.tensor(self._states[start:end]).float() for start, end in spans]
        column = {
            name: torch.tensor(self._rows[name][picked]) for name in self._rows.dtype.names or ()
        }
        return {
            "id": torch.tensor(picked),
            "nsentences": len(picked),
            "ntokens": int(self.sizes[picked].sum()),
            "net_input": {
                "states": pad_sequence(states, batch_first=True),
                "lengths": column["length"].long(),
                "claim_starts": column["claim_start"].long(),
                "features": column["features"],
            },
            "labels": column["label"].float(),
            "weights": column["weight"],
        }
