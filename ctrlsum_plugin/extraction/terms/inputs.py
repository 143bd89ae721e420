"""What `term_selector` reads of one document."""

from numpy.typing import NDArray

from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms import facts
from ctrlsum_plugin.extraction.terms.index import TermIndex, stems

# A news article's subheadings would make it look like the reports that have sections in training.
_FEWEST_WORDS_FOR_SECTIONS = 1000


def sentence_inputs(document: EncodedDocument, index: TermIndex, k: int) -> dict[str, NDArray]:
    """Each has a row a sentence. `k` is how many the summary is to have."""
    headings, sections = _sections(document, index)
    speakers = document.layout.speakers
    # A sentence stands under its speaker or its heading, of which the first word says enough.
    labels = speakers or [headings[i] if i >= 0 else "" for i in sections] or [""] * len(document)
    first_words = {label: "".join(stems(label)[:1]) for label in set(labels)}
    return {
        "vectors": document.vectors,
        "features": document.rows["features"],
        "members": document.membership(k),
        "sentence_facts": facts.sentence_facts(index, document.sentences, sections, speakers),
        "label_hashes": facts.hashes([first_words[label] for label in labels]),
        "token_counts": index.sizes,
    }


def word_inputs(document: EncodedDocument, index: TermIndex) -> dict[str, NDArray]:
    """Each has a row a term, a token or a pair."""
    return {
        "term_hashes": facts.hashes(list(index.terms)),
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
