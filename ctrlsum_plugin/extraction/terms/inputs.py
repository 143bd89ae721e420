"""The inputs of `term_selector` for one document."""

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.features import FROM_VECTORS
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.features import (
    hashes,
    ngram_hashes,
    sentence_features,
    term_features,
    token_features,
)
from ctrlsum_plugin.extraction.terms.index import TermIndex, stems
from ctrlsum_plugin.extraction.terms.openers import opener_hashes
from ctrlsum_plugin.extraction.terms.structure import structure_features
from ctrlsum_plugin.text.language import language_of

PLAIN_FEATURES, ASPECT_FEATURES = 15, 10
# A news article's subheadings would make it look like the reports that have sections in training.
_FEWEST_WORDS_FOR_SECTIONS = 1000
_LANGUAGE_SAMPLE = 12

Inputs = dict[str, NDArray]


def network_inputs(document: EncodedDocument, index: TermIndex, k: int) -> tuple[Inputs, Inputs]:
    """The inputs with a row for each sentence, and those with a row for each term, token or pair.
    `k` is how many sentences the summary is to have."""
    layout, features = document.layout, document.rows["features"]
    is_long = len(index.term_of) >= _FEWEST_WORDS_FOR_SECTIONS
    headings, sections = (layout.headings, layout.sections) if is_long else ([], [])
    # A sentence is labelled with the first word of its speaker's name or of its heading.
    labels = layout.speakers or [headings[i] if i >= 0 else "" for i in sections]
    labels = labels or [""] * len(document)
    first_words = {label: _first_word(label) for label in set(labels)}
    term_structure, sentence_structure = structure_features(document, index, sections)
    term_hashes = hashes(list(index.terms))
    of_sentences = {
        "features": np.delete(features, FROM_VECTORS, axis=1),
        "aspect_features": np.hstack([features[:, FROM_VECTORS], document.membership(k)]),
        "sentence_features": sentence_features(
            index, document.sentences, sections, layout.speakers
        ),
        "sentence_structure": sentence_structure,
        "label_hashes": hashes([first_words[label] for label in labels]),
        "opener_hashes": opener_hashes(document.sentences),
        "token_counts": index.sizes,
    }
    return of_sentences, {
        "term_hashes": term_hashes,
        "ngram_hashes": ngram_hashes(index, term_hashes),
        "term_features": term_features(index, headings),
        "term_structure": term_structure,
        "token_features": token_features(index),
        "term_of": index.term_of,
        "pair_of": index.pair_of,
        "sentence_of": index.sentence_of,
        "pair_firsts": index.pair_firsts,
    }


def is_known_language(document: EncodedDocument, languages: str) -> bool:
    """Whether the document is in one of `--known-languages`. Words of other languages would hash to
    unrelated embeddings."""
    if not languages:
        return True
    # The sample is spread over the text, since a paper in any language may open with an English
    # abstract.
    sample = document.sentences[:: max(len(document) // _LANGUAGE_SAMPLE, 1)]
    return language_of(" ".join(text[:200] for text in sample)) in languages.split(",")


def _first_word(label: str) -> str:
    """The first word of a label that is not a number."""
    return next((word for word in stems(label) if not word.isdecimal()), "")
