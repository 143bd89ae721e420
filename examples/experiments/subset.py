"""Print the first documents of a corpus, with their sentences shuffled if asked."""

import argparse
import random
import sys
from itertools import islice
from pathlib import Path

from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.core.errors import exit_cleanly
from ctrlsum_plugin.readers.corpus import read_corpus
from ctrlsum_plugin.text.sentences import split_sentences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--documents", type=int, help="default: all")
    parser.add_argument("--shuffle-seed", type=int)
    args = parser.parse_args()
    generator = random.Random(args.shuffle_seed)
    for document in islice(read_corpus(args.corpus), args.documents):
        text = document.text
        if args.shuffle_seed is not None:
            text = split_sentences(text)
            generator.shuffle(text)
        sys.stdout.write(json_line({"id": document.id, "text": text, **document.references}))


if __name__ == "__main__":
    with exit_cleanly("subset.py"):
        main()
