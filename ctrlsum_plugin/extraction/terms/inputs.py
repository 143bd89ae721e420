"""What `term_selector` reads of one document."""

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.features import FROM_VECTORS
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms import facts
from ctrlsum_plugin.extraction.terms.index import TermIndex, stems
from ctrlsum_plugin.extraction.terms.openers import opener_hashes
from ctrlsum_plugin.extraction.terms.structure import structure_facts
from ctrlsum_plugin.text.language import language_of

PLAIN_FEATURES, ASPECT_FACTS = 15, 10
# A news article's subheadings would make it look like the reports that have sections in training.
_FEWEST_WORDS_FOR_SECTIONS = 1000
_LANGUAGE_SAMPLE = 12

Inputs = dict[str, NDArray]


def network_inputs(document: EncodedDocument, index: TermIndex, k: int) -> tuple[Inputs, Inputs]:
    """Those with a row a sentence, and those with a row a term, a token or a pair. `k` is how
    many sentences the summary is to have."""
    layout, features = document.layout, document.rows["features"]
    is_long = len(index.term_of) >= _FEWEST_WORDS_FOR_SECTIONS
    headings, sections = (layout.headings, layout.sections) if is_long else ([], [])
    # A sentence stands under its speaker or its heading, of which the first word says enough.
    labels = layout.speakers or [headings[i] if i >= 0 else "" for i in sections]
    labels = labels or [""] * len(document)
    first_words = {label: _first_word(label) for label in set(labels)}
    term_structure, sentence_structure = structure_facts(document, index, sections)
    hashes = facts.hashes(list(index.terms))
    of_sentences = {
        "features": np.delete(features, FROM_VECTORS, axis=1),
        "aspect_facts": np.hstack([features[:, FROM_VECTORS], document.membership(k)]),
        "sentence_facts": facts.sentence_facts(
            index, document.sentences, sections, layout.speakers
        ),
        "sentence_structure": sentence_structure,
        "label_hashes": facts.hashes([first_words[label] for label in labels]),
        "opener_hashes": opener_hashes(document.sentences),
        "token_counts": index.sizes,
    }
    return of_sentences, {
        "term_hashes": hashes,
        "clue_hashes": facts.clue_hashes(index, hashes),
        "term_facts": facts.term_facts(index, headings),
        "term_structure": term_structure,
        "token_facts": facts.token_facts(index),
        "term_of": index.term_of,
        "pair_of": index.pair_of,
        "sentence_of": index.sentence_of,
        "pair_firsts": index.pair_firsts,
    }


def knows_words(document: EncodedDocument, languages: str) -> bool:
    """Whether it is in one of `--known-languages`. Another's words would hash to their weights."""
    if not languages:
        return True
    # From all over, since a paper may open with an abstract in English.
    sample = document.sentences[:: max(len(document) // _LANGUAGE_SAMPLE, 1)]
    return language_of(" ".join(text[:200] for text in sample)) in languages.split(",")


def _first_word(label: str) -> str:
    """Less a heading's number."""
    return next((word for word in stems(label) if not word.isdecimal()), "")
