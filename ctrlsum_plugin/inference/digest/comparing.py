"""Which sentences of different sources say the same, and which give another figure for it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.checking.facts.terms import NOT, STOP_TERMS, Sentence
from ctrlsum_plugin.core.document import Document, joined
from ctrlsum_plugin.core.summary import Conflict, Summary
from ctrlsum_plugin.extraction.picking.repeats import DECISIVE
from ctrlsum_plugin.extraction.query.features import unit
from ctrlsum_plugin.extraction.query.models import encoder_for
from ctrlsum_plugin.extraction.query.words import WordIndex
from ctrlsum_plugin.inference.digest.figures import (
    Figure,
    competing_figures,
    distance,
    figures_in,
    is_altered,
)
from ctrlsum_plugin.text.disfluency import shown
from ctrlsum_plugin.text.language import language_of

# Thresholds on cosines, chosen by reading pairs of sentences from reports of one event. Below the
# first, two sentences are on different matters. Above the second, they are paraphrases.
_RELATED, _PARAPHRASE = 0.5, 0.76
# How much more similar the words around two figures must be if one figure is three times the other.
_FAR_APART = 0.35
# At most this many pairs of figures are compared. Two rows of a table would make thousands.
_MOST_PAIRS = 36
# The encoder reads English. Elsewhere words are compared, whose cosines run about this much lower.
_BY_WORDS = 0.2
_EMPTY_WORDS = """
    a an the that it about around some roughly approximately also
    take takes took need needs needed get gets got bring brings brought
"""
_EMPTY = frozenset(_EMPTY_WORDS.split())
_ATTRIBUTION = re.compile(r", (?:\w+ ){1,3}(?:said|says?|reported)(?: on \w+day)?\.?$")


class Statement(NamedTuple):
    text: str
    span: tuple[int, int]
    """Its offsets in the joined text."""
    source: Document
    lead_in: str = ""
    """What introduces it, if it is a list item. Under another lead-in it may say the opposite."""


class Matches(NamedTuple):
    """The sentences of other sources that match one sentence, the most similar first."""

    repeats: list[int]
    """They seem to say it in other words, though one of those may be an opposite."""
    confirmations: list[int]
    """They say it in the same words."""
    conflicts: list[int]
    """They give another figure. There is one for each such figure."""


class SourceComparison:
    def __init__(
        self, statements: Sequence[Statement], own: SentenceEncoder, vectors: NDArray | None = None
    ) -> None:
        """`vectors` are those of the statements, if `own` has made them already."""
        self._statements = statements
        texts = [statement.text for statement in statements]
        self._sources = np.array([id(statement.source) for statement in statements])
        sources = {id(statement.source): statement.source for statement in statements}
        spoken = {key: language_of(joined(d.text), d.language) for key, d in sources.items()}
        languages = [spoken[key] for key in self._sources.tolist()]
        self._index = WordIndex(texts, languages)
        self._has_vector = np.array([code == "en" for code in languages], bool)
        encoder = encoder_for(True, own) if self._has_vector.any() else None
        if encoder is None:
            self._has_vector[:], vectors = False, np.zeros((len(texts), 1))
        elif encoder is not own or vectors is None:
            vectors = encoder.encode(texts).vectors
        self.vectors = unit(vectors) * self._has_vector[:, None]
        """[N, D], and zero for a sentence that is not English."""
        phrase_encoder = encoder or own
        self._embedded = cache(lambda text: unit(phrase_encoder.encode([text]).vectors[0]))
        self._parsed = cache(lambda number: Sentence(texts[number], languages[number]))
        self._figures = cache(lambda number: figures_in(self._parsed(number)))
        self._wording = cache(lambda number: _wording(self._parsed(number)))
        self.matches = cache(self._find_matches)

    def attributed(self, summary: Summary, numbers: Sequence[int]) -> Summary:
        """The summary, whose sentences are these statements, with their sources."""
        all_, matches = self._statements, list(map(self.matches, numbers))
        return replace(
            summary,
            sources=[all_[number].source.id for number in numbers],
            dates=[all_[number].source.date or None for number in numbers],
            also_in=[
                list(dict.fromkeys(all_[other].source.id for other in sorted(each.confirmations)))
                for each in matches
            ],
            conflicts=[
                [_conflict(all_[other]) for other in sorted(each.conflicts)] for each in matches
            ],
        )

    def _find_matches(self, number: int) -> Matches:
        found, ours = Matches([], [], []), self._figures(number)
        seen: set[float | str] = set()
        lead_in = self._statements[number].lead_in
        for other, similarity in self._related(number):
            theirs, sentences = self._figures(other), (self._parsed(number), self._parsed(other))
            if pairs := list(competing_figures(ours, theirs)):
                differing = self._differing(number, other, similarity, pairs)
                found.conflicts.extend([other] if differing - seen else [])
                seen |= differing
            elif similarity < _PARAPHRASE or self._statements[other].lead_in != lead_in:
                continue
            elif is_altered(*sentences):
                found.conflicts.extend([] if sentences[1].text in seen else [other])
                seen.add(sentences[1].text)
            elif self._wording(number) == self._wording(other):
                found.confirmations.append(other)
            elif not _may_differ(*sentences):
                found.repeats.append(other)
        return found

    def _differing(
        self, number: int, other: int, similarity: float, pairs: Sequence[tuple[Figure, Figure]]
    ) -> set[float]:
        """The other sentence's figures that seem to count the same thing as one of this
        sentence's."""

        def closeness(*phrases: str) -> float:
            if self._has_vector[number] and self._has_vector[other]:
                return float(self._embedded(phrases[0]) @ self._embedded(phrases[1]))
            language = self._parsed(number).language
            return float(WordIndex(phrases, [language] * 2).cosines(0)[1] + _BY_WORDS / 2)

        return {
            theirs.value
            for ours, theirs in pairs[:_MOST_PAIRS]
            if ours.phrase and theirs.phrase
            if (similarity + closeness(ours.phrase, theirs.phrase)) / 2
            >= _RELATED + _FAR_APART * distance(ours, theirs)
        }

    def _related(self, number: int) -> Iterator[tuple[int, float]]:
        similarity = self._index.cosines(number) + _BY_WORDS
        if self._has_vector[number]:
            similarity = np.where(self._has_vector, self.vectors @ self.vectors[number], similarity)
        least = _RELATED if self._figures(number) else _PARAPHRASE
        near = np.flatnonzero((similarity >= least) & (self._sources != self._sources[number]))
        for other in near[np.argsort(-similarity[near], kind="stable")].tolist():
            yield other, float(similarity[other])


