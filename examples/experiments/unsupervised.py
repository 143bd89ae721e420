"""Print a corpus's lead, or its summaries by sumy's LexRank, over our own sentences."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.core.errors import InputError, exit_cleanly
from ctrlsum_plugin.readers.corpus import read_corpus
from ctrlsum_plugin.text.sentences import split_document
from ctrlsum_plugin.text.words import count_words, words


def by_lexrank(sentences: Sequence[str]) -> list[int]:
    try:
        from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
        from sumy.nlp.stemmers import Stemmer
        from sumy.summarizers.lex_rank import LexRankSummarizer
        from sumy.utils import get_stop_words
    except ImportError as error:
        raise InputError("LexRank needs sumy; run pip install sumy") from error

    lexrank = LexRankSummarizer(Stemmer("english"))
    lexrank.stop_words = get_stop_words("english")
    wrapped = [Sentence(text, SimpleNamespace(to_words=words)) for text in sentences]
    ranking: list[int] = []
    # sumy hands a callable count its sentences, best first.
    lexrank(
        ObjectDocumentModel([Paragraph(wrapped)]),
        lambda ranked: ranking.extend(item.order for item in ranked) or [],  # type: ignore[func-returns-value]
    )
    return ranking


def within(ranking: Sequence[int], sentences: Sequence[str], budget: int) -> list[int]:
    """Go down the ranking, taking each sentence that still fits."""
    picks = []
    for index in ranking:
        if (size := count_words(sentences[index])) <= budget:
            picks.append(index)
            budget -= size
    return picks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("lead", "lexrank"))
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sentences", type=int, default=3)
    parser.add_argument("--words", type=int)
    args = parser.parse_args()
    for document in read_corpus(args.corpus):
        sentences = split_document(document).sentences
        ranking = by_lexrank(sentences) if args.kind == "lexrank" else range(len(sentences))
        picks = within(ranking, sentences, args.words) if args.words else ranking[: args.sentences]
        summary = [sentences[index] for index in sorted(picks)]
        sys.stdout.write(json_line({"id": document.id, "summary": summary}))


if __name__ == "__main__":
    with exit_cleanly("unsupervised.py"):
        main()
