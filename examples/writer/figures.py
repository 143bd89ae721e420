"""Print the writer's figures, with 95% bootstrap intervals. docs/writer.md explains them.

What the models give is kept in WORK. Empty that folder when the writer changes.
"""

import argparse
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from kept import Kept, KeptDrafter
from mix import CATEGORIES

from ctrlsum_plugin import Document, Summary, load, read
from ctrlsum_plugin.backends.process import reuse_freed_memory
from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.evaluation.metrics.rouge import rouge
from ctrlsum_plugin.inference.writer import Writer
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.words import count_words

SEARCHES = {"The writer, plain beam search": False, "The writer": True}
SAMPLES = {"cnndm-cased": 154, "dailymail-2020": 500, "scitldr": 100, "newts": 400}
PROMISED = 100
"""Of each corpus but the last."""
CASES = Path(__file__).parents[1] / "checker/cases.jsonl"


@dataclass
class Run:
    writer: Writer
    data: Path
    work: Path
    split: str
    most: int | None

    def documents(self, corpus: str, count: int | None = None) -> list[Document]:
        """The corpora are shuffled, so their first documents are a fair sample."""
        documents = list(
            islice(
                read(self.data / corpus / f"{self.split}.jsonl"),
                self.most or count or SAMPLES[corpus],
            )
        )
        print(f"\n`{corpus}`, {self.split}, {len(documents)} documents\n")
        return documents

    def write(self, documents: list[Document], only: str = "", **options: Any) -> list[Summary]:
        searches = {only: self.writer.searches[only]} if only else self.writer.searches
        return replace(self.writer, searches=searches).summarize(documents, **options)


def mean(values: Any, digits: int = 1) -> str:
    values = np.asarray(values, float)
    draws = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    low, high = np.percentile(draws, [2.5, 97.5])
    return f"{values.mean():.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def print_row(*cells: str, is_header: bool = False) -> None:
    print(f"| {' | '.join(cells)} |" + is_header * f"\n{'|---' * len(cells)}|", flush=True)


def print_rouge(
    systems: Mapping[str, Sequence[Passage]], documents: list[Document], field: str
) -> None:
    print_row("System", "R-1", "R-2", "R-L", "R-1 ahead of the first row", "Words", is_header=True)
    references, first = [split_sentences(one.references[field]) for one in documents], None
    for name, outputs in systems.items():
        scores = np.array(list(map(rouge, map(split_sentences, outputs), references)))
        margin = "" if first is None else mean(scores[:, 0] - first, 2)
        others = (f"{value:.2f}" for value in scores.mean(axis=0)[1:])
        words = np.mean([count_words(joined(output)) for output in outputs])
        print_row(name, mean(scores[:, 0], 2), *others, margin, f"{words:.1f}")
        first = scores[:, 0] if first is None else first


def openings(documents: list[Document], words: int) -> dict[str, Sequence[Passage]]:
    texts = [" ".join(joined(one.text).split()[:words]) for one in documents]
    return {f"The first {words} words": texts}


def summary(run: Run) -> None:
    documents, kept = run.documents("cnndm-cased"), Kept(run.work / "baseline.jsonl")
    if texts := [joined(one.text) for one in documents if one.text not in kept]:
        from outside import baseline_summaries

        for number, written in baseline_summaries(texts):
            kept[texts[number]] = written
    systems = {"`bart-large-cnn`, whole article": [kept[one.text] for one in documents]}
    for name, consistent in SEARCHES.items():
        systems[name] = [one.sentences for one in run.write(documents, consistent=consistent)]
    print_rouge(systems, documents, "summary")


def headline(run: Run) -> None:
    """One length for all: the references' mean."""
    documents = run.documents("dailymail-2020")
    words = round(np.mean([count_words(joined(one.references["headline"])) for one in documents]))
    written = {
        name: [
            one.headline or ""
            for one in run.write(documents, headline_words=words, consistent=consistent)
        ]
        for name, consistent in SEARCHES.items()
    }
    print_rouge(openings(documents, words) | written, documents, "headline")
    print()
    print_rouge(written, documents, "headline")
    print()
    print_unsupported(run, documents, *written.values())


