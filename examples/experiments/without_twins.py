"""Print a corpus less the documents that a held-out corpus also has, however each is tokenized."""

import argparse
import sys
from collections import Counter, defaultdict
from pathlib import Path

from ctrlsum_plugin.core.document import Document, joined, json_line
from ctrlsum_plugin.core.errors import exit_cleanly
from ctrlsum_plugin.readers.corpus import read_corpus
from ctrlsum_plugin.text.words import ngrams, words

RUN_OF_WORDS = 8
SHARED = 0.3


def runs(document: Document) -> set[int]:
    return set(map(hash, ngrams(words(joined(document.text)), RUN_OF_WORDS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("held_out", type=Path)
    args = parser.parse_args()
    held_out = [runs(document) for document in read_corpus(args.held_out)]
    owners = defaultdict(list)
    for number, own in enumerate(held_out):
        for run in own:
            owners[run].append(number)
    twins = 0
    for document in read_corpus(args.corpus):
        own = runs(document)
        shared = Counter(number for run in own for number in owners.get(run, ()))
        if any(n >= SHARED * min(len(own), len(held_out[other])) for other, n in shared.items()):
            twins += 1
        else:
            sys.stdout.write(
                json_line({"id": document.id, "text": document.text, **document.references})
            )
    print(f"left out {twins} twins", file=sys.stderr)


if __name__ == "__main__":
    with exit_cleanly("without_twins"):
        main()
