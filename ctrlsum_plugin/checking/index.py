"""Index a source, and retrieve each claim's evidence, features and premise from it."""

import unicodedata
from functools import cached_property
from typing import NamedTuple

from ctrlsum_plugin.checking.evidence import Retriever, WordVectors
from ctrlsum_plugin.checking.facts.missing import SourceFacts
from ctrlsum_plugin.checking.facts.terms import Sentence
from ctrlsum_plugin.checking.features import ClaimFeatures, claim_features, may_be_denied
from ctrlsum_plugin.checking.lines import Line, lines_of
from ctrlsum_plugin.checking.premise import premise
from ctrlsum_plugin.core.document import Document

_MAX_SHOWN = 3
_MIN_SHOWN_GAIN = 0.08
"""The share of a claim that a further sentence must cover to be shown as evidence."""


class RetrievedClaim(NamedTuple):
    """A claim with its evidence."""

    claim: str
    premise: str
    """What the entailment model reads beside the claim."""
    evidence: list[Line]
    """The lines that cover most of the claim, best first."""
    features: ClaimFeatures
    may_be_denied: bool
    """Whether the source may state the claim only to deny it, which the first stage cannot tell."""


class SourceIndex:
    def __init__(self, document: Document, language: str, word_vectors: WordVectors) -> None:
        self._language, self._word_vectors = language, word_vectors
        self.lines = lines_of(document)
        self._sentences = [Sentence(line.labelled, language) for line in self.lines]
        self._facts = SourceFacts(self._sentences, language)

    def missing(self, text: str) -> list[str]:
        """List the facts that the source lacks, spelt as in the claim."""
        claim = self._sentence(text)
        texts = (claim.text[start:end] for start, end, _ in self._facts.missing(claim))
        return list(dict.fromkeys(text.removesuffix("'s").removesuffix("’s") for text in texts))

    def retrieve(self, text: str) -> RetrievedClaim | None:
        """Retrieve the claim's evidence. Return None if nothing in the source bears on it."""
        claim = self._sentence(text)
        evidence = self._retriever.find(claim)
        if not evidence.sentences:
            return None
        best, *others = (self.lines[at] for at in evidence.sentences[:_MAX_SHOWN])
        gains = zip(others, evidence.gains[1:], strict=False)
        missing = {each.kind for each in self._facts.missing(claim)}
        grams = self._retriever.postings
        features = claim_features(
            claim, evidence, self._sentences, grams, missing, bool(best.speaker)
        )
        return RetrievedClaim(
            claim.text,
            unicodedata.normalize("NFC", premise(self.lines, evidence.sentences, claim)),
            [best, *(line for line, gain in gains if gain >= _MIN_SHOWN_GAIN)],
            features,
            may_be_denied(features, evidence, self._sentences),
        )

    @cached_property
    def _retriever(self) -> Retriever:
        return Retriever(self._sentences, self._word_vectors)

    def _sentence(self, text: str) -> Sentence:
        return Sentence(" ".join(text.split()), self._language)
