"""Load the tagger's model folder, and run it on a conversation."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import log_sigmoid, log_softmax
from ctrlsum_plugin.checking.folder import trained_backbone
from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.inference.conversation.utterances import Utterance
from ctrlsum_plugin.inference.minutes.features import Features
from ctrlsum_plugin.inference.minutes.head import (
    TAGS,
    TaggerConfig,
    boundary_logits,
    state_logits,
    word_logits,
)
from ctrlsum_plugin.inference.minutes.topics import topic_boundaries
from ctrlsum_plugin.storage.folders import manifest_errors
from ctrlsum_plugin.storage.model_folder import ModelFolder

if TYPE_CHECKING:
    from ctrlsum_plugin.backends.int8.entailment.runtime import EntailmentModel

_CANDIDATES, _WORDS_PER_CANDIDATE = 40, 200
"""The backbone reads the first number of utterances, and one more for each 200 words."""
_BEFORE, _OWN, _AFTER = 14, 60, 18
"""The numbers of words that the backbone reads before, of and after an utterance."""
_MAX_LETTERS = 12
"""A limit on the mean word length. Only a text without spaces reaches it."""
_HYPOTHESIS = "A makes a decision or sets a task."
_DEPTHS = (2 / 3, 5 / 6)
"""The relative depths of the layers to read. The last ones keep little but the entailment label."""


class Tagger:
    def __init__(self, folder: ModelFolder) -> None:
        self._folder, manifest = folder.path, folder.manifest
        with manifest_errors(folder.path):
            self.config = config_from(TaggerConfig, manifest["config"])
            self._backbone_name, self._fingerprint = manifest["backbone"], manifest["fingerprint"]
        self._weights = folder.weights()

    @cached_property
    def _backbone(self) -> "EntailmentModel":
        return trained_backbone(self._folder, self._backbone_name, self._fingerprint)

    def boundaries(self, features: Features) -> list[int]:
        """Return the index of the utterance that opens each topic."""
        probabilities = np.exp(log_sigmoid(boundary_logits(self._weights, features)))
        return topic_boundaries(probabilities, features.places, self.config.boundary_above)

    def probabilities(self, utterances: Sequence[Utterance], features: Features) -> NDArray:
        """Return [N, TAGS], with zeros for each utterance that the first stage rules out."""
        plain = _softmax(word_logits(self._weights, "quick", features))[:, 0]
        count = _CANDIDATES + features.places[-1] // _WORDS_PER_CANDIDATE
        rows = np.argsort(plain, kind="stable")[:count]
        states = pooled_states(self._backbone, utterances, rows.tolist())
        logits = word_logits(self._weights, "full", features)[rows]
        probabilities = np.zeros((len(utterances), len(TAGS)), np.float32)
        probabilities[rows] = _softmax(logits + state_logits(self._weights, states))
        return probabilities


def pooled_states(
    backbone: "EntailmentModel", utterances: Sequence[Utterance], rows: Sequence[int]
) -> NDArray[np.float32]:
    """[K, 4 * D]: the mean and the maximum of each utterance's states, read with its neighbours."""
    pairs, spans = [], []
    for row in rows:
        before, own, after = _window(utterances, row)
        pairs.append(backbone.encode(f"{before} {own} {after}", _HYPOTHESIS))
        start, end = (
            backbone.encode(x, _HYPOTHESIS).claim_start for x in (before, f"{before} {own}")
        )
        spans.append(slice(start - 1, max(end - 1, start)))
    states = backbone.layer_states(pairs, [round(at * backbone.shape.depth) for at in _DEPTHS])
    owns = (each[span] for each, span in zip(states, spans, strict=True))
    return np.array([np.concatenate([own.mean(0), own.max(0)]) for own in owns], np.float32)


def _window(utterances: Sequence[Utterance], row: int) -> tuple[str, str, str]:
    """The speaker is `A`, and anyone else is `B`, so that no name can be learnt."""
    speaker = utterances[row].speaker

    def said(others: Sequence[Utterance], last: str | None) -> list[str]:
        pieces = []
        for one in others:
            pieces += ["A:" if one.speaker == speaker else "B:"] * (one.speaker != last)
            pieces += one.text.split()
            last = one.speaker
        return pieces

    before = said(utterances[max(row - 4, 0) : row], None)[-_BEFORE:]
    before += ["A:"] * (not row or utterances[row - 1].speaker != speaker)
    own, after = utterances[row].text.split(), said(utterances[row + 1 : row + 7], speaker)
    return (
        " ".join(before)[-_BEFORE * _MAX_LETTERS :],
        " ".join(own[:_OWN])[: _OWN * _MAX_LETTERS],
        " ".join(after[:_AFTER])[: _AFTER * _MAX_LETTERS],
    )


def _softmax(logits: NDArray) -> NDArray:
    return np.exp(log_softmax(logits))
