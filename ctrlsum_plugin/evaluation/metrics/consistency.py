"""Proxies for whether one document's outputs agree."""

import logging
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, product
from pathlib import Path
from typing import Any, ClassVar

import regex

from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import LABELS, TEXTS
from ctrlsum_plugin.evaluation.inputs.systems import System
from ctrlsum_plugin.evaluation.metrics.base import Measures, Metric, mean
from ctrlsum_plugin.readers.corpus import CorpusFile, read_corpus
from ctrlsum_plugin.text.stemming import stemmed_words
from ctrlsum_plugin.text.words import ngrams, words

# Japanese writes its particles and endings in hiragana: they are its stop words.
_HIRAGANA = regex.compile(r"\p{Hiragana}")
_OPENING_CHARACTERS = 500


logger = logging.getLogger(__name__)


class Consistency(Metric):
    tables: ClassVar = {
        "content words of one output found in another, %": {
            f"{short}_in_{long}": f"{short} in {long}"
            for short, long in sorted(combinations(TEXTS, 2))
        }
    } | {
        f"{label} agrees with a separate classifier, %": {
            f"{label}_fits_{text}": f"run on {text}" for text in reversed(TEXTS)
        }
        for label in LABELS
    }
    reads_outputs_alone = True
    section = "consistency_proxies"

    def of_system(self, system: System) -> dict[str, Measures]:
        fields, measures = system.fields, {}
        labels, texts = ([name for name in kind if name in fields] for kind in (LABELS, TEXTS))
        for label, text in product(labels, texts):
            if classifier := self._classifiers.get(label):
                guesses = classifier.predict(text, fields[text])
                agreement = map(_agreement, fields[label], fields[text], guesses)
                signature = f"classifier:tfidf-svm,{len(classifier.examples)}-documents"
                measures[f"{label}_fits_{text}"] = mean(agreement, signature)
        for short, long in combinations(texts, 2):
            measures[f"{short}_in_{long}"] = mean(map(_overlap, fields[short], fields[long]))
        return {self.section: measures}

    @cached_property
    def _classifiers(self) -> dict[str, "Classifier"]:
        prepared = self.references.prepared
        if corpus := self.settings.train or (prepared and prepared.train_path):
            return {label: Classifier(corpus, label, self.settings.seed) for label in LABELS}
        logger.warning(
            f"pass --train CORPUS to also check each {' and '.join(LABELS)} against its texts"
        )
        return {}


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


def _agreement(label: Passage | None, text: Passage | None, guess: str) -> float | None:
    if label is None or text is None:
        return None
    # The classifier names a class even for an empty text, which must score zero.
    return 100.0 * (bool(text) and label == guess)


class Classifier:
    """TF-IDF and a linear SVM. One is trained for each field, on that field's references."""

    def __init__(self, corpus: CorpusFile | Path, label: str, seed: int) -> None:
        self._corpus, self._label, self._seed = corpus, label, seed
        self._models: dict[str, Any] = {}

    @cached_property
    def examples(self) -> list[dict[str, Passage]]:
        return [
            {**document.references, "text": joined(document.text)[:_OPENING_CHARACTERS]}
            for document in read_corpus(self._corpus, need_text=False)
            if self._label in document.references
        ]

    def predict(self, field: str, texts: Sequence[Passage | None]) -> list[str]:
        if field not in self._models:
            self._models[field] = self._train(field)
        return self._models[field].predict([joined(text or "") for text in texts]).tolist()

    def _train(self, field: str) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        classes = [example[self._label] for example in self.examples]
        texts = [joined(example.get(field, example["text"])) for example in self.examples]
        if len(set(classes)) < 2:
            raise InputError(
                f"{self._corpus}: the classifier needs two {LABELS[self._label].plural} or more; "
                "pass another --train, or leave consistency out of --metrics"
            )
        if not any(map(words, texts)):
            raise InputError(f"{self._corpus}: has no {field} and no text; pass another --train")
        vectorizer = TfidfVectorizer(analyzer=_features, sublinear_tf=True)
        return make_pipeline(vectorizer, LinearSVC(random_state=self._seed)).fit(texts, classes)


def _features(text: str) -> list[str]:
    """Words and pairs of words, which in Japanese are characters and pairs of characters."""
    tokens = stemmed_words(text)
    return tokens + [" ".join(pair) for pair in ngrams(tokens, 2)]
