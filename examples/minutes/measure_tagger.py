"""Measure the tagger: its topic boundaries, and its decisions and actions. It writes no summary.

Usage: measure_tagger.py DATA MODEL SPLIT [--show]
"""

import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from conversations import HERE, Mark, meetings, records, split_file, written

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.inference.conversation.utterances import Utterance, utterances_of
from ctrlsum_plugin.inference.minutes.features import features_of
from ctrlsum_plugin.inference.minutes.items import Finding, findings_of
from ctrlsum_plugin.inference.minutes.tagger import Tagger
from ctrlsum_plugin.readers.corpus import read_corpus
from ctrlsum_plugin.storage.model_folder import ModelFolder

Labels = dict[str, Any]


def window_diff(true: list[int], found: list[int], turns: int) -> float:
    """Pevzner and Hearst (2002), with a window of half the mean true segment."""
    width = max(1, round(turns / (len(true) + 1) / 2))
    one, other = (np.isin(np.arange(turns), cuts).cumsum() for cuts in (true, found))
    return float(np.mean(one[width:] - one[:-width] != other[width:] - other[:-width]))


def boundary_scores(document: Document, true: list[int], offsets: list[int]) -> dict[str, float]:
    count, starts = len(document.speakers), [turn.start for turn in document.speakers]
    ours = sorted({bisect_right(starts, offset) - 1 for offset in offsets})

    def even(cuts: int) -> list[int]:
        return [round(count * at / (cuts + 1)) for at in range(1, cuts + 1)]

    systems = {"ours": ours, "even cuts, as many as ours": even(len(ours))}
    systems |= {"even cuts, as many as are true": even(len(true)), "no cuts": []}
    scores = {name: window_diff(true, cuts, count) for name, cuts in systems.items()}
    return scores | {"topics found": len(ours) + 1, "topics marked": len(true) + 1}


def item_counts(
    utterances: list[Utterance], findings: list[Finding], labels: Labels, show: bool = False
) -> Counter:
    """A line is real if it quotes a sentence of a labelled item. An action must also name someone,
    and no one who is not to do it. Two lines for one item find it once."""
    counts, found = Counter[tuple[str, str]](), set[int]()
    for finding in findings:
        kind = "action" if finding.is_action else "decision"
        spans = [utterances[row].span for row in finding.rows]
        people = {labels.get("names", {}).get(name, name) for name in finding.people}
        matches = {
            number: item
            for number, item in enumerate(labels["items"])
            if item["kind"] == kind and any(a <= at < b for at in item["offsets"] for a, b in spans)
        }
        counts[kind, "printed"] += 1
        counts[kind, "real, whoever is named"] += bool(matches)
        if finding.is_action:
            matches = {at: item for at, item in matches.items() if people & set(item["people"])}
            doers = {name for item in matches.values() for name in item["people"]}
            matches = matches if people <= doers else {}
        counts[kind, "real"] += bool(matches)
        found |= matches.keys()
        if show:
            said = " ".join(utterances[row].text for row in finding.rows)
            print("  real " if matches else "  WRONG", kind, finding.people, said)
    for number, item in enumerate(labels["items"]):
        counts[item["kind"], "labelled"] += 1
        counts[item["kind"], "found"] += number in found
        if show and number not in found:
            print("  MISSED", item["kind"], item["people"], item.get("about", ""))
    return counts


def written_labels(document: Document, marks: list[Mark]) -> Labels:
    """A commitment in the turn after its assignment accepts it, and is the same action."""
    items, starts = list[Labels](), [turn.start for turn in document.speakers]
    for offset, tag, people in marks:
        turn = bisect_right(starts, offset)
        asked = (one for one in items if one["turn"] == turn - 1 and one["tag"] == "assignment")
        request = next((one for one in asked if people[0] in one["people"]), None)
        if tag == "commitment" and request and len(request["offsets"]) == 1:
            request["offsets"].append(offset)
        elif tag != "retraction":
            kind = "decision" if tag == "decision" else "action"
            items.append({"kind": kind, "people": people, "offsets": [offset]})
            items[-1] |= {"turn": turn, "tag": tag}
    return {"items": items}


def main(data: str, model: str, split: str, show: str = "") -> None:
    tagger, labels = Tagger(ModelFolder(Path(model))), records(HERE / "labels" / f"{split}.jsonl")
    scores, counts = [], defaultdict[str, Counter](Counter)

    def count(group: str, document: Document, own: Labels) -> None:
        if show:
            print(document.id)
        utterances = utterances_of(document)
        probabilities = tagger.probabilities(utterances, features_of(utterances))
        findings = findings_of(utterances, probabilities, tagger.config)
        counts[group] += item_counts(utterances, findings, own, bool(show))

    for document, true in meetings(Path(data), split):
        utterances = utterances_of(document)
        _, *rows = tagger.boundaries(features_of(utterances))
        scores.append(boundary_scores(document, true, [utterances[row].span[0] for row in rows]))
        if document.id in labels:
            count("QMSum", document, labels[document.id])
    threads = records(HERE / "labels/threads.jsonl")
    for document in read_corpus(split_file(Path(data, "email-threads"), split)):
        if document.id in threads:
            count("ConvoSumm", document, threads[document.id])
    for document, marks in written(split):
        count("model-written", document, written_labels(document, marks))
    print(f"WindowDiff on {len(scores)} meetings:")
    for name in scores[0]:
        print(f"  {name}: {np.mean([own[name] for own in scores]):.3f}")
    for group, own in counts.items():
        for kind in ("decision", "action"):
            names = ("printed", "real, whoever is named", "real", "labelled", "found")
            print(f"{group} {kind}s:", "; ".join(f"{own[kind, name]} {name}" for name in names))


if __name__ == "__main__":
    main(*sys.argv[1:])
