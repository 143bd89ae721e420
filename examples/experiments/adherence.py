"""Print how often a fairseq-generate log meets a whole code, and how often it could have."""

import argparse
import json
from collections import Counter
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np

from ctrlsum_plugin.core.errors import exit_cleanly
from ctrlsum_plugin.evaluation.inputs.systems import load_systems
from ctrlsum_plugin.evaluation.metrics.selection import Selection
from ctrlsum_plugin.extraction.codes import Code, code_of, parse_control
from ctrlsum_plugin.extraction.store import ExtractiveFolder

SENTENCES = 3


def meets(members: np.ndarray, code: Code) -> bool:
    found = code_of(members)
    return found == code if code == Code() else found.number & code.number == code.number


def is_possible(members: np.ndarray, code: Code) -> bool:
    """By trying every mix of the document's kinds of sentence, with none of the search's code."""
    kinds = Counter(map(tuple, members.tolist()))
    mixes = combinations_with_replacement(kinds, min(SENTENCES, len(members)))
    return any(Counter(mix) <= kinds and meets(np.array(mix), code) for mix in mixes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("log")
    parser.add_argument("code", type=parse_control)
    args = parser.parse_args()
    references, (system,) = load_systems([args.log], None, args.data, "test")
    split = ExtractiveFolder(args.data).split("test")
    counts = {"documents": len(split), "possible": 0, "met": 0}
    for index, picks in enumerate(Selection(references, SENTENCES).picks(system) or ()):
        members = split[index].membership(SENTENCES)
        if len(members) and is_possible(members, args.code):
            counts["possible"] += 1
            counts["met"] += meets(members[list(picks)], args.code)
    print(json.dumps(counts))


if __name__ == "__main__":
    with exit_cleanly("adherence.py"):
        main()
