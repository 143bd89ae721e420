"""DATA FOLDER: write the checker's train.jsonl and valid.jsonl, from the corpora in DATA."""

import json
import re
import sys
from collections.abc import Iterator
from itertools import islice, repeat
from pathlib import Path
from random import Random

from edits import EDITS, Article, Pair, pair_from
from labelled import Record, labelled, records
from scenes import chat, fact

from ctrlsum_plugin.text.sentences import split_sentences

# How many pairs of each kind are made for `train`. `valid` has a tenth as many.
PAIRS = dict.fromkeys(EDITS, 33) | {"unit": 11, "order of parties": 52, "join": 112, "denial": 110}
PAIRS |= {"chat": 170, "fact": 130, "turn": 22}
_SCENES = {"chat": chat, "fact": fact}
_CORPORA = {"dailymail-2020": 3000, "scitldr": 500, "peps": 130}
_MOST_SENTENCES = 40


def generated(data: Path, split: str) -> Iterator[Record]:
    found = [one for name, most in _CORPORA.items() for one in records(data, name, split)[:most]]
    pairs: list[Pair] = []
    for kind, count in PAIRS.items():
        # Each kind has its own seed, so that changing one count changes no other kind's pairs.
        random = Random(f"{split} {kind}")
        if kind == "turn":
            made = _turns(records(data, "meeting-passages", split), random)
        elif kind in _SCENES:
            made = map(_SCENES[kind], repeat(random))
        else:
            articles = map(_article, random.sample(found, len(found)))
            made = filter(None, (pair_from(article, kind, random) for article in articles))
        pairs += islice(made, count if split == "train" else count // 10)
    for kind, true, false in pairs:
        for (text, claim), label in ((true, 1), (false, 0)):
            yield {"text": text, "claim": claim, "label": label, "source": "made", "kind": kind}


def _article(record: Record) -> Article:
    sentences = split_sentences(record["text"][:6000])[:-1][:_MOST_SENTENCES]
    return Article([" ".join(one.split()) for one in sentences], split_sentences(record["summary"]))


def _turns(meetings: list[Record], random: Random) -> Iterator[Pair]:
    """An opinion from a real meeting, given to its speaker and to another."""
    opinion = re.compile(r"(?m)^([\w ]+): .*?\bI think (?:that )?((?:[a-z']+ ){7,18})\.")
    for meeting in meetings:
        text = meeting["text"]
        if found := opinion.search(text):
            others = sorted(set(re.findall(r"(?m)^([\w ]+): ", text)) - {found[1]})
            said = re.sub(r"\b(?:uh|um) ", "", found[2]).strip()
            for other in random.sample(others, min(len(others), 1)):
                true, false = (f"{name} thought that {said}." for name in (found[1], other))
                yield Pair("turn", (text, true), (text, false))


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    for split in ("train", "valid"):
        with (folder / f"{split}.jsonl").open("w", encoding="utf-8") as file:
            for record in (*labelled(data, split), *generated(data, split)):
                print(json.dumps(record), file=file)
