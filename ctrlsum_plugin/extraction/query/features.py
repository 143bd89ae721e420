"""Features of how relevant a sentence, or the passage around it, is to a question.

Shapes: N sentences, P passages.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.layout import Layout
from ctrlsum_plugin.extraction.query.question import Question
from ctrlsum_plugin.extraction.query.words import WordIndex, stems_in, weight_of
from ctrlsum_plugin.text.disfluency import fluent
from ctrlsum_plugin.text.words import words

_PASSAGE_WORDS = 120
# At most this many of a question's stems are looked up, the longest first.
_MOST_STEMS = 32
# How many passages and sentences of a document are reranked, which bounds the cost.
_PASSAGES_READ, _SENTENCES_READ = 12, 24
# The reranker's log-odds for a text that has nothing to do with the question.
_NOT_RERANKED = -11.5
# Kernels that spread a passage's score over the eight passages before and after it.
_AROUND = np.exp(-abs(np.arange(-8, 9)) / 1.7)
_BEFORE = np.exp(-abs(np.arange(-8, 9)) / 3) * (np.arange(-8, 9) >= 0)
# A transcript of fewer words than this is treated as prose.
_LONG_TRANSCRIPT = 1500

Rerank = Callable[[str, Sequence[str]], NDArray]


class SearchedText:
    """A document in passages. Nothing here depends on the question."""

    def __init__(
        self, sentences: Sequence[str], layout: Layout, language: str, vectors: NDArray | None
    ) -> None:
        self.sentences, self.layout, self.language = sentences, layout, language
        self.index = WordIndex(sentences, [language] * len(sentences))
        self.sizes = np.array([max(len(words(text)), 1) for text in sentences])
        starts = self.sizes.cumsum() - self.sizes
        sections = np.array(layout.sections or [0] * len(sentences))
        opens = np.diff(sections, prepend=-2) != 0
        within = starts - np.maximum.accumulate(starts * opens)
        opens |= np.diff(within // _PASSAGE_WORDS, prepend=0) != 0
        self.firsts, self.passage_of = np.flatnonzero(opens), opens.cumsum() - 1
        self.middles = starts + self.sizes / 2
        spoken = self.sizes @ np.array([bool(name) for name in layout.speakers] or 0 * starts)
        self.is_transcript = spoken >= max(_LONG_TRANSCRIPT, self.sizes.sum() / 2)
        """Whether it is a long transcript, where a sentence seldom says what it is about."""
        self.vectors = unit(np.zeros((len(sentences), 1)) if vectors is None else vectors)

    def totals(self, values: NDArray) -> NDArray:
        """[P, ...] from [N, ...]."""
        return np.add.reduceat(values, self.firsts)

    def peaks(self, values: NDArray) -> NDArray:
        """[P] from [N]."""
        return np.maximum.reduceat(values, self.firsts)

    def by_sentence(self, values: NDArray) -> NDArray:
        """[N] from [P], changing smoothly from one passage's middle to the next."""
        middles = self.totals(self.middles * self.sizes) / self.totals(self.sizes)
        return np.interp(self.middles, middles, values)

    def quoted(self, numbers: Iterable[int]) -> str:
        """Sentences of one section, under its heading and with their speakers."""
        numbers, layout = list(numbers), self.layout
        section = layout.sections[numbers[0]] if layout.sections else -1
        pieces = [f"{heading}:"] if (heading := section >= 0 and layout.headings[section]) else []
        for name, turn in groupby(numbers, lambda n: layout.speakers and layout.speakers[n]):
            pieces += [f"{name}:"] if name else []
            pieces += (fluent(self.sentences[n]) if name else self.sentences[n] for n in turn)
        return " ".join(pieces)


def unit(vectors: NDArray) -> NDArray[np.float32]:
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-6)


