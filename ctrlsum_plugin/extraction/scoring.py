"""Score documents' sentences with a selector of any architecture, or with an ensemble."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ctrlsum_plugin.extraction.codes import Code
from ctrlsum_plugin.extraction.ensemble import Ensemble, log_mean
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.scorer import TermScorer


def log_probabilities(
    network: Any, documents: Sequence[EncodedDocument], request: Request
) -> list[NDArray]:
    """[N] for each document: how likely each sentence is to be picked, as a logarithm."""
    if isinstance(network, TermScorer):
        return [network.set_scorer(document, request).scores for document in documents]
    if isinstance(network, Ensemble):
        each = (log_probabilities(member, documents, request) for member in network.members)
        return list(map(log_mean, zip(*each, strict=True)))
    from ctrlsum_plugin.extraction.networks.scoring import torch_log_probabilities

    # The paper's model has no state for "no preference". Position is its best code on news.
    code = (
        Code(position=True) if request.control is None and network.needs_code else request.control
    )
    scores = torch_log_probabilities(network, documents, code, request.sentences)
    if code is None or not (share := network.no_preference_share):
        return scores
    free = torch_log_probabilities(network, documents, None, request.sentences)
    return [own + share * (other - own) for own, other in zip(scores, free, strict=True)]
