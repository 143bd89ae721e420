"""`term_selector` in numpy, for inference.

Importing torch takes twice as long as a whole `ctrlsum summarize` of an article. A test holds this
equal to `networks/term_selector.py`, whose weights it reads.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import Layers, concatenate
from ctrlsum_plugin.extraction.picking.scorer import CONTEXTS, FEATURES
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.features import LOCAL_FEATURES
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.inputs import is_known_language, network_inputs
from ctrlsum_plugin.extraction.terms.openers import OPENER_SCALES
from ctrlsum_plugin.extraction.terms.prediction import (
    ADDED_LAYERS,
    EMBEDDING_SCALE,
    NOT_A_CAPTION,
    SET_WEIGHT_SCALE,
    TINY,
    Prediction,
)
from ctrlsum_plugin.extraction.terms.scorer import TermScorer


class NumpyTermSelector(Layers, TermScorer):
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray]) -> None:
        super().__init__(weights)
        self._languages = config.get("known_languages", "")
        self._has_added = any(name.startswith(ADDED_LAYERS) for name in weights)

    def predict(self, document: EncodedDocument, index: TermIndex, k: int) -> Prediction[NDArray]:
        of_sentences, of_words = network_inputs(document, index, k)
        given, is_known = of_sentences | of_words, is_known_language(document, self._languages)
        embedded = self._embed(given["term_hashes"]) * is_known
        terms = self.linear("term", concatenate(embedded, given["term_features"]))
        terms = np.maximum(terms + self._added("term", given["term_structure"], is_known), 0)
        own, token_features = terms[index.term_of], given["token_features"]
        has_before, has_after = token_features[:, :1], token_features[:, 1:2]
        window = np.roll(own, 1, 0) * has_before, own, np.roll(own, -1, 0) * has_after
        tokens = self._relu("token", *window, token_features)

        means, firsts = (
            _sums(rows, index.sentence_of, len(document))
            for rows in (tokens, tokens * (1 - has_before))
        )
        means /= index.sizes.clip(min=1)[:, None]
        labels = self._embed(given["label_hashes"]) * is_known
        combined = concatenate(given["features"], given["sentence_features"], labels, means, firsts)
        structure = self._added("sentence", given["sentence_structure"], is_known)
        inputs = np.maximum(self.linear("facts", combined) + structure, 0)
        states = self._relu("state", self.bilstm("lstm", inputs), inputs)
        free = self.linear("output", states)
        shifts = self.linear("codes", self._relu("aspect_state", free, given["aspect_features"]))
        logits = concatenate(free + shifts, free)

        context = self.linear("context", states)[index.sentence_of]
        rates = np.logaddexp(0, self.linear("rates", np.maximum(tokens + context, 0)))
        term_rates = np.log(_sums(rates[:, 1:], index.term_of, len(terms)) + TINY)
        pair_rates = np.log(np.bincount(index.pair_of, rates[:, 0]) + TINY)
        uses = self.linear("uses", self._relu("term_state", terms, term_rates))
        captions = (
            self._caption_logits(given) if is_known else np.full(len(document), NOT_A_CAPTION)
        )
        openers, set_weights = np.zeros(len(document)), np.zeros((len(CONTEXTS), len(FEATURES)))
        if self._has_added:
            table = self.weights["added.openers.weight"][:, 0]
            openers = table[given["opener_hashes"] % len(table)] @ OPENER_SCALES * is_known
            set_weights = SET_WEIGHT_SCALE * self.weights["added.set_weights"]
        return Prediction(
            logits, captions, openers, uses + term_rates[:, :1], pair_rates, set_weights
        )

    def _added(self, layer: str, structure: NDArray, is_known: bool) -> NDArray | float:
        if not self._has_added:
            return 0.0
        is_hidden = np.full((len(structure), 1), not is_known)
        return self.linear(ADDED_LAYERS + layer, concatenate(structure, is_hidden))

    def _caption_logits(self, given: Mapping[str, NDArray]) -> NDArray:
        table, counts = self.weights["asides.clues.weight"][:, 0], given["token_counts"]
        weights = table[given["ngram_hashes"] % len(table)].sum(axis=1)
        totals = np.bincount(given["sentence_of"], weights, len(counts))
        combined = self.linear("asides.facts", given["sentence_features"][:, :LOCAL_FEATURES])[:, 0]
        return EMBEDDING_SCALE * (totals / np.sqrt(counts.clip(min=1)) + combined)

    def _embed(self, hashes: NDArray) -> NDArray:
        table = self.weights["embedding.weight"]
        return EMBEDDING_SCALE * table[hashes % len(table)]

    def _relu(self, layer: str, *inputs: NDArray) -> NDArray:
        return np.maximum(self.linear(layer, concatenate(*inputs)), 0)


def _sums(rows: NDArray, groups: NDArray, count: int) -> NDArray:
    return np.array([np.bincount(groups, column, count) for column in rows.T], np.float32).T