def retrieval_features(
    text: SearchedText, question: Question, vector: NDArray
) -> dict[str, NDArray]:
    """The features [N] that are cheap enough for every sentence. `vector` embeds the question's
    subject."""
    sizes, vector = text.sizes, unit(vector)
    # What all of a meeting is about does not tell one passage from another.
    mean = np.average(text.vectors, axis=0, weights=sizes).astype(np.float32)
    passages = text.totals((text.vectors - mean) * sizes[:, None].astype(np.float32))
    speaks = np.array([name in question.speakers for name in text.layout.speakers] or 0 * sizes)
    spoken, lengths = text.totals(speaks * sizes), text.totals(sizes)
    return {
        "meaning": text.vectors @ vector,
        "meaning around": text.by_sentence(unit(_spread(passages, _AROUND)) @ vector),
        **_word_features(text, question),
        "speaker": speaks,
        "speaker nearby": text.by_sentence(spoken / lengths),
        "speaker around": text.by_sentence(
            np.log(_spread(spoken, _AROUND) / _spread(lengths, _AROUND) + 0.05)
        ),
        # A meeting opens by naming every subject, and may close so.
        "opening": np.exp(-15 * text.middles / sizes.sum()),
        "closing": np.exp(15 * (text.middles / sizes.sum() - 1)),
        "length": np.log(sizes.clip(max=20)),
    }


def reranker_features(
    text: SearchedText, question: Question, retrieved: NDArray, rerank: Rerank
) -> dict[str, NDArray]:
    """The features [N] from the reranker, which reads only the passages and sentences with the
    highest `retrieved` [N] scores."""
    passages, sentences = (
        np.full(len(text.firsts), _NOT_RERANKED),
        np.full(len(retrieved), _NOT_RERANKED),
    )
    read = np.argsort(-text.peaks(retrieved), kind="stable")[:_PASSAGES_READ]
    ends = [*text.firsts[1:], len(retrieved)]
    quotes = [text.quoted(range(text.firsts[p], ends[p])) for p in read]
    passages[read] = rerank(question.text, quotes)
    if not text.is_transcript:
        priority = retrieved + passages[text.passage_of] / 2
        read = np.argsort(-priority, kind="stable")[:_SENTENCES_READ]
        sentences[read] = rerank(question.text, [text.quoted([n]) for n in read.tolist()])
    odds = np.exp((passages - passages.max()) / 2)
    return {
        "reranked": sentences,
        "reranked passage": passages[text.passage_of],
        "reranked around": text.by_sentence(np.log(_spread(odds, _AROUND) + 0.01)),
        # A subject is named when it is raised, and the discussion of it follows.
        "reranked before": text.by_sentence(np.log(_spread(odds, _BEFORE) + 0.05)),
    }


def _word_features(text: SearchedText, question: Question) -> dict[str, NDArray]:
    """Word overlap in the manner of BM25: rare words count for more, and each repeat of a word for
    less."""
    stems = sorted(set(stems_in(question.subject, text.language)), key=lambda s: (-weight_of(s), s))
    headings = [set(stems_in(heading, text.language)) for heading in text.layout.headings]
    own, nearby, around, before = np.zeros((4, len(text.sizes)))
    total = 1e-9
    for stem in stems[:_MOST_STEMS]:
        holds = np.zeros(len(own))
        holds[text.index.postings(stem)] = 1
        if text.layout.sections:
            # A heading speaks for each sentence under it, though not as well as its own words.
            is_titled = np.array([*(stem in heading for heading in headings), False])
            holds = np.maximum(holds, is_titled[text.layout.sections] / 2)
        counts = text.totals(holds)
        rarity = np.log((len(counts) + 1) / (np.count_nonzero(counts) + 0.5))
        worth = weight_of(stem) ** 0.5 * np.log((len(own) + 1) / (holds.sum() + 0.5))
        total += worth
        own += worth * holds
        nearby += worth * (counts > 0)[text.passage_of]
        for sums, kernel in ((around, _AROUND), (before, _BEFORE)):
            near = _spread(counts, kernel)
            sums += rarity * text.by_sentence(near / (near + 1))
    scale = max(len(stems[:_MOST_STEMS]), 1) ** 0.5
    return {
        "words": own / total,
        "words in passage": nearby / total,
        "words around": around / scale,
        "words before": before / scale,
    }


def _spread(values: NDArray, kernel: NDArray) -> NDArray:
    """[P, ...]: the weighted sum of each passage's neighbours."""
    reach = len(kernel) // 2
    padded = np.pad(values, [(reach, reach), *[(0, 0)] * (values.ndim - 1)])
    shifted = (w * padded[at : at + len(values)] for at, w in enumerate(kernel[::-1].tolist()))
    return sum(shifted, np.zeros(values.shape))
