"""What `term_selector` reads of one document."""

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.features import FROM_VECTORS
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms import facts
from ctrlsum_plugin.extraction.terms.index import TermIndex, stems

PLAIN_FEATURES, ASPECT_FACTS = 15, 10
# A news article's subheadings would make it look like the reports that have sections in training.
_FEWEST_WORDS_FOR_SECTIONS = 1000


def sentence_inputs(document: EncodedDocument, index: TermIndex, k: int) -> dict[str, NDArray]:
    """Each has a row a sentence. `k` is how many the summary is to have."""
    headings, sections = _sections(document, index)
    speakers, features = document.layout.speakers, document.rows["features"]
    # A sentence stands under its speaker or its heading, of which the first word says enough.
    labels = speakers or [headings[i] if i >= 0 else "" for i in sections] or [""] * len(document)
    first_words = {label: "".join(stems(label)[:1]) for label in set(labels)}
    return {
        "features": np.delete(features, FROM_VECTORS, axis=1),
        "aspect_facts": np.hstack([features[:, FROM_VECTORS], document.membership(k)]),
        "sentence_facts": facts.sentence_facts(index, document.sentences, sections, speakers),
        "label_hashes": facts.hashes([first_words[label] for label in labels]),
        "token_counts": index.sizes,
    }


def word_inputs(document: EncodedDocument, index: TermIndex) -> dict[str, NDArray]:
    """Each has a row a term, a token or a pair."""
    hashes = facts.hashes(list(index.terms))
    return {
        "term_hashes": hashes,
        "clue_hashes": facts.clue_hashes(index, hashes),
        "term_facts": facts.term_facts(index, _sections(document, index)[0]),
        "token_facts": facts.token_facts(index),
        "term_of": index.term_of,
        "pair_of": index.pair_of,
        "sentence_of": index.sentence_of,
        "pair_firsts": index.pair_firsts,
    }


def _sections(document: EncodedDocument, index: TermIndex) -> tuple[list[str], list[int]]:
    if len(index.term_of) < _FEWEST_WORDS_FOR_SECTIONS:
        return [], []
    return document.layout.headings, document.layout.sections
