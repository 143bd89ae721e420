"""Fit the weights of `--about`, or measure it, on QMSum's questions and NEWTS's topics.

Each record has `text`, `about` and `summary`. QMSum's also have `relevant_turns`, as ranges of
paragraphs, and NEWTS has each text under two topics. Many records share a text, so this encodes
each once, and then picks with the functions that `ctrlsum summarize` calls.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from measure import print_row
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from yardsticks import Ranking, lead, lexrank, picks_by, with_interval

import ctrlsum_plugin
from ctrlsum_plugin.evaluation.metrics.rouge import rouge
from ctrlsum_plugin.extraction.choosing import choose
from ctrlsum_plugin.extraction.picking import focus
from ctrlsum_plugin.extraction.picking.topic import Bearing, Topic, bearing_on, topics_of
from ctrlsum_plugin.extraction.preparation.encoding import encode_documents
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.index import stems
from ctrlsum_plugin.inference.model_folder import folder_named
from ctrlsum_plugin.readers.corpus import CorpusFile, document_from, read_records

# A lead of this much in ROUGE-1 makes a sentence e times as much the right pick.
TEMPERATURE = 0.04
# Terms rarer than this in the passage are never in a pick, and would drown the others.
LEAST_SHARE = 2e-4


class Question(NamedTuple):
    topic: Topic
    reference: str
    marked: np.ndarray
    """For each sentence, whether it is in a turn that people marked for the question."""


class Text(NamedTuple):
    document: EncodedDocument
    scores: np.ndarray
    manner: Any
    questions: list[Question]

    def bearing(self, topic: Topic) -> Bearing:
        return bearing_on(topic, self.document, self.manner.coverage.index)


System = Callable[[Text, Request], list[list[int]]]
Measures = Callable[[Text, int, list[int]], dict[str, tuple[float, float]]]


def read_texts(path: Path, model: Any) -> Iterator[Text]:
    by_text = defaultdict(list)
    for row in read_records(CorpusFile(path), extra="relevant_turns"):
        by_text[row.values["text"]].append(row.values)
    documents = (document_from({"text": text}, str(path), 0) for text in by_text)
    encoded = encode_documents(documents, model._encoder)
    for (text, records), (item, document) in zip(by_text.items(), encoded, strict=True):
        turns = np.array([text.count("\n\n", 0, start) for start, _ in item.spans])
        questions = []
        for record in records:
            marked = np.zeros(len(turns), bool)
            for first, last in record.get("relevant_turns", ()):
                marked |= (first <= turns) & (turns <= last)
            (topic,) = topics_of([document], record["about"], model._encoder)
            assert topic
            questions.append(Question(topic, record["summary"], marked))
        scores, manner = model._network.judge(document, Request())
        yield Text(document, scores, manner, questions)


def fit_softmax(
    names: Iterable[str], examples: Iterable[tuple[Mapping[str, Any], Any, np.ndarray]]
) -> dict[str, float]:
    """An example is each sentence's signals, a fixed term of its score, and the chance wanted."""
    rows = [(np.array([found[name] for name in names]), *rest) for found, *rest in examples]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = 0.0, np.zeros(len(weights))
        for signals, fixed, wanted in rows:
            predicted = log_softmax(weights @ signals + fixed)
            value -= wanted @ predicted
            gradient += signals @ (np.exp(predicted) - wanted)
        return value, gradient

    return dict(zip(names, minimize(loss, np.zeros(len(rows[0][0])), jac=True).x, strict=True))


def sentence_examples(newts: list[Text]) -> Iterator[tuple[dict[str, Any], int, np.ndarray]]:
    """The right pick shares more with its own topic's summary than with the other's."""
    for text in newts:
        bags = [Counter(stems(sentence)) for sentence in text.document.sentences]
        wanted = [Counter(stems(question.reference)) for question in text.questions]
        shared = np.array(
            [[2 * (a & b).total() / (a.total() + b.total()) for a in bags] for b in wanted]
        )
        for number, question in enumerate(text.questions):
            signals = text.bearing(question.topic).signals
            yield signals, 0, softmax((shared[number] - shared[number ^ 1]) / TEMPERATURE)


def passage_examples(qmsum: list[Text]) -> Iterator[tuple[dict[str, Any], Any, np.ndarray]]:
    """Every word of the marked turns is as right as another."""
    for text in qmsum:
        sizes = text.manner.coverage.index.sizes + 0.1
        for topic, _, marked in text.questions:
            if marked.any():
                yield text.bearing(topic).signals, np.log(sizes), sizes * marked / (sizes @ marked)


