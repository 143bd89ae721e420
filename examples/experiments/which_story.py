"""Print how often a system's outputs for a document of `two_stories.py` are of different stories.

The judge knows what the models and the search do not: which article each paragraph came from. It
gives a text to the article that has more of its rare words, and never compares two outputs.
"""

import argparse
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.evaluation.metrics.rouge import rouge
from ctrlsum_plugin.text.stemming import stemmed_words

Record = Mapping[str, Any]
TEXTS = ("headline", "summary")


class Judge:
    def __init__(self, documents: Sequence[Record]) -> None:
        stories = [story for document in documents for story in document["stories"]]
        counts = Counter(word for story in stories for word in _words_of(story))
        self._idf = {word: math.log(len(stories) / count) for word, count in counts.items()}

    def story_of(self, field: str, output: Any, stories: Sequence[Record]) -> int | None:
        """0 or 1, or None if the output is of neither."""
        if field == "category":
            first, second = (float(story[field] == output) for story in stories)
        else:
            written = set(stemmed_words(joined(output)))
            first, second = (
                math.fsum(self._idf[word] for word in written & _words_of(story))
                for story in stories
            )
        return None if first == second else int(second > first)

    def measures(self, outputs: Record, stories: Sequence[Record]) -> dict[str, float]:
        """Either story is as likely to be the target, so R-1 is the mean against the two."""
        told = {name: self.story_of(name, outputs[name], stories) for name in ("category", *TEXTS)}
        rouges = {
            name: [rouge(outputs[name], story[name]).rouge1 for story in stories] for name in TEXTS
        }
        return {
            "Different stories": 100.0 * ({0, 1} <= set(told.values())),
            "Headline and summary differ": 100.0 * ({0, 1} == {told[name] for name in TEXTS}),
            "Not all of one story": 100.0 * (set(told.values()) not in ({0}, {1})),
            **{f"{name.title()} R-1": fmean(rouges[name]) for name in TEXTS},
        }

    def means(self, documents: Sequence[Record], system: Iterable[Record]) -> dict[str, float]:
        pairs = zip(system, documents, strict=True)
        rows = [self.measures(outputs, document["stories"]) for outputs, document in pairs]
        return {name: fmean(row[name] for row in rows) for name in rows[0]}


def _words_of(story: Record) -> set[str]:
    return set(stemmed_words(story["text"]))


def _records(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("systems", type=Path, nargs="+", help="each is SEED/SYSTEM.jsonl")
    args = parser.parse_args()
    documents = _records(args.corpus)
    judge, seeds = Judge(documents), defaultdict(list)
    for path in args.systems:
        seeds[path.stem].append(judge.means(documents, _records(path)))
    columns = list(next(iter(seeds.values()))[0])
    print("| System |", " | ".join(columns), "|\n|---|" + "---|" * len(columns))
    for method, runs in seeds.items():
        figures = ([run[column] for run in runs] for column in columns)
        cells = (f"{fmean(own):.1f} ({', '.join(f'{x:.1f}' for x in own)})" for own in figures)
        print(f"| {method} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
