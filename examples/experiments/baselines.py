"""Print the picks that need no model, or the chance rates, for a prepared folder's split."""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from scipy.stats import hypergeom

from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.core.errors import exit_cleanly
from ctrlsum_plugin.extraction.codes import ASPECTS, members_needed
from ctrlsum_plugin.extraction.store import ExtractiveFolder, ExtractiveSplit
from ctrlsum_plugin.readers.corpus import read_corpus


def print_picks(split: ExtractiveSplit, kind: str, sentences: int) -> None:
    generator = np.random.default_rng(1)
    for index, document in enumerate(read_corpus(split.file("jsonl"))):
        rows = split[index].rows
        if kind == "lead":
            picks = np.arange(len(rows))[:sentences]
        elif kind == "random":
            picks = generator.permutation(len(rows))[:sentences]
        else:
            picks = np.flatnonzero(rows[kind])
        sys.stdout.write(json_line({"id": document.id, "indices": sorted(picks.tolist())}))


def chance_rates(split: ExtractiveSplit, sentences: int) -> dict[str, float]:
    """The expected adherence and shares of uniformly random picks, exactly."""
    adherence, members, picked = np.zeros(len(ASPECTS)), np.zeros(len(ASPECTS)), 0
    for index in np.flatnonzero(split.sizes).tolist():
        document = split[index]
        held, drawn = document.membership(sentences).sum(axis=0), min(sentences, len(document))
        adherence += hypergeom.sf(members_needed(drawn) - 1, len(document), held, drawn)
        members += drawn * held / len(document)
        picked += drawn
    rates = {"adherence": adherence / len(split), "share": members / picked}
    return {
        f"{measure}_{aspect}": 100 * float(rate)
        for measure, row in rates.items()
        for aspect, rate in zip(ASPECTS, row, strict=True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("lead", "random", "semantic", "rouge", "chance"))
    parser.add_argument("data", type=Path)
    parser.add_argument("sentences", type=int, help="an oracle keeps its own length")
    parser.add_argument("split", nargs="?", default="test")
    args = parser.parse_args()
    split = ExtractiveFolder(args.data).split(args.split)
    if args.kind == "chance":
        print(json.dumps(chance_rates(split, args.sentences)))
    else:
        print_picks(split, args.kind, args.sentences)


if __name__ == "__main__":
    with exit_cleanly("baselines.py"):
        main()
