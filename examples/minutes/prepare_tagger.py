"""Work out the tagger's features, and the frozen backbone's states, once.

Usage: prepare_tagger.py DATA FOLDER
"""

import json
import random
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from conversations import HERE, meetings, records, written

from ctrlsum_plugin.checking.folder import BACKBONE, open_backbone
from ctrlsum_plugin.inference.conversation.utterances import Utterance, utterances_of
from ctrlsum_plugin.inference.minutes.features import features_of
from ctrlsum_plugin.inference.minutes.head import TAGS
from ctrlsum_plugin.inference.minutes.tagger import pooled_states

# Few of the sentences that were not read have a tag, so they teach the first stage a little.
TAG_WEIGHTS = {"unread": 0.15, "unsure": 0, "none": 1} | dict.fromkeys(TAGS[1:], 10)
BLUR_WORDS, BLURRED_SHARE = 10, 0.6

Arrays = dict[str, Any]


def example(
    utterances: list[Utterance], openings: list[int], tags: dict[int, str], backbone: Any = None
) -> Arrays:
    """`openings` and the keys of `tags` are indices of utterances."""
    features = features_of(utterances)
    # People's boundaries are a sentence or two apart even where they agree.
    starts = features.places[:-1]
    near = np.exp(-abs(starts[:, None] - starts[np.array(openings, int)]) / BLUR_WORDS)
    targets = BLURRED_SHARE * (near / near.sum(0)).sum(1)
    targets[openings] += 1 - BLURRED_SHARE
    arrays = features._asdict() | {"openings": targets.clip(0, 1).astype(np.float32)}
    if rows := [row for row, tag in sorted(tags.items()) if tag in TAGS]:
        every = [tags.get(row, "unread") for row in range(len(utterances))]
        arrays |= {
            "tags": np.array([TAGS.index(tag) if tag in TAGS else 0 for tag in every]),
            "weights": np.array([TAG_WEIGHTS[tag] for tag in every], np.float32),
            "rows": np.array(rows),
            "states": pooled_states(backbone, utterances, rows),
        }
    return arrays


def abridged(utterances: list[Utterance], openings: list[int], rng: random.Random) -> Arrays:
    """Make a short meeting from each topic's first and last sentences."""
    kept, rows = list[Utterance](), []
    for start, end in pairwise([0, *openings, len(utterances)]):
        rows.append(len(kept))
        cut = min(start + rng.randint(6, 40), end)
        kept += utterances[start:cut] + utterances[max(cut, end - 4) : end]
    return example(kept, rows[1:], {})


def agenda(conversations: list[list[Utterance]]) -> Arrays:
    """Join several conversations as the agenda items of one meeting among the same people."""
    joined, rows = list[Utterance](), []
    for utterances in conversations:
        rows.append(len(joined))
        names = list(dict.fromkeys(one.speaker for one in utterances))
        joined += [one._replace(speaker=str(names.index(one.speaker))) for one in utterances]
    return example(joined, rows[1:], {})


def train_examples(data: Path, backbone: Any) -> Iterator[Arrays]:
    labels, rng = records(HERE / "labels/train.jsonl"), random.Random(1)
    for document, turns in meetings(data, "train"):
        utterances = utterances_of(document)
        starts = [one.span[0] for one in utterances]
        marked = (document.speakers[turn].start for turn in turns if turn < len(document.speakers))
        openings = sorted({bisect_left(starts, start) for start in marked} - {0, len(starts)})
        own = labels.get(document.id, {"tags": {}})["tags"]
        tags = {bisect_right(starts, offset) - 1: tag for tag in own for offset in own[tag]}
        yield example(utterances, openings, tags, backbone)
        yield abridged(utterances, openings, rng)
    conversations = []
    for document, marks in written("train"):
        conversations.append(utterances := utterances_of(document))
        starts = [one.span[0] for one in utterances]
        tags = dict.fromkeys(range(len(starts)), "none")
        tags |= {bisect_right(starts, offset) - 1: tag for offset, tag, _ in marks}
        yield example(utterances, [], tags, backbone)
    for _ in range(len(conversations) // 2):
        yield agenda(rng.sample(conversations, rng.randint(2, 5)))


def main(data: Path, folder: Path) -> None:
    backbone = open_backbone(BACKBONE)
    examples = list(train_examples(data, backbone))
    arrays = {f"{at}.{name}": x for at, own in enumerate(examples) for name, x in own.items()}
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "train.npz", **arrays)
    identity = {"backbone": BACKBONE, "fingerprint": backbone.fingerprint}
    (folder / "backbone.json").write_text(json.dumps(identity), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