def print_unsupported(
    run: Run, documents: list[Document], plain: list[str], chosen: list[str]
) -> None:
    """The judge reads the brief, which is all of the article that the headline was written from.
    The checker's model-written cases show how strict it is."""
    briefs = [run.writer.brief(one).parts[0] for one in documents]
    columns = {
        "Unsupported, plain beam search, %": list(zip(briefs, plain, strict=True)),
        "Chosen together, %": list(zip(briefs, chosen, strict=True)),
        "True cases, %": [],
        "False cases, %": [],
    }
    for case in map(json.loads, CASES.read_text(encoding="utf-8").splitlines()):
        text = case.pop("text")
        for kind, claims in case.items():
            column = "True cases, %" if kind == "supported" else "False cases, %"
            columns[column] += [(text, claim) for claim in claims]
    kept = Kept(run.work / "judge.jsonl")
    if pairs := [pair for pair in dict.fromkeys(chain(*columns.values())) if pair not in kept]:
        from outside import entailments

        for pair, is_entailed in zip(pairs, entailments(pairs), strict=True):
            kept[pair] = is_entailed
    shares = [np.array([100 * (not kept[pair]) for pair in own]) for own in columns.values()]
    print_row(*columns, "Chosen less plain", is_header=True)
    print_row(*map(mean, shares), mean(shares[1] - shares[0]))


def title(run: Run) -> None:
    documents = run.documents("scitldr")
    titles = [one.headline or "" for one in run.write(documents)]
    print_rouge(openings(documents, 10) | {"The writer": titles}, documents, "headline")


def category(run: Run) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    def columns(documents: list[Document]) -> tuple[list[str], np.ndarray]:
        names = (joined(one.references["category"]) for one in documents)
        return [joined(one.text) for one in documents], np.array(
            [CATEGORIES.get(n, n) for n in names]
        )

    documents = run.documents("dailymail-2020")
    texts, wanted = columns(documents)
    ours = 100 * (
        wanted == [one.category for one in run.write(documents, "category", consistent=False)]
    )
    svm = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(random_state=0))
    svm.fit(*columns(list(read(run.data / "dailymail-2020/train.jsonl"))))
    theirs = 100 * (wanted == svm.predict(texts))
    print_row("The writer, %", "A linear SVM, %", "Difference", is_header=True)
    print_row(mean(ours), mean(theirs), mean(ours - theirs))


def topics(run: Run) -> None:
    """Each article stands twice running, and intervals draw the two together. A tie counts half."""
    documents = run.documents("newts")
    own = [one.references["summary"] for one in documents]
    other = [own[number ^ 1] for number in range(len(own))]
    print_row("System", "Nearer its own topic's summary, %", "R-1", is_header=True)
    picked = load().summarize(documents)
    for name, results in {
        "The selector": picked,
        "The writer": run.write(documents, "summary"),
    }.items():
        near, far = (
            np.array(
                [rouge(one.text, wanted).rouge1 for one, wanted in zip(results, each, strict=True)]
            )
            for each in (own, other)
        )
        figures = 50 + 50 * np.sign(near - far), near
        print_row(name, *(mean(values.reshape(-1, 2).mean(axis=1)) for values in figures))


def promise(run: Run) -> None:
    """The checker chose these outputs, so a plain search, which knows nothing of it, counts too."""
    documents = [one for name in list(SAMPLES)[:-1] for one in run.documents(name, PROMISED)]
    columns = "With a number or name not in the source", "By plain search", "Falling back, %"
    print_row("System", *columns, is_header=True)
    for name, consistent in SEARCHES.items():
        results, lacking, unfound = run.write(documents, consistent=consistent), 0, []
        for document, result in zip(documents, results, strict=True):
            claims, text = [result.headline or "", *(result.sentences or ())], joined(document.text)
            lacking += any(map(run.writer.checker.source(document).missing, claims))
            marked = re.findall(r"\d+|(?<=[a-z,] )[A-Z][A-Za-z]+", "\n".join(claims))
            if words := [w for w in marked if not re.search(rf"(?<!\d){w}(?!\d)", text, re.I)]:
                unfound.append("/".join(words))
        fell_back = [100 * any("own words" in note for note in one.notes) for one in results]
        print_row(name, str(lacking), str(len(unfound)), mean(fell_back))
    print(f"\nWhat the plain search does not find, in the last row: {', '.join(unfound)}")


TABLES: dict[str, Callable[[Run], None]] = {
    table.__name__: table for table in (summary, headline, title, category, topics, promise)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds each corpus's folder")
    parser.add_argument("work", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--model", default="writer")
    parser.add_argument("--split", default="test")
    parser.add_argument("--documents", type=int, help="the first so many (default: as in the docs)")
    args = parser.parse_args()
    reuse_freed_memory()
    args.work.mkdir(parents=True, exist_ok=True)
    writer = load(args.model)
    assert isinstance(writer, Writer)
    writer = replace(writer, drafter=KeptDrafter(writer.drafter, args.work, list(writer.searches)))
    for name in args.tables:
        print(f"\n### {name.title()}")
        TABLES[name](Run(writer, args.data, args.work, args.split, args.documents))


if __name__ == "__main__":
    main()
