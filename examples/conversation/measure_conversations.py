"""Measure what `--model writer` prints for conversations, for docs/results.md.

The summaries are kept in WORK, so that a run goes on from where it stopped. Empty that folder
when the writer changes.
"""

import argparse
import json
import random
import re
from itertools import islice
from pathlib import Path

import numpy as np

from ctrlsum_plugin import Document, load, read
from ctrlsum_plugin.core.document import joined, json_line
from ctrlsum_plugin.core.support import is_weak
from ctrlsum_plugin.evaluation.metrics.rouge import rouge
from ctrlsum_plugin.inference.conversation.attribution import Attribution
from ctrlsum_plugin.inference.conversation.utterances import name_of
from ctrlsum_plugin.text.sentences import split_sentences

CORPORA = ("meeting-passages", "samsum", "email-threads")
# Of the scenario that most of the training meetings act out.
SCENARIO = re.compile(r"(?i)remote|project manager|industrial designer|user interface|marketing")


def summaries(documents: list[Document], model: str, path: Path) -> list[dict]:
    kept = list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []
    if rest := documents[len(kept) :]:
        for _, summary in load(model).stream(rest):
            kept.append({key: vars(summary)[key] for key in ("headline", "sentences", "support")})
            with path.open("a", encoding="utf-8") as file:
                file.write(json_line(kept[-1]))
    return kept[: len(documents)]


def interval(values: np.ndarray) -> str:
    draws = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    low, high = np.percentile(draws, [2.5, 97.5])
    return f"{values.mean():.1f} ({low:.1f} to {high:.1f})"


def quality(documents: list[Document], results: list[dict]) -> dict[str, str]:
    """The lead has as many words as the median reference."""
    texts = [joined(one.text) for one in documents]
    wanted = [joined(one.references["summary"]) for one in documents]
    written = [" ".join(one["sentences"]) for one in results]
    words = round(np.median([len(one.split()) for one in wanted]))
    leads = [" ".join(text.split()[:words]) for text in texts]
    ours, lead = (np.array(list(map(rouge, outputs, wanted))) for outputs in (written, leads))
    records = [record for one in results for record in one["support"]["summary"]]
    leaks = [
        any(term.lower() not in text.lower() for term in SCENARIO.findall(f"{one['headline']} {w}"))
        for one, w, text in zip(results, written, texts, strict=True)
    ]
    return {
        "R-1": interval(ours[:, 0]),
        "R-2": f"{ours[:, 1].mean():.1f}",
        "R-1 over the lead": interval(ours[:, 0] - lead[:, 0]),
        "Words": f"{np.mean([len(one.split()) for one in written]):.0f} / {words}",
        "Weak": f"{np.mean(list(map(is_weak, records))):.0%}",
        "Quoted instead": f"{np.mean([one.get('stand_in', False) for one in records]):.0%}",
        "Scenario's words": str(sum(leaks)),
    }


def attribution(documents: list[Document]) -> dict[str, str]:
    """On the references' sentences that open with a speaker, and again with another's name."""
    draw, true, swapped = random.Random(0), [], []
    for document in documents:
        names, judge = sorted({name_of(x.value) for x in document.speakers}), Attribution(document)
        for sentence in split_sentences(document.references["summary"]):
            for name in names * (len(names) > 1):
                first, other = name.split()[0], draw.choice([x for x in names if x != name])
                if found := re.match(
                    rf"(?:{re.escape(name)}|{re.escape(first)}) (?=[a-z])", sentence
                ):
                    true.append(bool(judge.fault(sentence)))
                    swapped.append(bool(judge.fault(f"{other} {sentence[found.end() :]}")))
                    break
    flagged = {"True, flagged": true, "Swapped, flagged": swapped}
    return {name: f"{sum(own)} of {len(own)}" for name, own in flagged.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds each corpus's folder")
    parser.add_argument("work", type=Path)
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    parser.add_argument("--model", default="writer")
    parser.add_argument("--split", default="test")
    parser.add_argument("--documents", type=int, help="the first so many (default: all)")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for corpus in args.corpora:
        documents = list(islice(read(args.data / corpus / f"{args.split}.jsonl"), args.documents))
        results = summaries(documents, args.model, args.work / f"{corpus}-{args.split}.jsonl")
        print(f"\n{corpus}, {args.split}, {len(documents)} documents")
        for name, value in (quality(documents, results) | attribution(documents)).items():
            print(f"{name:>20}  {value}", flush=True)


if __name__ == "__main__":
    main()
