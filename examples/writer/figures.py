"""Print the writer's figures, with 95% bootstrap intervals. docs/results.md explains them.

Each corpus is written once, and that run serves every table. WORK keeps the searches' candidates
in `drafts.jsonl` and the results in `results.jsonl`: delete those that a change outdates.
"""

import argparse
import random
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from caching import CachedBackend, DiskCache
from mix import CATEGORIES

from ctrlsum_plugin import Document, Summary, load, read
from ctrlsum_plugin.backends.process import reuse_freed_memory
from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.core.support import is_weak, support_records
from ctrlsum_plugin.evaluation.metrics.rouge import rouge
from ctrlsum_plugin.inference.writer import Writer
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.words import count_words

sys.path.append(str(Path(__file__).parents[1] / "experiments"))
from two_stories import pairs
from which_story import Judge

# 300 documents of five kinds.
KINDS = {"cnndm-cased": 154, "acl-papers": 40, "peps": 40, "scitldr": 36, "email-threads": 30}
HEADLINES, STORIES, CHUNK = 500, 60, 32


@dataclass
class Run:
    writer: Writer
    data: Path
    work: Path
    split: str
    most: int | None

    def documents(self, corpus: str, count: int | None = None) -> list[Document]:
        """The corpora are shuffled, so their first documents are a fair sample."""
        documents = read(self.data / corpus / f"{self.split}.jsonl")
        return list(islice(documents, self.most or count or KINDS[corpus]))

    def write(self, documents: list[Document], skip: str = "", **options: Any) -> list[Summary]:
        searches = {name: one for name, one in self.writer.searches.items() if name != skip}
        writer, cache = (
            replace(self.writer, searches=searches),
            DiskCache(self.work / "results.jsonl"),
        )
        new = [one for one in documents if (one.text, skip, options) not in cache]
        for start in range(0, len(new), CHUNK):
            for document, result in writer.stream(new[start : start + CHUNK], **options):
                cache[document.text, skip, options] = asdict(result)
        return [Summary(**cache[one.text, skip, options]) for one in documents]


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
    documents = run.documents("cnndm-cased")
    print_rouge(
        {"The writer": [one.sentences or [] for one in run.write(documents)]}, documents, "summary"
    )


def backbone(run: Run) -> None:
    documents, cache = run.documents("cnndm-cased"), DiskCache(run.work / "baseline.jsonl")
    if texts := [joined(one.text) for one in documents if one.text not in cache]:
        from baseline import baseline_summaries

        for number, written in baseline_summaries(texts):
            cache[texts[number]] = written
    systems = {"`bart-large-cnn`, whole article": [cache[one.text] for one in documents]}
    print_rouge(systems, documents, "summary")


def headline(run: Run) -> None:
    """At the references' mean of 14 words. No summary is written, which halves the time."""
    documents = run.documents("dailymail-2020", HEADLINES)
    results = run.write(documents, "summary", headline_words=14)
    written = {"The writer": [one.headline or "" for one in results]}
    print_rouge(openings(documents, 14) | written, documents, "headline")
    names = [joined(one.references["category"]) for one in documents]
    right = [
        100 * (one.category == CATEGORIES.get(n, n)) for one, n in zip(results, names, strict=True)
    ]
    print()
    print_row("Category right, %", "Null, %", "No headline, %", is_header=True)
    nulls = (
        [100 * (not getattr(one, name)) for one in results] for name in ("category", "headline")
    )
    print_row(mean(right), *map(mean, nulls))


def documents(run: Run) -> None:
    """The selector seldom fills its budget, so it is given what makes the mean lengths equal."""
    selector = load()
    for corpus in ("acl-papers", "peps"):
        own = run.documents(corpus)
        results = run.write(own)
        sizes = [max(count_words(one.text), 1) for one in results]

        def picks(more: int, own: list[Document] = own, sizes: list[int] = sizes) -> list[Passage]:
            return [
                selector.summarize(one, words=n + more).text
                for one, n in zip(own, sizes, strict=True)
            ]

        unused = np.mean(sizes) - np.mean([count_words(joined(one)) for one in picks(0)])
        systems: dict[str, list[Passage]] = {
            "The selector": picks(round(unused)),
            "The writer": [one.text for one in results],
        }
        print(f"\n`{corpus}`, {len(own)} documents\n")
        print_rouge(systems, own, "summary")


def stories(run: Run) -> None:
    """Each document has the paragraphs of two whole articles in turn. The judge knows which
    article each came from, and gives a text to the one that has more of its rare words."""
    rng, count = random.Random(0), run.most or STORIES
    articles = read(run.data / "dailymail-2020" / f"{run.split}.jsonl")
    both = [rng.sample(pair, 2) for pair in islice(pairs(articles), count)]
    told = [[{"text": joined(one.text)} for one in pair] for pair in both]
    turns = (zip_longest(*(one["text"].split("\n\n") for one in pair)) for pair in told)
    texts = ["\n\n".join(filter(None, chain.from_iterable(own))) for own in turns]
    results = run.write([Document("", text, {}, "") for text in texts])
    judge, agree = Judge([{"stories": pair} for pair in told]), []
    for result, pair in zip(results, told, strict=True):
        outputs = result.headline or "", "".join((result.sentences or [])[:1])
        agree.append(100 * ({judge.story_of("text", one, pair) for one in outputs} in ({0}, {1})))
    print_row("Documents", "Headline and first sentence of one story, %", is_header=True)
    print_row(str(len(agree)), mean(agree))


def promise(run: Run) -> None:
    columns = "Documents", "Claims", "Weak", "Sentences standing in, %", "Documents that lose one"
    print_row(
        "Corpus", *columns, "Headlines standing in", "No headline", "No category", is_header=True
    )
    for corpus in KINDS:
        results = run.write(run.documents(corpus))
        supports = [one.support or {} for one in results]
        records = [record for one in supports for record in support_records(one)]
        own = [100 * ("stand_in" in each) for one in supports for each in one.get("summary", ())]
        counts = (
            sum(
                any("a sentence" in n and "is left out" in n for n in one.notes) for one in results
            ),
            sum("stand_in" in one.get("headline", {}) for one in supports),
            sum(not one.headline for one in results),
            sum(not one.category for one in results),
        )
        sizes = len(results), len(records), sum(map(is_weak, records))
        print_row(f"`{corpus}`", *map(str, sizes), mean(own), *map(str, counts))


TABLES: dict[str, Callable[[Run], None]] = {
    table.__name__: table for table in (summary, backbone, headline, documents, stories, promise)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds each corpus's folder")
    parser.add_argument("work", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--model", default="writer")
    parser.add_argument("--split", default="test")
    parser.add_argument("--documents", type=int, help="the first so many (default: as in the docs)")
    args = parser.parse_args()
    reuse_freed_memory()
    args.work.mkdir(parents=True, exist_ok=True)
    writer = load(args.model)
    assert isinstance(writer, Writer)
    writer = replace(
        writer, backend=CachedBackend(writer.backend, DiskCache(args.work / "drafts.jsonl"))
    )
    for name in args.tables:
        print(f"\n### {name.title()}\n")
        TABLES[name](Run(writer, args.data, args.work, args.split, args.documents))


if __name__ == "__main__":
    main()
