"""The twin of `term_selector`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import Layers, joined
from ctrlsum_plugin.extraction.picking.scorer import CONTEXTS, FEATURES
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.facts import OWN_FACTS
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.inputs import knows_words, network_inputs
from ctrlsum_plugin.extraction.terms.judging import TermScorer
from ctrlsum_plugin.extraction.terms.openers import CLUE_SCALES
from ctrlsum_plugin.extraction.terms.prediction import (
    ADDED_LAYERS,
    EMBEDDING_SCALE,
    NEVER,
    SET_WEIGHT_SCALE,
    TINY,
    Prediction,
)


class TermTwin(Layers, TermScorer):
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray]) -> None:
        super().__init__(weights)
        self._languages = config.get("known_languages", "")
        self._has_added = any(name.startswith(ADDED_LAYERS) for name in weights)

    def predict(self, document: EncodedDocument, index: TermIndex, k: int) -> Prediction[NDArray]:
        of_sentences, of_words = network_inputs(document, index, k)
        given, is_known = of_sentences | of_words, knows_words(document, self._languages)
        embedded = self._embed(given["term_hashes"]) * is_known
        terms = self.linear("term", joined(embedded, given["term_facts"]))
        terms = np.maximum(terms + self._added("term", given["term_structure"], is_known), 0)
        own, token_facts = terms[index.term_of], given["token_facts"]
        has_before, has_after = token_facts[:, :1], token_facts[:, 1:2]
        window = np.roll(own, 1, 0) * has_before, own, np.roll(own, -1, 0) * has_after
        tokens = self._relu("token", *window, token_facts)

        means, firsts = (
            _sums(rows, index.sentence_of, len(document))
            for rows in (tokens, tokens * (1 - has_before))
        )
        means /= index.sizes.clip(min=1)[:, None]
        labels = self._embed(given["label_hashes"]) * is_known
        facts = joined(given["features"], given["sentence_facts"], labels, means, firsts)
        structure = self._added("sentence", given["sentence_structure"], is_known)
        inputs = np.maximum(self.linear("facts", facts) + structure, 0)
        states = self._relu("state", self.bilstm("lstm", inputs), inputs)
        free = self.linear("output", states)
        shifts = self.linear("codes", self._relu("aspect_state", free, given["aspect_facts"]))
        logits = joined(free + shifts, free)

        context = self.linear("context", states)[index.sentence_of]
        rates = np.logaddexp(0, self.linear("rates", np.maximum(tokens + context, 0)))
        term_rates = np.log(_sums(rates[:, 1:], index.term_of, len(terms)) + TINY)
        pair_rates = np.log(np.bincount(index.pair_of, rates[:, 0]) + TINY)
        uses = self.linear("uses", self._relu("term_state", terms, term_rates))
        asides = self._asides(given) if is_known else np.full(len(document), NEVER)
        openers, set_weights = np.zeros(len(document)), np.zeros((len(CONTEXTS), len(FEATURES)))
        if self._has_added:
            clues = self.weights["added.openers.weight"][:, 0]
            openers = clues[given["opener_hashes"] % len(clues)] @ CLUE_SCALES * is_known
            set_weights = SET_WEIGHT_SCALE * self.weights["added.set_weights"]
        return Prediction(
            logits, asides, openers, uses + term_rates[:, :1], pair_rates, set_weights
        )

    def _added(self, layer: str, structure: NDArray, is_known: bool) -> NDArray | float:
        if not self._has_added:
            return 0.0
        is_hidden = np.full((len(structure), 1), not is_known)
        return self.linear(ADDED_LAYERS + layer, joined(structure, is_hidden))

    def _asides(self, given: Mapping[str, NDArray]) -> NDArray:
        clues, counts = self.weights["asides.clues.weight"][:, 0], given["token_counts"]
        weights = clues[given["clue_hashes"] % len(clues)].sum(axis=1)
        totals = np.bincount(given["sentence_of"], weights, len(counts))
        facts = self.linear("asides.facts", given["sentence_facts"][:, :OWN_FACTS])[:, 0]
        return EMBEDDING_SCALE * (totals / np.sqrt(counts.clip(min=1)) + facts)

    def _embed(self, hashes: NDArray) -> NDArray:
        table = self.weights["embedding.weight"]
        return EMBEDDING_SCALE * table[hashes % len(table)]

    def _relu(self, layer: str, *inputs: NDArray) -> NDArray:
        return np.maximum(self.linear(layer, joined(*inputs)), 0)


def _sums(rows: NDArray, groups: NDArray, count: int) -> NDArray:
    return np.array([np.bincount(groups, column, count) for column in rows.T], np.float32).T
