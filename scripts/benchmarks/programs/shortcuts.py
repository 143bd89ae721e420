"""CORPUS: the bundled writer's greedy search, plain and with each short cut, as rows of JSON.

From the articles' openings it writes headlines, if the corpus has any, or else summaries.
"""

import json
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from operator import ne
from pathlib import Path
from unittest.mock import patch

import numpy as np

import ctrlsum_plugin
from ctrlsum_plugin.core.document import Document, Passage, joined
from ctrlsum_plugin.evaluation.metrics.rouge import rouge
from ctrlsum_plugin.generation.onnx.lookup import SourceLookup
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.inference.writer import Writer
from ctrlsum_plugin.readers.corpus import read_corpus

BATCH = 32


def load_writer() -> Writer:
    writer = ctrlsum_plugin.load("writer", cpu=True)
    assert isinstance(writer, Writer)
    return writer


def openings(writer: Writer, documents: Iterable[Document]) -> list[str]:
    """As long as a brief."""
    return [" ".join(joined(one.text).split()[: writer.defaults.brief_words]) for one in documents]


def greedy(writer: Writer, output: str, shortlist: bool) -> SearchConfig:
    words = writer.defaults.headline_words if output == "headline" else 0
    return replace(writer.searches[output], beam=1, nbest=1, words=words, shortlist=shortlist)


def drafts(wanted: bool) -> AbstractContextManager:
    """A context in which tokens are drafted from the source, or not."""
    return nullcontext() if wanted else patch.object(SourceLookup, "draft", lambda *_: ())


def main() -> None:
    writer = load_writer()
    documents = list(read_corpus(Path(sys.argv[1])))
    output = "headline" if "headline" in documents[0].references else "summary"
    ways = {"plain": (False, False), "drafts": (True, False), "drafts and shortlist": (True, True)}
    written: dict[str, list[Passage]] = {way: [] for way in ways}
    for start in range(0, len(documents), BATCH):
        backend = writer.backend.with_cache()
        texts = openings(writer, documents[start : start + BATCH])
        for way, (is_drafted, shortlist) in ways.items():
            with drafts(is_drafted):
                found = backend.generate(texts, {output: greedy(writer, output, shortlist)})
            written[way] += [best.text for (best,) in found[output]]
    references = [document.references[output] for document in documents]
    for way, outputs in written.items():
        scores = np.mean(list(map(rouge, outputs, references)), axis=0)
        row = {f"{output} of {len(outputs)} articles": way}
        row |= {f"R-{n}": score for n, score in zip("12L", scores, strict=True)}
        print(json.dumps(row | {"unlike plain": sum(map(ne, outputs, written["plain"]))}))


if __name__ == "__main__":
    main()
