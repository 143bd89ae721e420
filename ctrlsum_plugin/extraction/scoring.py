"""Run a selector's network over documents."""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch.nn.functional import logsigmoid

from ctrlsum_plugin.core.batching import batches_of
from ctrlsum_plugin.extraction.batches import network_input
from ctrlsum_plugin.extraction.codes import Code, control_number
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.store import EncodedDocument


class PlainSelector(torch.nn.Module):
    """Another plugin's model, of which docs/extending.md asks only logits under a code."""

    needs_code = True
    redundancy = "trigram"
    no_preference_share = 0.0

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, **inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**inputs)


def log_probabilities(
    network: Any, documents: Sequence[EncodedDocument], request: Request
) -> list[NDArray]:
    """[N] for each document: how likely each sentence is to be picked, as a logarithm."""
    # The paper's model has no state for "no preference". Position is its best code on news.
    code = (
        Code(position=True) if request.control is None and network.needs_code else request.control
    )
    rows = [
        row
        for batch in batches_of(range(len(documents)), list(map(len, documents)))
        for row in _of_batch(network, [documents[i] for i in batch], code, request.sentences)
    ]
    return [row[: len(document)] for row, document in zip(rows, documents, strict=True)]


@torch.no_grad()
def _of_batch(
    network: Any, documents: Sequence[EncodedDocument], code: Code | None, k: int
) -> NDArray:
    device = next(network.parameters()).device
    inputs = {name: tensor.to(device) for name, tensor in network_input(documents, k).items()}

    def under(control: Code | None) -> torch.Tensor:
        numbers = torch.full_like(inputs["lengths"], control_number(control))
        return logsigmoid(network(**inputs, control=numbers).float())

    scores = under(code)
    if code is not None and network.no_preference_share:
        scores = scores.lerp(under(None), network.no_preference_share)
    return scores.cpu().numpy()
