"""Print baselines: the opening words as headline, the first paragraph as summary, a category."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ctrlsum_plugin.core.document import Document, joined, json_line
from ctrlsum_plugin.core.errors import InputError, exit_cleanly
from ctrlsum_plugin.evaluation.metrics.consistency import Classifier
from ctrlsum_plugin.readers.corpus import read_corpus

HEADLINE_WORDS = 16


def categories(kind: str, train: Path, documents: Sequence[Document]) -> Sequence[object]:
    if kind == "svm":
        return Classifier(train, "category", 1).predict("text", [item.text for item in documents])
    counts = Counter(item.references.get("category") for item in read_corpus(train))
    del counts[None]
    if not counts:
        raise InputError(f"{train}: has no categories; give a corpus that has")
    return [counts.most_common(1)[0][0]] * len(documents)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("commonest", "svm"), help="how the category is chosen")
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    args = parser.parse_args()
    documents = list(read_corpus(args.test))
    for item, category in zip(documents, categories(args.kind, args.train, documents), strict=True):
        paragraphs = item.text.splitlines() if isinstance(item.text, str) else item.text
        outputs = {
            "category": category,
            "headline": " ".join(joined(item.text).split()[:HEADLINE_WORDS]),
            "summary": next(filter(str.strip, paragraphs), ""),
        }
        wanted = {field: outputs[field] for field in item.references if field in outputs}
        sys.stdout.write(json_line({"id": item.id, **wanted}))


if __name__ == "__main__":
    with exit_cleanly("openings.py"):
        main()
