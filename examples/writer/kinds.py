"""Print documents labelled with their kind, which decides how the writer treats each."""

import argparse
import random
import sys
from itertools import islice
from pathlib import Path

from ctrlsum_plugin import read
from ctrlsum_plugin.core.document import joined, json_line

# Each corpus's kind, and how many of its documents are read.
CORPORA = {
    "dailymail-2020": ("news", 1500),
    "neus": ("news", 800),
    "acl-papers": ("paper", 300),
    "scitldr": ("paper", 400),
    "peps": ("proposal", 129),
    "email-threads": ("other", 157),
    "meeting-passages": ("other", 250),
    "reviews": ("other", 58),
    "squality": ("other", 250),
}
FEWEST_PIECES = 400
"""A small corpus gives several stretches of each document, so that no kind is rare."""
PIECE_WORDS = 40, 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds each corpus's folder")
    data, rng = parser.parse_args().data, random.Random(1)
    for corpus, (kind, count) in CORPORA.items():
        for document in islice(read(data / corpus / "train.jsonl"), count):
            words = joined(document.text).split()
            for piece in range(max(FEWEST_PIECES // count, 1)):
                size = rng.randint(*PIECE_WORDS)
                is_opening = not piece and corpus != "squality"
                start = 0 if is_opening else rng.randint(0, max(len(words) - size, 0))
                record = {"text": " ".join(words[start : start + size]), "category": kind}
                sys.stdout.buffer.write(json_line(record).encode())


if __name__ == "__main__":
    main()