def _conflict(statement: Statement) -> Conflict:
    text, span, source, _ = statement
    return Conflict(
        text=shown(source, [text])[0], source=source.id, date=source.date or None, offsets=span
    )


def _may_differ(one: Sentence, other: Sentence) -> bool:
    """Whether two paraphrases may disagree. Vectors hardly tell "rose" from "fell", or Ann from
    Bob. So this looks for a negation, for opposite words, for swapped names, and for a single
    swapped word."""
    if (NOT in one.terms) != (NOT in other.terms):
        return True
    sides = [(a, set(a.content).difference(b.terms)) for a, b in ((one, other), (other, one))]
    turns = all(DECISIVE.intersection(a.spellings[t] for t in _words(own)) for a, own in sides)
    swaps = _swaps(one, other)
    return (
        turns
        or any(a in one.names and b in other.names for a, b in swaps)
        or (bool(swaps) and all(len(own) == 1 for _, own in sides))
    )


def _words(terms: set[str]) -> Iterator[str]:
    return (term for term in terms if not term.startswith("#"))


def _swaps(one: Sentence, other: Sentence) -> list[tuple[str, str]]:
    """Words of content that one sentence has in the very place of the other's."""

    def slots(sentence: Sentence, lacking: Sentence) -> dict[tuple[str, str], str]:
        terms, known = ["", *sentence.terms, ""], STOP_TERMS.union(lacking.terms)
        triples = zip(terms, terms[1:], terms[2:], strict=False)
        return {(before, after): term for before, term, after in triples if term not in known}

    ours, theirs = slots(one, other), slots(other, one)
    return [(ours[slot], theirs[slot]) for slot in ours.keys() & theirs.keys()]


def _wording(sentence: Sentence) -> list[str]:
    """What two sentences must share, in order, to say the same beyond doubt. Any other word, even
    a small one, may turn a statement round, and vectors would not show it."""
    is_english = sentence.language == "en"
    text = _ATTRIBUTION.sub("", sentence.text) if is_english else sentence.text
    said = Sentence(text, sentence.language)
    pairs = zip(said.terms, said.token_indices, strict=True)
    return [term for term, at in pairs if not (is_english and said.tokens[at].key in _EMPTY)]
