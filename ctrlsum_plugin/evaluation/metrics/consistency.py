"""Proxies for whether one document's outputs agree. None leaves a document out."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import regex

from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import OUTPUT_FIELDS
from ctrlsum_plugin.evaluation.metrics.measures import Measure, mean
from ctrlsum_plugin.readers.corpus import CorpusFile, read_corpus
from ctrlsum_plugin.text.words import ngrams, stemmed_words, words

Fields = Mapping[str, Sequence[Passage | None]]

# Japanese writes its particles and endings in hiragana: they are its stop words.
_HIRAGANA = regex.compile(r"\p{Hiragana}")
_OPENING_CHARACTERS = 500


def consistency_measures(fields: Fields, classifier: "Classifier | None") -> dict[str, Measure]:
    measures = {}
    for short, long in combinations([name for name in OUTPUT_FIELDS if name in fields], 2):
        if short != "category":
            measures[f"{short}_in_{long}"] = mean(map(_overlap, fields[short], fields[long]))
        elif classifier:
            guesses = classifier.predict(long, fields[long])
            agreement = map(_agreement, fields[short], fields[long], guesses)
            measures[f"category_fits_{long}"] = mean(agreement)
    return measures


def _overlap(short: Passage | None, long: Passage | None) -> float | None:
    """The percentage of the shorter output's distinct content words that the longer one has."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    if short is None or long is None:
        return None
    content = {
        stem
        for word, stem in zip(words(joined(short)), stemmed_words(joined(short)), strict=True)
        if word not in ENGLISH_STOP_WORDS and not _HIRAGANA.match(word)
    }
    return 100 * len(content.intersection(stemmed_words(joined(long)))) / max(len(content), 1)


def _agreement(category: Passage | None, text: Passage | None, guess: str) -> float | None:
    if category is None or text is None:
        return None
    # The classifier names a class even for an empty text, which must score zero.
    return 100.0 * (bool(text) and category == guess)


class Classifier:
    """TF-IDF and a linear SVM. One is trained for each field, on that field's references."""

    def __init__(self, corpus: CorpusFile | Path, seed: int) -> None:
        self._corpus, self._seed = corpus, seed
        self._labels: list[Passage] = []
        self._examples: list[dict[str, Passage]] = []
        self._models: dict[str, Any] = {}
        for document in read_corpus(corpus, need_text=False):
            if "category" in document.references:
                opening = joined(document.text)[:_OPENING_CHARACTERS]
                self._labels.append(document.references["category"])
                self._examples.append({**document.references, "text": opening})
        if len(set(self._labels)) < 2:
            raise InputError(
                f"{corpus}: the classifier needs two categories or more; pass another --train, "
                "or leave consistency out of --metrics"
            )

    def __len__(self) -> int:
        return len(self._labels)

    def predict(self, field: str, texts: Sequence[Passage | None]) -> list[str]:
        if field not in self._models:
            self._models[field] = self._train(field)
        return self._models[field].predict([joined(text or "") for text in texts]).tolist()

    def _train(self, field: str) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        texts = [joined(example.get(field, example["text"])) for example in self._examples]
        if not any(map(words, texts)):
            raise InputError(f"{self._corpus}: has no {field} and no text; pass another --train")
        vectorizer = TfidfVectorizer(analyzer=_features, sublinear_tf=True)
        svm = LinearSVC(random_state=self._seed)
        return make_pipeline(vectorizer, svm).fit(texts, self._labels)


def _features(text: str) -> list[str]:
    """Words and pairs of words, which in Japanese are characters and pairs of characters."""
    tokens = stemmed_words(text)
    return tokens + [" ".join(pair) for pair in ngrams(tokens, 2)]
