"""A source, indexed once, and all that is known of a claim before a model reads it."""

import unicodedata
from functools import cached_property
from typing import NamedTuple

from ctrlsum_plugin.checking.evidence import Retriever, WordVectors
from ctrlsum_plugin.checking.facts.missing import Facts
from ctrlsum_plugin.checking.facts.terms import Sentence
from ctrlsum_plugin.checking.features import Features, features_of, may_be_framed
from ctrlsum_plugin.checking.lines import Line, lines_of
from ctrlsum_plugin.checking.premise import premise
from ctrlsum_plugin.core.document import Document

_MOST_SHOWN = 3
_LEAST_SHOWN = 0.08
"""The share of a claim that a further sentence must cover to be shown as evidence."""


class Case(NamedTuple):
    """A claim with its evidence."""

    claim: str
    premise: str
    """What the entailment model reads beside the claim."""
    evidence: list[Line]
    """The lines that cover most of the claim, the best first."""
    features: Features
    may_be_framed: bool
    """Whether the source may say it only to deny it, which features cannot tell."""


class Index:
    def __init__(self, document: Document, language: str, word_vectors: WordVectors) -> None:
        self._language, self._word_vectors = language, word_vectors
        self.lines = lines_of(document)
        self._sentences = [Sentence(line.labelled, language) for line in self.lines]
        self._facts = Facts(self._sentences, language)

    def missing(self, text: str) -> list[str]:
        """As the claim writes them. It needs no model."""
        claim = self._sentence(text)
        texts = (claim.text[start:end] for start, end, _ in self._facts.missing(claim))
        return list(dict.fromkeys(text.removesuffix("'s").removesuffix("’s") for text in texts))

    def case(self, text: str) -> Case | None:
        """None if nothing in the source bears on the claim."""
        claim = self._sentence(text)
        evidence = self._retriever.find(claim)
        if not evidence.sentences:
            return None
        best, *others = (self.lines[at] for at in evidence.sentences[:_MOST_SHOWN])
        gains = zip(others, evidence.gains[1:], strict=False)
        missing = {each.kind for each in self._facts.missing(claim)}
        grams = self._retriever.holders
        features = features_of(claim, evidence, self._sentences, grams, missing, bool(best.speaker))
        return Case(
            claim.text,
            unicodedata.normalize("NFC", premise(self.lines, evidence.sentences, claim)),
            [best, *(line for line, gain in gains if gain >= _LEAST_SHOWN)],
            features,
            may_be_framed(features, evidence, self._sentences),
        )

    @cached_property
    def _retriever(self) -> Retriever:
        return Retriever(self._sentences, self._word_vectors)

    def _sentence(self, text: str) -> Sentence:
        return Sentence(" ".join(text.split()), self._language)
