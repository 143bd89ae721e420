"""Fit the weights of `--together`, or measure it, on corpora whose records have `documents`.

docs/results.md has the figures.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
from comparison import with_interval
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import ctrlsum_plugin
from ctrlsum_plugin.extraction.query.weights import WEIGHTS, tables
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.prediction import MOST_USES
from ctrlsum_plugin.inference.digest.agreement import term_features
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.words import count_words, words

# Of each corpus, so that the largest does not decide alone.
MOST_GROUPS = 700
# A word gets a weight of its own if this share of one corpus's groups has it, and if it is as
# short as the words of grammar are. A longer one would carry these corpora's subjects to any text.
COMMON, LONGEST = 0.3, 3


def groups_in(path: Path) -> Iterator[dict[str, Any]]:
    for line in path.read_text(encoding="utf-8").rstrip("\n").split("\n"):
        record = json.loads(line)
        yield record | {"references": record.get("references") or [record["summary"]]}


def examples_in(path: Path) -> Iterator[tuple[TermIndex, dict[str, Any], list[str]]]:
    for group in islice(groups_in(path), MOST_GROUPS):
        split = list(map(split_sentences, group["documents"]))
        sources = np.arange(len(split)).repeat(list(map(len, split)))
        places = np.concatenate([np.arange(len(own)) for own in split])
        index = TermIndex([sentence for own in split for sentence in own])
        # These sources are so short that every sentence counts as a top sentence.
        features = term_features(index, sources, places, np.ones(len(places), bool))
        yield index, dict(features), group["references"]


def fit(paths: list[Path]) -> None:
    """Whether a reference uses a term once, twice and so on, as a logistic regression."""
    corpora, common = [list(examples_in(path)) for path in paths], set()
    for corpus in corpora:
        counts = Counter(term for index, _, _ in corpus for term in index.terms)
        common |= {term for term, count in counts.items() if count >= COMMON * len(corpus)}
    short = sorted(term for term in common if len(term) <= LONGEST and term.isalpha())
    columns = {term: number for number, term in enumerate(short)}
    rows, terms, used, uses = [], [], [], np.arange(MOST_USES)
    for index, features, references in (example for corpus in corpora for example in corpus):
        kept = np.bincount(index.term_of)[:, None] > uses
        own = np.array([columns.get(term, len(columns)) for term in index.terms])
        for reference in references:
            rows.append(np.stack(np.broadcast_arrays(*features.values()), axis=-1)[kept])
            terms.append(own[np.nonzero(kept)[0]])
            used.append((index.counts_in(reference)[0][:, None] > uses)[kept])
    named = sparse.eye(len(columns) + 1, len(columns), format="csr")[np.concatenate(terms)]
    model = LogisticRegression(C=0.1, fit_intercept=False, solver="newton-cholesky")
    model.fit(sparse.hstack([np.vstack(rows), named]), np.concatenate(used))
    weights = iter(model.coef_[0].round(2).tolist())
    fitted = {
        "digest terms": {name: next(weights) for name in features},
        "digest words": {term: next(weights) for term in columns},
    }
    WEIGHTS.write_text(json.dumps(tables() | fitted, indent=1) + "\n", encoding="utf-8")


def rouge1(text: str, references: list[str]) -> float:
    """Unstemmed F, as the mean over the references."""
    ours, theirs = Counter(words(text)), [Counter(words(each)) for each in references]
    return fmean(200 * (ours & each).total() / (ours.total() + each.total()) for each in theirs)


def report(paths: list[Path], model: Any) -> None:
    print("| Corpus | Words | The first words | Joined, as one text | `--together` | Its margin |")
    print("|---" * 6 + "|")
    for path in paths:
        groups = list(groups_in(path))
        size = round(median(count_words(each) for g in groups for each in g["references"]))
        scores = []
        for group in groups:
            text = "\n\n".join(group["documents"])
            outputs = (
                " ".join(text.split()[:size]),
                model.summarize(text, words=size).text,
                model.summarize(group["documents"], words=size, together=True).text,
            )
            scores.append([rouge1(output, group["references"]) for output in outputs])
        margins = np.array([(ours - lead, 1) for lead, _, ours in scores])
        means = " | ".join(f"{mean:.1f}" for mean in np.mean(scores, axis=0))
        print(f"| `{path.parent.name}` | {size} | {means} | {with_interval(margins)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("fit", "report"))
    parser.add_argument("corpora", type=Path, nargs="+", help="JSON Lines, not compressed")
    parser.add_argument("--model", help="a selector's folder")
    args = parser.parse_args()
    if args.action == "fit":
        fit(args.corpora)
    else:
        report(args.corpora, ctrlsum_plugin.load(args.model))


if __name__ == "__main__":
    main()
