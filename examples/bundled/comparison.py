"""The baselines, lead and LexRank, and bootstrap intervals."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from types import SimpleNamespace

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.preprocessing import normalize
from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers.lex_rank import LexRankSummarizer
from sumy.utils import get_stop_words

from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.text.words import count_words, words

Ranking = Callable[[Sequence[str]], Iterable[int]]
_STOP_WORDS = get_stop_words("english")
_stem = cache(Stemmer("english"))


def lead(sentences: Sequence[str]) -> range:
    return range(len(sentences))


class QuickLexRank(LexRankSummarizer):
    """sumy's own cosines, as one product. Its loop over pairs takes many seconds on a meeting."""

    def _create_matrix(
        self, sentences: list, threshold: float, tfs: list, idfs: dict
    ) -> np.ndarray:
        rows = [{term: tf * idfs[term] for term, tf in own.items()} for own in tfs]
        unit = normalize(DictVectorizer().fit_transform(rows))
        return normalize((unit @ unit.T).toarray() > threshold, "l1")


def lexrank(sentences: Sequence[str], kind: type = QuickLexRank) -> list[int]:
    """sumy's ranking, with its English stemmer and stop words, of our sentences."""
    summarizer = kind(_stem)
    summarizer.stop_words = _STOP_WORDS
    theirs = [Sentence(text, SimpleNamespace(to_words=words)) for text in sentences]
    ranking: list[int] = []

    def keep_ranking(best_first: list) -> list:
        ranking.extend(info.order for info in best_first)
        return best_first

    summarizer(ObjectDocumentModel([Paragraph(theirs)]), keep_ranking)
    return ranking


def picks_by(rank: Ranking, sentences: Sequence[str], request: Request) -> list[int]:
    """Go down a ranking of the sentences, and take each that still fits."""
    picked, room = [], request.words or request.sentences
    for index in rank(sentences):
        size = count_words(sentences[index]) if request.words else 1
        if size <= room:
            picked.append(index)
            room -= size
    return sorted(picked)


def with_interval(sums: np.ndarray, digits: int = 1) -> str:
    """A ratio and its 95% bootstrap interval, from each text's amount and count: [texts, 2]."""
    generator = np.random.default_rng(0)
    draws = (sums[generator.integers(len(sums), size=len(sums))].sum(axis=0) for _ in range(2000))
    low, high = np.percentile([amount / count for amount, count in draws], [2.5, 97.5])
    return f"{np.divide(*sums.sum(axis=0)):.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"
