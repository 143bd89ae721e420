"""Run a selector's torch network over documents, in batches."""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch.nn.functional import logsigmoid

from ctrlsum_plugin.core.batching import batches_of
from ctrlsum_plugin.extraction.batches import network_input
from ctrlsum_plugin.extraction.codes import Code, control_number
from ctrlsum_plugin.extraction.store import EncodedDocument


class PlainSelector(torch.nn.Module):
    """Another plugin's model, of which docs/developing.md asks only logits under a code."""

    needs_code = True
    redundancy = "trigram"
    no_preference_share = 0.0

    def __init__(self, model: torch.nn.Module, added_aspects: Sequence[str]) -> None:
        super().__init__()
        self.model, self.added_aspects = model, added_aspects

    def forward(self, **inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**inputs)


@torch.no_grad()
def torch_log_probabilities(
    network: Any, documents: Sequence[EncodedDocument], code: Code | None, k: int
) -> list[NDArray]:
    """[N] for each document, under one code."""
    device = next(network.parameters()).device
    rows: list[NDArray] = []
    for batch in batches_of(range(len(documents)), list(map(len, documents))):
        inputs = network_input([documents[i] for i in batch], k)
        inputs["control"] = torch.full_like(inputs["lengths"], control_number(code))
        logits = network(**{name: tensor.to(device) for name, tensor in inputs.items()})
        rows.extend(logsigmoid(logits.float()).cpu().numpy())
    return [row[: len(document)] for row, document in zip(rows, documents, strict=True)]
