"""Print a corpus on which the bundled selector trains: first news, and then many kinds of text."""

import argparse
import json
import random
import re
from collections.abc import Callable, Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

from contracts import contract, definitions_of, notices
from xopen import xopen

from ctrlsum_plugin.readers.builder import ends_sentence
from ctrlsum_plugin.text.sentences import split_sentences

Record = dict[str, Any]
_RANDOM = random.Random(0)
_STOP = re.compile(r"(?<=[a-z]{4})\. (?=[A-Z])")


def plain(record: Record) -> Record:
    return {name: record[name] for name in ("text", "summary", "sections") if name in record}


def titled(record: Record) -> Record:
    """A file often has a title, and a corpus seldom does. So half of the documents get theirs."""
    return plain(record) | ({"title": record["headline"]} if _RANDOM.random() < 0.5 else {})


def in_paragraphs(record: Record) -> Record:
    """Raw news has a paragraph for each sentence, where the tokenized corpus has none."""
    is_raw = _RANDOM.random() < 0.4
    return plain(record) | ({"text": "\n\n".join(record["text"])} if is_raw else {})


def paper(record: Record) -> Record:
    """The corpus has a paragraph for each section, where a file has several."""
    if _RANDOM.random() < 0.5:
        return record
    parts = [
        _STOP.sub(lambda stop: _RANDOM.choices([stop[0], ".\n\n"], [3, 1])[0], section)
        for section in record["text"].split("\n\n")
    ]
    starts = list(accumulate((part.count("\n\n") + 1 for part in parts), initial=0))
    sections = [[starts[number], heading] for number, heading in record["sections"]]
    return record | {"text": "\n\n".join(parts), "sections": sections}


def with_abstract(record: Record) -> Record:
    """The abstract is put back, with or without a heading, after a few lines of front matter.

    The title joins the reference, to favour those of its sentences that say what the work is.
    """
    lines = [record["headline"], *(heading for _, heading, *_ in record["sections"])]
    front = lines[: _RANDOM.choice([0, 0, 1, 2, 4])]
    abstract = " ".join(record["summary"].split())
    heading = _RANDOM.choice(["Abstract", "Abstract", "Summary", "Overview", "Preamble", "", ""])
    sections = [[len(front), heading]] if heading else []
    sections += [[number + len(front) + 1, *rest] for number, *rest in record["sections"]]
    text = "\n\n".join([*front, abstract, record["text"]])
    summary = f"{' '.join(split_sentences(abstract)[:4])} {record['headline']}."
    return titled(record | {"text": text, "sections": sections, "summary": summary})


def as_manual(record: Record) -> Record:
    """The abstract opens the first section, after a page of notices and contents."""
    headings = [heading for _, heading, *_ in record["sections"]]
    front = [*notices(_RANDOM, _RANDOM.randint(1, 8)), *headings[: _RANDOM.choice([0, 30])]]
    abstract = split_sentences(" ".join(record["summary"].split()))[:4]
    sections = [[len(front), _RANDOM.choice(["Introduction", "1. Introduction", "Preface"])]]
    sections += [[number + len(front) + 1, *rest] for number, *rest in record["sections"][1:]]
    text = "\n\n".join([*front, " ".join(abstract), record["text"]])
    return titled(record | {"text": text, "sections": sections, "summary": abstract})


def with_definitions(record: Record) -> Record:
    """Definitions come first and are full of the title's words, and yet are no summary."""
    terms = [word.title() for word in record["headline"].split() if len(word) > 3]
    front = definitions_of(_RANDOM, terms or ["Work"])
    sections = [[number + len(front), *rest] for number, *rest in record["sections"]]
    sections.insert(0, [0, _RANDOM.choice(["1. Definitions", "Definitions", "1."])])
    return titled(record | {"text": "\n\n".join([*front, record["text"]]), "sections": sections})


def long_contract(record: Record) -> Record:
    padding = [text for text in record["text"].split("\n\n") if text.strip()]
    return titled(contract(_RANDOM, 2 * padding))


