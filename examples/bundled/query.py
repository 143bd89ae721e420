"""Fit the weights of `--about`, or measure it. docs/results.md has the figures.

DATA has a folder for each corpus, with {valid,test}.jsonl. `fit` learns from the valid split of
QMSum and from questions/valid.txt; `report` adds NEWTS, whose licence allows only measuring. Many
questions share a text, so each text is encoded once.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from comparison import with_interval
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from sklearn.linear_model import LogisticRegression

import ctrlsum_plugin
from ctrlsum_plugin.evaluation.metrics.rouge import rouge
from ctrlsum_plugin.extraction.preparation.encoding import encode_documents
from ctrlsum_plugin.extraction.query.focusing import UNSURE, focus_of, term_features
from ctrlsum_plugin.extraction.query.relevance import QueryRelevance, score_relevance
from ctrlsum_plugin.extraction.query.weights import WEIGHTS, tables
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.selection import Extract, scorers_of, select_sentences
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.prediction import MOST_USES
from ctrlsum_plugin.inference.extractor import Extractor
from ctrlsum_plugin.readers.corpus import document_from

QUESTIONS, LICENCES = Path(__file__).parent / "questions", Path("/usr/share/common-licenses")
TALK = ["meaning around", "words around", "words before", "speaker nearby", "speaker around"]
TALK += ["opening", "closing"]
RANKINGS = {
    "words, talk": TALK[1:],
    "words, prose": ["words", "words in passage", "length"],
    "retrieval, talk": TALK,
    "reranking, talk": [*TALK, "reranked around", "reranked before"],
    "retrieval, prose": ["meaning", "meaning around", "words", "length"],
    "reranking, prose": ["meaning", "length", "reranked", "reranked passage"],
}
ANSWERABILITY = {
    "reranker": ["reranked", "meaning", "words", "talk", "bias"],
    "vectors": ["meaning", "words in passage", "talk", "multilingual", "bias"],
    "words": ["words in passage", "talk", "bias"],
}
# This is added to the log-odds of an answer, since missing one is worse than offering a doubtful
# one. It was chosen on valid.
ANSWER_BIAS = 0.6
# Terms rarer than this in the passage are never in a pick, and would drown the others.
LEAST_SHARE = 2e-4


class Asked(NamedTuple):
    text: int
    document: EncodedDocument
    about: str
    marked: np.ndarray
    """For each sentence, whether it answers. All false if none does, or if none was marked."""
    reference: str = ""


def records_in(path: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, path.read_text(encoding="utf-8").rstrip("\n").split("\n")))


def from_corpus(records: Iterable[dict[str, Any]], encoder: Any) -> Iterator[Asked]:
    by_text = defaultdict(list)
    for record in records:
        by_text[record["text"]].append(record)
    encoded = encode_documents((document_from({"text": t}, "", 0) for t in by_text), encoder)
    for number, (text, (item, document)) in enumerate(zip(by_text, encoded, strict=True)):
        turns = np.array([text.count("\n\n", 0, start) for start, _ in item.spans])
        for record in by_text[text]:
            marked = np.zeros(len(turns), bool)
            for first, last in record.get("relevant_turns", ()):
                marked |= (first <= turns) & (turns <= last)
            yield Asked(number, document, record["about"], marked, record["summary"])


def from_questions(data: Path, split: str, name: str, encoder: Any) -> Iterator[Asked]:
    """Under `# CORPUS ID`, each line is a question and, after `->`, a pattern for its answers."""
    blocks = (QUESTIONS / f"{name}.txt").read_text(encoding="utf-8").split("# ")[1:]
    for number, block in enumerate(blocks):
        head, *lines = block.strip().split("\n")
        corpus, key = head.split(maxsplit=1)
        if corpus == "licences":
            read = next(ctrlsum_plugin.read(LICENCES / key))
        else:
            records = records_in(data / corpus / f"{split}.jsonl")
            read = document_from(next(r for r in records if r["id"] == key), corpus, 0)
        ((_, document),) = encode_documents([replace(read, references={})], encoder)
        for about, _, answer in (line.partition(" -> ") for line in lines):
            marked = [bool(answer and re.search(answer, text)) for text in document.sentences]
            yield Asked(number, document, about, np.array(marked))


def swapped(questions: Sequence[Asked], others: Sequence[Asked]) -> list[Asked]:
    """Each text with others' questions. Within one set, they come from its far side."""
    foreign = islice(cycle(others), len(others) // 2, None)
    return [
        each._replace(about=next(foreign).about, marked=np.zeros_like(each.marked))
        for each in questions
    ]


def store(name: str, features: Iterable[str], weights: np.ndarray) -> None:
    tables()[name] = dict(zip(features, weights.round(2).tolist(), strict=True))
    WEIGHTS.write_text(json.dumps(tables(), indent=1) + "\n", encoding="utf-8")


def fit_ranking(name: str, questions: Sequence[Asked], searches: Sequence[QueryRelevance]) -> None:
    """In talk, every word of the marked turns is as right as another. In prose, one of the marked
    sentences is enough."""
    rows = [np.array([found.features[f] for f in RANKINGS[name]], float) for found in searches]
    scales, is_transcript = np.hstack(rows).std(axis=1)[:, None], name.endswith("talk")

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = weights @ weights, 2 * weights
        for features, asked, found in zip(rows, questions, searches, strict=True):
            sizes = found.text.sizes
            scores = weights / scales[:, 0] @ features + is_transcript * np.log(sizes)
            wanted = softmax(
                np.where(asked.marked, np.log(sizes) if is_transcript else scores, -np.inf)
            )
            right = wanted @ scores if is_transcript else logsumexp(scores[asked.marked])
            value += logsumexp(scores) - right
            gradient += features / scales @ (softmax(scores) - wanted)
        return value, gradient

    fitted = minimize(loss, np.zeros(len(scales)), jac=True, method="L-BFGS-B")
    store(name, RANKINGS[name], fitted.x / scales[:, 0])


def fit_answerability(
    method: str, groups: Sequence[tuple[Sequence[QueryRelevance], bool, float]]
) -> None:
    """A group is its searches, whether they have answers, and its weight as a whole."""
    rows = [
        (
            [found.evidence()[name] for name in ANSWERABILITY[method]],
            is_answered,
            weight / len(searches),
        )
        for searches, is_answered, weight in groups
        for found in searches
    ]
    features, labels, weights = (np.array(column, float) for column in zip(*rows, strict=True))
    model = LogisticRegression(C=30, fit_intercept=False, solver="newton-cholesky")
    fitted = model.fit(features, labels, weights).coef_[0]
    fitted[-1] += ANSWER_BIAS
    store(f"answered, by {method}", ANSWERABILITY[method], fitted)


def fit_terms(questions: Sequence[Asked], searches: Sequence[QueryRelevance]) -> None:
    rows, used, uses = [], [], np.arange(MOST_USES)
    texts = {each.text: each.document.sentences for each in questions}
    indices = {text: TermIndex(sentences) for text, sentences in texts.items()}
    for asked, found in zip(questions, searches, strict=True):
        index = indices[asked.text]
        features = term_features(found, index)
        kept = np.bincount(index.term_of)[:, None] > uses
        kept &= features["in the passage"] > np.log(LEAST_SHARE)
        rows.append(np.stack(np.broadcast_arrays(*features.values()), axis=-1)[kept])
        used.append((index.counts_in(asked.reference)[0][:, None] > uses)[kept])
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    store("answer terms", features, model.fit(np.vstack(rows), np.concatenate(used)).coef_[0])


def fit(data: Path, encoder: Any) -> None:
    """The shortlists come from the weights that are there, so a second run settles them."""

    def searched(questions: Iterable[Asked], multilingual: bool = False) -> list[QueryRelevance]:
        return [
            score_relevance(each.document, each.about, encoder, multilingual) for each in questions
        ]

    talk = list(from_corpus(records_in(data / "qmsum/valid.jsonl"), encoder))
    written = list(from_questions(data, "valid", "valid", encoder))
    prose = [each for each in written if each.marked.any()]
    own = {"talk": searched(talk), "prose": searched(prose)}
    for name in RANKINGS:
        kind = name.split(", ")[1]
        fit_ranking(name, talk if kind == "talk" else prose, own[kind])
    fit_terms(talk, [replace(found) for found in own["talk"]])
    silent = [each for each in written if not each.marked.any()]
    foreign = swapped(prose, prose)[::2]
    groups = [(own["talk"], True, 90), (searched(swapped(talk, written)[::4]), False, 50)]
    groups += [(own["prose"], True, 80), (searched(silent), False, 25)]
    groups += [(searched(foreign), False, 45)]
    fit_answerability("reranker", groups)
    fit_answerability("words", groups)
    for questions, is_answered, weight in ((prose, 1, 80), (silent, 0, 25), (foreign, 0, 45)):
        groups.append((searched(questions, multilingual=True), bool(is_answered), weight))
    fit_answerability("vectors", groups)


def answers(model: Any, questions: Iterable[Asked], request: Request) -> list[Extract]:
    """As `ctrlsum summarize` picks, but the selector reads each text once."""
    extracts = []
    for _, run in groupby(questions, attrgetter("text")):
        own = list(run)
        (scorer,) = scorers_of(model._network, [document := own[0].document], request)
        searches = (score_relevance(document, asked.about, model._encoder) for asked in own)
        extracts += [
            select_sentences(document, scorer, request, focus_of(s, request)) for s in searches
        ]
    return extracts


def print_measure(name: str, questions: Sequence[Asked], amounts: Iterable[Any]) -> None:
    """Amounts come with their counts. Intervals draw whole texts."""
    sums = np.zeros((questions[-1].text + 1, 2))
    np.add.at(sums, [each.text for each in questions], list(amounts))
    print(f"| {name} | {len(questions)} | {with_interval(sums[sums[:, 1] > 0])} |", flush=True)


def print_answered(name: str, questions: Sequence[Asked], found: Sequence[Extract]) -> None:
    print_measure(f"{name}: answered, %", questions, ((100 * bool(f.indices), 1) for f in found))
    is_sure = (bool(f.indices) and UNSURE not in f.notes for f in found)
    print_measure(f"{name}: with no doubt noted, %", questions, ((100 * s, 1) for s in is_sure))


def scored(asked: Asked, found: Extract, reference: str) -> float:
    return rouge([asked.document.sentences[n] for n in found.indices], reference).rouge1


def report(data: Path, split: str, model: Any) -> None:
    print("| Measure | Questions | Figure |\n|---|---|---|")
    encoder, plain = model._encoder, Request()
    talk = list(from_corpus(records_in(data / f"qmsum/{split}.jsonl"), encoder))
    pairs = list(zip(talk, found := answers(model, talk, Request(words=70)), strict=True))
    marked = ((100 * asked.marked[f.indices].sum(), len(f.indices)) for asked, f in pairs)
    print_measure("QMSum: picks in the marked turns, %", talk, marked)
    print_measure("QMSum: R-1", talk, ((scored(a, f, a.reference), 1) for a, f in pairs))
    print_answered("QMSum, own", talk, found)
    news = list(from_corpus(records_in(data / f"newts/{split}.jsonl")[:200], encoder))
    pairs = list(zip(news, found := answers(model, news, plain), strict=True))
    own = np.array([scored(asked, f, asked.reference) for asked, f in pairs])
    other = [scored(asked, f, news[n ^ 1].reference) for n, (asked, f) in enumerate(pairs)]
    print_measure("NEWTS: R-1", news, ((score, 1) for score in own))
    nearer = ((50 + 50 * sign, 1) for sign in np.sign(own - other))
    print_measure("NEWTS: nearer its own topic's summary, %", news, nearer)
    print_answered("NEWTS, own", news, found)
    for name, questions in (
        ("QMSum with NEWTS's topics", swapped(talk, news)[::2]),
        ("NEWTS with QMSum's questions", swapped(news, talk)),
        ("QMSum with another meeting's questions", swapped(talk, talk)[::4]),
    ):
        print_answered(name, questions, answers(model, questions, plain))
    for name in (split, "other-languages"):
        written = list(from_questions(data, split if name == split else "test", name, encoder))
        prose = [each for each in written if each.marked.any()]
        pairs = list(zip(prose, found := answers(model, prose, plain), strict=True))
        hits = ((100 * asked.marked[f.indices].any(), 1) for asked, f in pairs)
        print_measure(f"{name}.txt: the answer is printed, %", prose, hits)
        print_answered(f"{name}.txt, own", prose, found)
        silent = [each for each in written if not each.marked.any()]
        for kind, questions in (("unanswerable", silent), ("swapped", swapped(prose, prose))):
            print_answered(f"{name}.txt, {kind}", questions, answers(model, questions, plain))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("fit", "report"))
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test", help="that `report` measures")
    parser.add_argument("--model", help="a selector's folder")
    args = parser.parse_args()
    model = ctrlsum_plugin.load(args.model, precision="int8")
    if args.action == "fit":
        assert isinstance(model, Extractor)
        fit(args.data, model._encoder)
    else:
        report(args.data, args.split, model)


if __name__ == "__main__":
    main()
