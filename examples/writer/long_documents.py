"""Print papers or proposals as the writer learns from them: a brief and the abstract to write
from it or, with --titles, an abstract and the title to write from that."""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from mix import Record, is_grounded

from ctrlsum_plugin import Document, load, read
from ctrlsum_plugin.core.document import joined, json_line
from ctrlsum_plugin.text.sentences import split_sentences

BRIEF_WORDS, SUMMARY_WORDS, FEWEST_WORDS = 320, 110, 20


def abstract_of(document: Document) -> str:
    # Or every licence and report would be called a PEP.
    text = " ".join(joined(document.references["summary"]).split())
    return re.sub(r"\b([Tt]his) PEP\b", r"\1 document", text)


def supported_part(abstract: str, brief: str) -> str:
    """The sentences that the brief has the words for. Others would teach the writer to invent."""
    kept: list[str] = []
    for sentence in split_sentences(abstract):
        fits = len(" ".join([*kept, sentence]).split()) <= SUMMARY_WORDS
        is_whole = re.search(r"\w.*\.$", sentence)
        if fits and is_whole and is_grounded(sentence, f"this document proposes {brief}"):
            kept.append(sentence)
    return " ".join(kept)


def summaries(documents: list[Document]) -> Iterator[Record]:
    for document, picks in zip(
        documents, load().summarize(documents, words=BRIEF_WORDS), strict=True
    ):
        summary = supported_part(abstract_of(document), picks.text)
        if len(summary.split()) >= FEWEST_WORDS:
            yield {"id": document.id, "text": " ".join(picks.text.split()), "summary": summary}


def titles(documents: Iterable[Document]) -> Iterator[Record]:
    for document in documents:
        text = " ".join(abstract_of(document).split()[:SUMMARY_WORDS])
        title = joined(document.references.get("headline", ""))
        if title and is_grounded(title, text):
            yield {"id": document.id, "text": text, "headline": title}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--documents", type=int, metavar="N", help="only the first N")
    parser.add_argument("--titles", action="store_true")
    args = parser.parse_args()
    documents = list(islice(read(args.corpus), args.documents))
    for record in (titles if args.titles else summaries)(documents):
        sys.stdout.buffer.write(json_line(record).encode())


if __name__ == "__main__":
    main()
