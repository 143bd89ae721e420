"""Each twin gives what its torch network gives, from the same weights."""

from dataclasses import asdict, replace

import numpy as np
import pytest
import torch

import toys
from ctrlsum_plugin.extraction.codes import CONTROLS
from ctrlsum_plugin.extraction.numpy_models.term_selector import TermTwin
from ctrlsum_plugin.extraction.preparation.annotation import annotate
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.scoring import log_probabilities
from ctrlsum_plugin.inference.architectures import ARCHITECTURES

DIMENSION = 12


def document(size):
    sentences = toys.STORIES["test"][size]["text"][:size]
    vectors = np.random.default_rng(size).normal(size=(size, DIMENSION)).astype(np.float16)
    return replace(annotate(sentences, vectors), sentences=sentences)


@pytest.mark.parametrize(
    "settings",
    [
        {"layers": 1},
        {"layers": 2, "membership_input": True, "feature_input": True},
        {"ignore_control": True},
    ],
)
def test_a_twin_scores_as_torch_does(settings):
    kind = ARCHITECTURES["term_selector"]
    config = kind.configured({**asdict(kind.resolve(kind.config)()), "hidden_size": 8, **settings})
    network = kind.resolve(kind.network)(config, DIMENSION).eval()
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.4)
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    twin = TermTwin(asdict(config), weights)
    documents = [document(size) for size in (12, 0, 1, 5)]
    for control in CONTROLS:
        found, wanted = (
            log_probabilities(model, documents, Request(control, 2)) for model in (twin, network)
        )
        for ours, theirs in zip(found, wanted, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)
