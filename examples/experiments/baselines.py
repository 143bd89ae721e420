"""Print the picks that need no model, for the test split of a prepared folder."""

import argparse
import sys
from pathlib import Path

import numpy as np

from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.extraction.store import ExtractiveFolder
from ctrlsum_plugin.readers.corpus import read_corpus

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("lead", "random", "semantic", "rouge"))
    parser.add_argument("data", type=Path)
    parser.add_argument("sentences", type=int, help="an oracle keeps its own length")
    args = parser.parse_args()
    split = ExtractiveFolder(args.data).split("test")
    generator = np.random.default_rng(1)
    for index, document in enumerate(read_corpus(split.file("jsonl"))):
        rows = split[index].rows
        if args.kind == "lead":
            picks = np.arange(len(rows))[: args.sentences]
        elif args.kind == "random":
            picks = generator.permutation(len(rows))[: args.sentences]
        else:
            picks = np.flatnonzero(rows[args.kind])
        sys.stdout.write(json_line({"id": document.id, "indices": sorted(picks.tolist())}))
