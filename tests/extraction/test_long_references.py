"""Labels take memory in proportion to a text and its summary, not to their product."""

import tracemalloc

import numpy as np

from ctrlsum_plugin.backends.encoder import Encoding
from ctrlsum_plugin.extraction.labels.oracles import rouge_oracle
from ctrlsum_plugin.extraction.labels.overlap import Overlap
from ctrlsum_plugin.extraction.labels.semantic import semantic_oracle


def with_peak(find, count):
    tracemalloc.start()
    try:
        return find(count), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_semantic_oracle():
    def find(count):
        """The summary is every other sentence. Seven tokens each, so some straddle two blocks."""
        text = np.random.default_rng(0).normal(size=(count, 7, 8)).astype(np.float32)
        text /= np.linalg.norm(text, axis=2, keepdims=True)
        sentences = np.concatenate([text, text[::2]])
        encoding = Encoding(sentences[:, 0], sentences.reshape(-1, 8), np.full(len(sentences), 7))
        return semantic_oracle(encoding, slice(0, count), slice(count, len(sentences)))

    (_, small), (found, large) = with_peak(find, 100), with_peak(find, 400)
    assert found == list(range(0, 400, 2))
    assert large < 6 * small


def test_the_rouge_oracle():
    def find(count):
        """The summary has a word of every sentence, and both words of the last three."""
        text = [[f"a{i}", f"b{i}"] for i in range(count)]
        summary = [word for i, words in enumerate(text) for word in words[: 1 + (i >= count - 3)]]
        return rouge_oracle(Overlap(text, summary), count)

    (_, small), (found, large) = with_peak(find, 600), with_peak(find, 2400)
    assert found == [2397, 2398, 2399]
    assert large < 6 * small
