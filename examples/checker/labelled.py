"""Single sentences, each with its label, from the sets that people labelled."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from xopen import xopen

from ctrlsum_plugin.checking.arguments import claims_in

Record = dict[str, Any]

# The most claims of each label that are taken from a set's `train`.
MOST = {
    "defacto": 300,
    "ragtruth": 195,
    "bump": 245,
    "xsum-faith": 90,
    "summedits": 260,
    "diasumfact": 200,
}
MOST_QAGS = {"cnndm": 200, "xsum": 47}
MOST_VALID = 40
# Their licences forbid derived or commercial works, or would bind the weights.
_ONLY_MEASURED = ("samsum", "ectsum")


def records(data: Path, name: str, split: str) -> list[Record]:
    """A corpus's split, compressed or not. QAGS gives votes, and the majority is its label."""
    with xopen(min((data / name).glob(f"{split}.jsonl*")), encoding="utf-8") as file:
        found = [json.loads(line) for line in file]
    for record in found:
        if "label" not in record and "votes" in record:
            record["label"] = int(2 * record["yes_votes"] > record["votes"])
    return found


def sampled(found: list[Record], most: int) -> list[Record]:
    """Take at most `most` claims of each label. A smaller sample is part of a larger one."""
    found = list(found)
    random.Random(0).shuffle(found)
    return [one for label in (0, 1) for one in [r for r in found if r["label"] == label][:most]]


def labelled(data: Path, split: str) -> Iterator[Record]:
    for name, most in MOST.items():
        found = records(data, f"claims/{name}", split)
        if split == "train":
            found = [record for record in found if record["source"] not in _ONLY_MEASURED]
        sentences = {(one["text"], one["claim"]): one for r in found for one in _sentences(r, name)}
        yield from sampled(list(sentences.values()), most if split == "train" else MOST_VALID)
    if split == "train":
        # QAGS has no `train`. Its two parts differ so much that each is balanced apart.
        found = records(data, "qags", "valid")
        for part, most in MOST_QAGS.items():
            for record in sampled([one for one in found if one["source"] == part], most):
                yield from _sentences(record, f"qags-{part}")


def _sentences(record: Record, source: str) -> Iterator[Record]:
    """Yield the sentences whose label follows from the summary's: all those of a true summary, and
    the one edited sentence of a false summary."""
    claims = claims_in(record["claim"])
    if not record["label"] and len(claims) > 1:
        unedited = claims_in(record.get("original", ""))
        claims = [claim for claim in claims if claim not in unedited]
        claims = claims if len(claims) == 1 else []
    for claim in claims:
        yield {"text": record["text"], "claim": claim, "label": record["label"], "source": source}
