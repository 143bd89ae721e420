"""What is worked out for each sentence once the encoder has run. No torch is needed."""

from collections.abc import Sequence

import numpy as np

from ctrlsum_plugin.extraction.control.membership import centrality, hull_vertices
from ctrlsum_plugin.extraction.features import sentence_features
from ctrlsum_plugin.extraction.labels.oracles import rouge_oracle
from ctrlsum_plugin.extraction.labels.overlap import Overlap
from ctrlsum_plugin.extraction.labels.soft_labels import EXTRACT_SENTENCES, soft_labels
from ctrlsum_plugin.extraction.store import SENTENCE_ROW, EncodedDocument
from ctrlsum_plugin.text.stemming import stemmed_words
from ctrlsum_plugin.text.words import words


def annotate(
    sentences: Sequence[str], vectors: np.ndarray, reference: str = "", matches: Sequence[int] = ()
) -> EncodedDocument:
    """Sub-aspects, features and, given a reference and the semantic oracle's `matches`, labels."""
    rows = np.zeros(len(sentences), SENTENCE_ROW)
    rows["centrality"] = centrality(vectors)
    rows["on_hull"] = hull_vertices(vectors)
    rows["features"] = sentence_features(list(map(words, sentences)), vectors, rows["centrality"])
    document = EncodedDocument(vectors, rows)
    if reference and sentences:
        overlap = Overlap([stemmed_words(text) for text in sentences], stemmed_words(reference))
        rows["rouge"][rouge_oracle(overlap, len(sentences))] = True
        rows["semantic"][list(matches)] = True
        rows["soft_labels"] = soft_labels(overlap, document.membership(EXTRACT_SENTENCES))
    return document
