"""Score each sentence's relevance to a question, by retrieval and reranking, and judge whether any
sentence answers it."""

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
from ctrlsum_plugin.extraction.query.question import Question, parse_question
from ctrlsum_plugin.extraction.query.weights import Features, linear_score
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.text.language import language_of

SURE = 1.5
"""A confidence, in log-odds, below which an answer gets a note of doubt. Below 0 there is no
answer."""

# In a thread or a chat, the bonus in log-odds for a sentence by the person whom the question names.
_NAMED_SPEAKER = 3.0
_TABLES = {"reranker": "reranking", "vectors": "retrieval", "words": "words"}
_SAMPLED_SENTENCES, _SAMPLED_CHARACTERS = 20, 200
# The language of fewer plain words than this cannot be told.
_FEWEST_WORDS_FOR_LANGUAGE = 4


@dataclass(frozen=True)
class QueryRelevance:
    """The relevance of one document's sentences to one question."""

    text: SearchedText
    question: Question
    features: dict[str, NDArray]
    """Each feature has a value for each sentence."""
    method: str
    """The best method that was available: `reranker`, `vectors` or `words`."""
    is_english: bool

    @cached_property
    def scores(self) -> NDArray:
        """[N]: the log-probability that each sentence is the answer, less the highest."""
        scores = _scores(self.text, self.features, _TABLES[self.method])
        return scores - scores.max()

    def evidence(self) -> Features:
        """The features from which `confidence` is computed."""
        peaks = {name: values.max() for name, values in self.features.items()}
        read = [peaks[name] for name in ("reranked", "reranked passage") if name in peaks]
        return peaks | {
            "reranked": max(read, default=0),
            "talk": self.text.is_transcript,
            "multilingual": not self.is_english,
            "bias": 1,
        }

    @cached_property
    def confidence(self) -> float:
        """The log-odds that something answers."""
        odds = float(linear_score(self.evidence(), f"answered, by {self.method}"))
        # A speaker's name alone asks for whatever they said.
        if self.question.speakers and self.question.subject == self.question.text:
            return SURE
        # A rare name or code means nothing to a model, so a sentence that has every word of the
        # subject is at least worth showing.
        return max(odds, 0) if self.features["words"].max() > 0.999 else odds


def score_relevance(
    document: EncodedDocument, about: str, own: SentenceEncoder, multilingual: bool = False
) -> QueryRelevance:
    """Score a document that has at least one sentence. `own` is the encoder that made its vectors.

    The reranker reads only English, so other languages use the multilingual encoder alone.
    `multilingual` forces that.
    """
    question = parse_question(about, set(document.layout.speakers))
    language = language_of_sentences(document.sentences)
    has_language = len(about.split()) >= _FEWEST_WORDS_FOR_LANGUAGE or not about.isascii()
    is_english = not (
        multilingual or language != "en" or (has_language and language_of(about) != "en")
    )
    vectors, vector = None, np.zeros(1)
    if encoder := models.encoder_for(is_english, own):
        vectors = document.vectors if encoder is own else encoder.encode(document.sentences).vectors
        vector = encoder.encode([question.subject if is_english else about]).vectors[0]
    text = SearchedText(document.sentences, document.layout, language, vectors)
    features = retrieval_features(text, question, vector)
    if not (encoder and is_english and (reranker := models.reranker())):
        return QueryRelevance(
            text, question, features, "vectors" if encoder else "words", is_english
        )
    features |= reranker_features(
        text, question, _scores(text, features, "retrieval"), reranker.scores
    )
    return QueryRelevance(text, question, features, "reranker", is_english)


def language_of_sentences(sentences: Sequence[str]) -> str:
    """The language of a sample from the whole text, since a paper in any language may open in
    English."""
    sample = sentences[:: len(sentences) // _SAMPLED_SENTENCES + 1]
    return language_of(" ".join(text[:_SAMPLED_CHARACTERS] for text in sample))


def _scores(text: SearchedText, features: Features, stage: str) -> NDArray:
    if text.is_transcript:
        return linear_score(features, f"{stage}, talk")
    return linear_score(features, f"{stage}, prose") + _NAMED_SPEAKER * np.asarray(
        features["speaker"]
    )
