"""Retrieve, rerank, and judge whether anything answers at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.extraction.query import models
from ctrlsum_plugin.extraction.query.features import (
    SearchedText,
    reranker_features,
    retrieval_features,
)
from ctrlsum_plugin.extraction.query.fitted import Features, weighed
from ctrlsum_plugin.extraction.query.question import Question, parse_question
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.text.language import language_of

SURE = 1.5
"""In log-odds. Below 0 nothing answers, and below this the best sentences may not."""

# In log-odds: in a thread or a chat, for a sentence by the person whom the question names.
_NAMED_SPEAKER = 3.0
_TABLES = {"reranker": "reranking", "vectors": "retrieval", "words": "words"}
_SAMPLED_SENTENCES, _SAMPLED_CHARACTERS = 20, 200
# The language of fewer plain words than this cannot be told.
_TELLING_WORDS = 4


@dataclass(frozen=True)
class Search:
    """One question put to one document."""

    text: SearchedText
    question: Question
    features: dict[str, NDArray]
    """Each [N]."""
    method: str
    """The best that could be had: `reranker`, `vectors` or `words`."""
    is_english: bool

    @cached_property
    def scores(self) -> NDArray:
        """[N]: the log-probability that each sentence is the answer, less the highest."""
        scores = _scores(self.text, self.features, _TABLES[self.method])
        return scores - scores.max()

    def evidence(self) -> Features:
        """What tells whether the document has an answer."""
        peaks = {name: values.max() for name, values in self.features.items()}
        read = [peaks[name] for name in ("reranked", "reranked passage") if name in peaks]
        return peaks | {
            "reranked": max(read, default=0),
            "talk": self.text.is_talk,
            "multilingual": not self.is_english,
            "bias": 1,
        }

    @cached_property
    def confidence(self) -> float:
        """The log-odds that something answers."""
        odds = float(weighed(self.evidence(), f"answered, by {self.method}"))
        # A speaker's name alone asks for whatever they said.
        if self.question.speakers and self.question.subject == self.question.text:
            return SURE
        # A rare name or code means nothing to a model, so a sentence that has every word of the
        # subject is at least worth showing.
        return max(odds, 0) if self.features["words"].max() > 0.999 else odds


def search(
    document: EncodedDocument, about: str, own: SentenceEncoder, multilingual: bool = False
) -> Search:
    """The document must have a sentence. `own` is the encoder that made its vectors.

    The reranker reads only English, so any other language takes the `multilingual` way.
    """
    question = parse_question(about, set(document.layout.speakers))
    language = language_of_sentences(document.sentences)
    is_told = len(about.split()) >= _TELLING_WORDS or not about.isascii()
    is_english = not (multilingual or language != "en" or (is_told and language_of(about) != "en"))
    vectors, vector = None, np.zeros(1)
    if encoder := models.encoder_for(is_english, own):
        vectors = document.vectors if encoder is own else encoder.encode(document.sentences).vectors
        vector = encoder.encode([question.subject if is_english else about]).vectors[0]
    text = SearchedText(document.sentences, document.layout, language, vectors)
    features = retrieval_features(text, question, vector)
    if not (encoder and is_english and (reranker := models.reranker())):
        return Search(text, question, features, "vectors" if encoder else "words", is_english)
    features |= reranker_features(
        text, question, _scores(text, features, "retrieval"), reranker.scores
    )
    return Search(text, question, features, "reranker", is_english)


def language_of_sentences(sentences: Sequence[str]) -> str:
    """By a sample of the whole, since a paper in another language may open in English."""
    sample = sentences[:: len(sentences) // _SAMPLED_SENTENCES + 1]
    return language_of(" ".join(text[:_SAMPLED_CHARACTERS] for text in sample))


def _scores(text: SearchedText, features: Features, stage: str) -> NDArray:
    if text.is_talk:
        return weighed(features, f"{stage}, talk")
    return weighed(features, f"{stage}, prose") + _NAMED_SPEAKER * np.asarray(features["speaker"])
