"""Print a corpus whose documents each interleave two articles and have the targets of one.

Nothing in a document tells which, so each output may choose either story. The paper's job
advertisements, which name several jobs, pose the same problem.
"""

import argparse
import random
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.document import Document, json_line
from ctrlsum_plugin.core.errors import exit_cleanly
from ctrlsum_plugin.readers.corpus import read_corpus

PARAGRAPHS = 2
"""How many are taken from the start of each article."""
FIELDS = {"category", "headline", "summary"}


def pairs(articles: Iterable[Document]) -> Iterator[list[Document]]:
    """Pair articles of different categories, so that a category belongs to one story only."""
    waiting: list[Document] = []
    for article in articles:
        if waiting and waiting[-1].references["category"] != article.references["category"]:
            yield [waiting.pop(), article]
        else:
            waiting.append(article)


def paragraphs(article: Document) -> list[str]:
    lines = article.text.splitlines() if isinstance(article.text, str) else article.text
    return [line for line in lines if line.strip()][:PARAGRAPHS]


def interleaved(pair: list[Document], rng: random.Random) -> dict[str, Any]:
    """`stories` keeps the two articles apart, for the judge. No model reads it."""
    rng.shuffle(pair)
    turns = chain.from_iterable(zip_longest(*map(paragraphs, pair)))
    return {
        "id": "+".join(article.id for article in pair),
        "text": "\n\n".join(filter(None, turns)),
        **rng.choice(pair).references,
        "stories": [{"text": " ".join(paragraphs(one)), **one.references} for one in pair],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="articles with a category, headline and summary")
    with exit_cleanly("two_stories.py"):
        articles = read_corpus(parser.parse_args().corpus)
        rng = random.Random(0)
        for pair in pairs(one for one in articles if one.references.keys() >= FIELDS):
            sys.stdout.write(json_line(interleaved(pair, rng)))
