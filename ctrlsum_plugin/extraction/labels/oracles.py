"""The greedy ROUGE oracle: the sentences that best stand in for a reference summary."""

import numpy as np

from ctrlsum_plugin.extraction.labels.overlap import Overlap

ORACLES = ("semantic", "rouge")
_MAX_SENTENCES = 3


def rouge_oracle(overlap: Overlap, sentences: int) -> list[int]:
    """Add the sentence that most raises ROUGE-1 F + ROUGE-2 F, while one does, up to three."""
    chosen: list[int] = []
    best = 0.0
    while len(chosen) < min(_MAX_SENTENCES, sentences):
        extracts = np.array([[*chosen, i] for i in range(sentences) if i not in chosen])
        scores = overlap.rouge(extracts)
        if scores.max() <= best:
            break
        best, chosen = scores.max(), extracts[scores.argmax()].tolist()
    return sorted(chosen)
