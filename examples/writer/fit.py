"""Fit the weights that rank a writer's candidates, and store them in its model folder.

For each text it searches widely on validation articles. A ridge regression then predicts, from the
candidates' features, by how much each one's ROUGE-1 differs from its rivals' mean.
"""

import argparse
import json
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from caching import CachedBackend, DiskCache
from numpy.typing import NDArray
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

from ctrlsum_plugin import Document, load, read
from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.evaluation.metrics.rouge import rouge
from ctrlsum_plugin.inference.writer import Writer
from ctrlsum_plugin.inference.writing import lengths
from ctrlsum_plugin.inference.writing.options import Length
from ctrlsum_plugin.inference.writing.reranking import RankingFeatures, features_of
from ctrlsum_plugin.text.words import count_words

CORPORA = {"headline": ("dailymail-2020", 128), "summary": ("cnndm-cased", 32)}
PENALTY = 30.0
"""On features that are scaled to a deviation of 1."""
SIGNS = np.array(RankingFeatures(1, -1, -1, 1, 1, 1))
"""On few documents, a free weight may come to reward a fault."""

Group = tuple[NDArray, NDArray]
"""One document's features [candidates, features] and ROUGE-1 [candidates]."""


def candidates_of(writer: Writer, name: str, documents: list[Document]) -> list[Group]:
    """Each is asked for at its reference's mean length, so that a missed length is a feature."""
    words = round(np.mean([count_words(joined(one.references[name])) for one in documents]))
    wide = replace(writer.searches[name], nbest=writer.searches[name].beam, shortlist=True)
    search = lengths.headline_search(wide, words) if name == "headline" else wide
    briefs = [writer.brief(one) for one in documents]
    nbest = writer.backend.generate([brief.chunks[0] for brief in briefs], {name: search})[name]
    groups = []
    for document, brief, found in zip(documents, briefs, nbest, strict=True):
        if name == "summary":
            found = lengths.whole_summaries(found, search.max_len_b, Length(words))
        # For a headline, the selector's summary takes the place of the written one.
        source = writer.checker.source(document)
        if len(found) > 1:
            features = features_of(found, Length(words), source, brief.guide())
            scores = [rouge(one.text, document.references[name]).rouge1 for one in found]
            groups.append((np.array(features), np.array(scores)))
    return groups


def fitted(groups: list[Group]) -> NDArray:
    """In points of ROUGE-1 for a unit of each feature."""
    features, scores = (
        np.concatenate([own - own.mean(axis=0) for own in each])
        for each in zip(*groups, strict=True)
    )
    scale = SIGNS * (features.std(axis=0) + 1e-9)
    return (
        Ridge(PENALTY, fit_intercept=False, positive=True).fit(features / scale, scores).coef_
        / scale
    )


def chosen(groups: list[Group], weights: NDArray) -> list[float]:
    return [scores[np.argmax(features @ weights)] for features, scores in groups]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds each corpus's folder")
    parser.add_argument("work", type=Path, help="keeps the candidates; empty it for a new model")
    parser.add_argument("model", type=Path, help="the folder to change")
    parser.add_argument("--outputs", nargs="+", default=list(CORPORA), choices=CORPORA)
    parser.add_argument("--specialists", action="store_true", help="also set that in its defaults")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    writer = load(args.model)
    assert isinstance(writer, Writer)
    writer = replace(
        writer, backend=CachedBackend(writer.backend, DiskCache(args.work / "drafts.jsonl"))
    )
    ranking = dict(writer.defaults.ranking)
    for name in args.outputs:
        corpus, count = CORPORA[name]
        documents = list(islice(read(args.data / corpus / "valid.jsonl"), count))
        groups, held_out = candidates_of(writer, name, documents), []
        for train, test in KFold(5).split(groups):
            held_out += chosen([groups[at] for at in test], fitted([groups[at] for at in train]))
        ranking[name] = dict(
            zip(RankingFeatures._fields, (fitted(groups).round(2) + 0).tolist(), strict=True)
        )
        print(f"{name}, {len(groups)} documents: {ranking[name]}")
        plain = np.mean(chosen(groups, np.array(RankingFeatures())))
        print(f"  R-1 {np.mean(held_out):.2f} by cross-validation; {plain:.2f} with no fitting")
    path = args.model / "ctrlsum.json"
    manifest = json.loads(path.read_bytes())
    manifest["style"] |= {"ranking": ranking} | ({"specialists": True} if args.specialists else {})
    path.write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
