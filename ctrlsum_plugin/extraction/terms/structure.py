"""Features of terms and sentences that come from a document's structure and word counts, and so
serve any language."""

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.features import columns
from ctrlsum_plugin.extraction.terms.fragments import has_stop, unfinished
from ctrlsum_plugin.extraction.terms.index import TermIndex, stems

TERM_STRUCTURE, SENTENCE_STRUCTURE = 12, 20
# Words that begin with the same letters are taken for forms of one word.
_PREFIX = 5


def structure_features(
    document: EncodedDocument, index: TermIndex, sections: list[int]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The features of terms [V, TERM_STRUCTURE] and of sentences [N, SENTENCE_STRUCTURE], each
    scaled to about 1."""
    layout, count, size = document.layout, len(document), len(index.terms)
    term_of, sentence_of, places = index.term_of, index.sentence_of, np.arange(count)
    paragraph, section = (_Runs(numbers, count) for numbers in (layout.paragraphs, sections))
    # A conversation is divided by who speaks, as a report is by its headings.
    speakers = np.unique(layout.speakers, return_inverse=True)[1]
    block = speakers if layout.speakers else section.number if sections else paragraph.number

    def log_uses(in_sentences: NDArray) -> NDArray:
        return np.log1p(np.bincount(term_of, in_sentences[sentence_of], size).clip(max=30))

    def per_token(of_terms: NDArray) -> NDArray:
        return np.bincount(sentence_of, of_terms[term_of], count) / index.sizes.clip(min=1)

    uses = np.bincount(term_of, minlength=size)
    blocks = np.bincount(np.unique(block[sentence_of] * size + term_of) % max(size, 1), None, size)
    titled = {term[:_PREFIX] for term in stems(layout.title)}
    prefixes: dict[str, int] = {}
    family = np.array([prefixes.setdefault(t[:_PREFIX], len(prefixes)) for t in index.terms], int)
    in_title = np.isin(family, [prefixes[prefix] for prefix in titled if prefix in prefixes])
    family_uses = np.bincount(family, uses)[family]
    # A function word follows many different words, while a word of a name follows the same few.
    predecessors = np.bincount(term_of[index.pair_firsts], minlength=size)
    of_terms = columns(
        in_title,
        np.full(size, bool(titled)),
        np.log1p(np.searchsorted(np.sort(-uses), -uses)) / 2 - 2,
        np.log(family_uses.clip(max=300) / uses.clip(max=300)),
        np.log(predecessors / uses),
        np.log(blocks.clip(max=30)),
        2 * blocks / (block.max(initial=0) + 1),
        log_uses(places >= 0.9 * count),
        log_uses(paragraph.is_given & (paragraph.number == 0)),
        log_uses(section.is_given & (section.number == 0)),
        log_uses(section.is_given & (section.place == 0)),
        np.full(size, np.log1p(min(len(term_of), 10_000)) - 7),
    )

    lengths = np.fromiter(map(len, index.terms), int, size)
    weights = np.log1p(count / family_uses) * (lengths > 3 * document.sentences[0].isascii())
    centrality = per_token(weights * np.log(family_uses)) * np.sqrt(index.sizes)
    is_first_use = index.earlier_uses == 0
    of_title = np.bincount(sentence_of, (in_title * weights)[term_of] * is_first_use, count)
    letters = np.bincount(sentence_of, (lengths + 1)[term_of], count)
    marks = [
        (not has_stop(text), ">" in text, text.isupper(), "%" in text or "$" in text, len(text))
        for text in document.sentences
    ]
    *flags, characters = np.array(marks, np.float32).T
    of_sentences = columns(
        paragraph.is_given,
        paragraph.is_given / (1 + paragraph.place),
        paragraph.is_given / (1 + paragraph.number),
        paragraph.is_given * np.log(paragraph.size.clip(max=50)) / 2,
        section.is_given * (section.number == 0),
        section.is_given / (1 + section.number.max() - section.number),
        section.is_given * np.log(section.size.clip(max=200)) / 2,
        section.is_given * section.place / section.size,
        np.full(count, bool(titled)),
        2 * of_title / max(of_title.max(), 1),
        (centrality - centrality.mean()) / max(centrality.std(), 1e-3),
        2 / (1 + np.argsort(np.argsort(-centrality, kind="stable"))),
        4 * per_token(np.fromiter(map(str.isdecimal, index.terms), bool, size)),
        2 * per_token(lengths == 1),
        4 * (1 - letters / characters.clip(min=1)).clip(min=0),
        unfinished(document.sentences, layout),
        *flags,
    )
    return of_terms, of_sentences


class _Runs:
    """[N] each: which paragraph or section a sentence is in, where in it, and its size."""

    def __init__(self, numbers: list[int], count: int) -> None:
        self.is_given = np.full(count, bool(numbers))
        _, firsts, self.number, sizes = np.unique(numbers or [0] * count, True, True, True)
        self.place, self.size = np.arange(count) - firsts[self.number], sizes[self.number]
