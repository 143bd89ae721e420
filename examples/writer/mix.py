"""Print a corpus as the writer learns from it, with the writer's categories."""

import argparse
import json
import random
import re
import sys
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.text.sentences import split_sentences

# The Daily Mail's and the BBC's, where the writer's differ. Papers have none.
CATEGORIES = {
    "tv": "entertainment",
    "female": "lifestyle",
    "sports": "sport",
    "politics": "news",
    "tech": "science",
    None: "science",
}
WORD = re.compile(r"\w+(?:['’]\w+)*")
CONTRACTIONS = "he's she's there's that's they're I'm can't don't doesn't didn't won't isn't wasn't"
SHORT_HEADLINE = 11

Record = dict[str, Any]


def excerpt(text: str, words: float) -> str:
    """The first sentences that reach so many words."""
    kept = []
    for sentence in (s for line in text.splitlines() for s in split_sentences(line)):
        kept += sentence.split()
        if len(kept) >= words:
            break
    return " ".join(kept)


def mended(headline: str, text: str) -> str:
    """The Daily Mail's headlines have lost their apostrophes, and shout a word now and then."""
    own = set(WORD.findall(text))
    spelt = {re.sub("['’]", "", word): word.replace("’", "'") for word in sorted(own)}
    spelt |= {word.replace("'", ""): word for word in CONTRACTIONS.split()}
    names = {re.sub("['’]s$", "", word) for word in own if word[0].isupper()}

    def mend(match: re.Match[str]) -> str:
        word = match[0]
        if word in own or "'" in word:
            return word
        if word.isupper() and len(word) > 2 and word.lower() in own:
            return word.lower() if match.start() else word.title()
        is_possessive = word.endswith("s") and word[:-1] in names
        return spelt.get(word, f"{word[:-1]}'s" if is_possessive else word)

    return " ".join(WORD.sub(mend, headline).split())


def is_grounded(headline: str, text: str) -> bool:
    """A headline that says what its text does not would teach the writer to make things up."""
    starts = {word[:4] for word in re.findall(r"\w+", text.lower())}
    found = {word: word[:4] in starts for word in re.findall(r"\w+", headline.lower())}
    has_numbers = all(is_found for word, is_found in found.items() if word.isdigit())
    return has_numbers and sum(found.values()) >= 0.6 * len(found)


def runs_on(headline: str, text: str) -> bool:
    """Whether it opens with a quotation or a column's name, whose punctuation is lost."""
    first = headline.split()[:2]
    return " ".join(first).isupper() or any(mark + " ".join(first) in text for mark in "'‘")


def excerpts(records: list[Record], shortest: int) -> list[Record]:
    """Those that can teach a headline, cut to lengths up to a brief's."""
    rng, kept = random.Random(1), []
    for record in records:
        text = excerpt(record["text"][:2500], rng.triangular(shortest, 220, shortest))
        if is_grounded(record["headline"], text) and not runs_on(
            record["headline"], record["text"]
        ):
            kept.append(record | {"text": text})
    return kept


def short_first(records: list[Record], count: int) -> list[Record]:
    """Short headlines make up a third of the first `count`, if there are enough: the writer's
    default is shorter than most of the Daily Mail's."""
    short = [r["id"] for r in records if len(r["headline"].split()) <= SHORT_HEADLINE]
    first = set(short[: count // 3])
    return sorted(records, key=lambda record: record["id"] not in first)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--excerpts", type=int, metavar="N", help="only N documents, cut short")
    parser.add_argument("--after", type=int, default=0, metavar="N", help="none of the first N")
    parser.add_argument("--short", type=int, default=0, metavar="N", help="see `short_first`")
    parser.add_argument("--shortest", type=int, default=50, help="an excerpt's fewest words")
    parser.add_argument("--mend", action="store_true", help="restore the headlines' spelling")
    args = parser.parse_args()
    with args.corpus.open(encoding="utf-8") as lines:
        records = list(map(json.loads, lines))
    if args.excerpts:
        records = short_first(excerpts(records, args.shortest), args.short)
        records = records[args.after : args.after + args.excerpts]
    for record in records:
        category = record.get("category")
        record["category"] = CATEGORIES.get(category, category)
        if args.mend:
            record["headline"] = mended(record["headline"], record["text"])
        sys.stdout.buffer.write(json_line(record).encode())


if __name__ == "__main__":
    main()
