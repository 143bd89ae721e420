"""Print a corpus with each document's sentences in a seeded random order."""

import argparse
import random
import sys
from pathlib import Path

from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.readers.corpus import read_corpus
from ctrlsum_plugin.text.sentences import split_sentences

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    generator = random.Random(1)
    for document in read_corpus(parser.parse_args().corpus):
        sentences = split_sentences(document.text)
        generator.shuffle(sentences)
        sys.stdout.write(json_line({"id": document.id, "text": sentences, **document.references}))