def encyclopedic(record: Record) -> Record:
    """The children's article is long. Its opening says what the subject is."""
    summary = " ".join(split_sentences(record["summary"])[: _RANDOM.choice([6, 12, 99])])
    return titled(record | {"headline": record["id"].replace("_", " "), "summary": summary})


def captioned(record: Record) -> Record:
    """A paragraph of raw news that ends with no stop is a caption, a byline or the like. These
    are weak labels. The summary is left out, so the article teaches nothing else."""
    paragraphs = record["text"].split("\n\n")
    captions = [number for number, text in enumerate(paragraphs) if not ends_sentence(text)]
    return {"text": record["text"], "captions": captions} if captions else {}


def any_reference(record: Record) -> Record:
    return plain(record) | {"summary": _RANDOM.choice(record["references"])}


def plot(record: Record) -> Record:
    """Only the first question on a story asks for a summary of the whole."""
    return any_reference(record) if record["id"].endswith("-1") else {}


# Each corpus, the first and last of its records to take, how many times, and in what form.
Mix = list[tuple[str, int, int, int, Callable[[Record], Record]]]
NEWS: Mix = [
    ("cnndm", 1400, 39227, 1, plain),
    ("meetings", 0, 162, 1, plain),
    ("peps", 0, 129, 1, plain),
    ("dailymail-2020", 0, 2000, 1, captioned),
]
KINDS: Mix = [
    ("cnndm", 1400, 10400, 1, in_paragraphs),
    ("dailymail-2020", 0, 500, 1, captioned),
    ("orangesum-fr", 0, 4000, 1, titled),
    ("neus", 0, 1500, 1, plain),
    ("scitldr", 0, 800, 1, titled),
    ("acl-papers", 0, 496, 1, lambda record: titled(paper(record))),
    ("acl-papers", 0, 120, 1, lambda record: with_abstract(paper(record))),
    ("peps", 0, 129, 1, titled),
    ("peps", 0, 129, 1, with_abstract),
    ("klexikon-de", 0, 220, 1, encyclopedic),
    ("meetings", 0, 90, 1, plain),
    ("squality", 0, 125, 1, plot),
    ("email-threads", 0, 157, 2, titled),
    ("reviews", 0, 58, 3, any_reference),
    ("peps", 0, 70, 1, as_manual),
    ("orangesum-fr", 4000, 5500, 1, plain),
    ("klexikon-de", 220, 280, 1, encyclopedic),
    ("meetings", 90, 130, 1, plain),
    ("email-threads", 0, 157, 2, titled),
]
CONTRACTS = 240
# Half of the mix comes again, with these. News that it has not seen lately restores it on news.
FINISH: Mix = [
    ("cnndm", 10400, 19400, 1, plain),
    ("peps", 0, 60, 1, with_definitions),
    ("peps", 0, 129, 2, long_contract),
]


def mixed(data: Path, mix: Mix) -> Iterator[Record]:
    for name, first, last, times, form in mix:
        with xopen(min((data / name).glob("train.jsonl*")), encoding="utf-8") as lines:
            records = list(map(json.loads, islice(lines, first, last)))
        yield from filter(None, map(form, records * times))
    if mix is KINDS:
        yield from (titled(contract(_RANDOM)) for _ in range(CONTRACTS))


def corpus(stage: str, data: Path) -> Iterator[Record]:
    if stage == "finish":
        _, first, last, *_ = KINDS[0]
        yield from islice(mixed(data, KINDS), last - first, None, 2)
        _RANDOM.seed(1)
    yield from mixed(data, {"news": NEWS, "mix": KINDS, "finish": FINISH}[stage])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=("news", "mix", "finish"))
    parser.add_argument("data", type=Path, help="holds NAME/train.jsonl for each corpus")
    args = parser.parse_args()
    for number, record in enumerate(corpus(args.stage, args.data)):
        print(json.dumps({"id": f"{args.stage}-{number}", **record}))