def fit_terms(qmsum: list[Text], passage_weights: Mapping[str, float]) -> dict[str, float]:
    rows, used = [], []
    for text in qmsum:
        general = text.manner.coverage
        uses = np.arange(general.chances.shape[1])
        for topic, reference, _ in text.questions:
            bearing = text.bearing(topic)
            signals = focus.term_signals(
                bearing, general, focus.weighed(bearing.signals, passage_weights)
            )
            kept = np.bincount(general.index.term_of)[:, None] > uses
            kept &= signals["in the passage"] > np.log(LEAST_SHARE)
            columns = np.broadcast_arrays(*(signals[name] for name in focus.TERM_WEIGHTS))
            rows.append(np.stack(columns, axis=-1)[kept])
            used.append((general.index.counts_in(reference)[0][:, None] > uses)[kept])
    fitted = LogisticRegression(fit_intercept=False).fit(np.vstack(rows), np.concatenate(used))
    return dict(zip(focus.TERM_WEIGHTS, fitted.coef_[0], strict=True))


def print_weights(qmsum: list[Text], newts: list[Text]) -> None:
    passage = fit_softmax(focus.PASSAGE_WEIGHTS, passage_examples(qmsum))
    for table, weights in (
        ("SENTENCE_WEIGHTS", fit_softmax(focus.SENTENCE_WEIGHTS, sentence_examples(newts))),
        ("PASSAGE_WEIGHTS", passage),
        ("TERM_WEIGHTS", fit_terms(qmsum, passage)),
    ):
        print(table, "=", {name: round(float(weight), 2) for name, weight in weights.items()})


def by_ranking(rank: Ranking, text: Text, request: Request) -> list[list[int]]:
    return [picks_by(rank, text.document.sentences, request)] * len(text.questions)


def with_no_topic(text: Text, request: Request) -> list[list[int]]:
    return [choose(text.document, text.scores, text.manner, request).indices] * len(text.questions)


def with_the_topic(text: Text, request: Request) -> list[list[int]]:
    pick = partial(choose, text.document, text.scores, text.manner, request)
    return [pick(question.topic).indices for question in text.questions]


def qmsum_measures(text: Text, number: int, picked: list[int]) -> dict[str, tuple[float, float]]:
    question = text.questions[number]
    score = rouge([text.document.sentences[i] for i in picked], question.reference)
    marked = 100 * question.marked[picked].sum(), len(picked)
    return {"R-1": (score.rouge1, 1), "R-2": (score.rouge2, 1), "In the marked turns, %": marked}


def newts_measures(text: Text, number: int, picked: list[int]) -> dict[str, tuple[float, float]]:
    output = [text.document.sentences[i] for i in picked]
    own, other = (rouge(output, text.questions[i].reference) for i in (number, number ^ 1))
    nearer = 50 + 50 * np.sign(own.rouge1 - other.rouge1), 1
    return {"R-1": (own.rouge1, 1), "R-2": (own.rouge2, 1), "Nearer its own topic, %": nearer}


def print_systems(
    systems: Mapping[str, System], texts: list[Text], request: Request, measures: Measures
) -> None:
    """Intervals draw whole texts, since the questions on one are not independent."""
    for row, (name, system) in enumerate(systems.items()):
        sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(texts), 2)))
        for place, text in enumerate(texts):
            for number, picked in enumerate(system(text, request)):
                for measure, amount_and_count in measures(text, number, picked).items():
                    sums[measure][place] += amount_and_count
        if not row:
            print_row("System", *sums, is_header=True)
        print_row(name, *map(with_interval, sums.values()))


def print_notes(texts: list[Text], others: list[Text]) -> None:
    foreign = cycle(question.topic for text in others for question in text.questions)
    found = [
        (text.bearing(question.topic).is_found, text.bearing(next(foreign)).is_found)
        for text in texts
        for question in text.questions
    ]
    own, swapped = 100 - 100 * np.mean(found, axis=0)
    print(f"\nNoted as off topic: {own:.1f}% of its own, {swapped:.1f}% of the other corpus's.\n")


def print_report(qmsum: list[Text], newts: list[Text]) -> None:
    systems: dict[str, System] = {
        "The lead": partial(by_ranking, lead),
        "LexRank": partial(by_ranking, lexrank),
        "Ours, with no topic": with_no_topic,
        "Ours, with the topic": with_the_topic,
    }
    print_systems(systems, qmsum, Request(words=70), qmsum_measures)
    print_notes(qmsum, newts)
    del systems["LexRank"]
    print_systems(systems, newts, Request(), newts_measures)
    print_notes(newts, qmsum)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("fit", "report"))
    parser.add_argument("qmsum", type=Path)
    parser.add_argument("newts", type=Path)
    parser.add_argument("--model", default="selector", help="a term_selector's folder")
    args = parser.parse_args()
    model = ctrlsum_plugin.load(folder_named(args.model), precision="int8")
    qmsum, newts = (list(read_texts(path, model)) for path in (args.qmsum, args.newts))
    (print_weights if args.action == "fit" else print_report)(qmsum, newts)


if __name__ == "__main__":
    main()
