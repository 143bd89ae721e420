"""Run a selector's network, or its twin, over documents."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import log_sigmoid
from ctrlsum_plugin.extraction.codes import Code
from ctrlsum_plugin.extraction.ensemble import Ensemble, log_mean
from ctrlsum_plugin.extraction.numpy_models.twin import Twin
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.judging import TermScorer


def log_probabilities(
    network: Any, documents: Sequence[EncodedDocument], request: Request
) -> list[NDArray]:
    """[N] for each document: how likely each sentence is to be picked, as a logarithm."""
    if isinstance(network, TermScorer):
        return [network.judge(document, request).scores for document in documents]
    if isinstance(network, Ensemble):
        each = (log_probabilities(member, documents, request) for member in network.members)
        return list(map(log_mean, zip(*each, strict=True)))
    # The paper's model has no state for "no preference". Position is its best code on news.
    code = (
        Code(position=True) if request.control is None and network.needs_code else request.control
    )
    scores = _under(code, network, documents, request.sentences)
    if code is None or not (share := network.no_preference_share):
        return scores
    free = _under(None, network, documents, request.sentences)
    return [own + share * (other - own) for own, other in zip(scores, free, strict=True)]


def _under(
    code: Code | None, network: Any, documents: Sequence[EncodedDocument], k: int
) -> list[NDArray]:
    if isinstance(network, Twin):
        return [log_sigmoid(network.logits(document, code, k)) for document in documents]
    from ctrlsum_plugin.extraction.networks.scoring import torch_log_probabilities

    return torch_log_probabilities(network, documents, code, k)
