"""The prepared folder of claims, which caches their features and the frozen layers' states."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from ctrlsum_plugin.backends.int8.entailment.runtime import EntailmentModel, Pair
from ctrlsum_plugin.checking.features import ClaimFeatures
from ctrlsum_plugin.checking.folder import open_backbone
from ctrlsum_plugin.checking.index import SourceIndex
from ctrlsum_plugin.checking.scope import MAX_TOKENS, TOO_LONG, why_unjudged
from ctrlsum_plugin.core.document import Document, joined, normalize_label
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.corpus import CorpusFile, document_from, read_records
from ctrlsum_plugin.readers.records import format_names
from ctrlsum_plugin.storage.arrays import map_rows
from ctrlsum_plugin.storage.folders import (
    SPLIT_PREFIX,
    FolderKind,
    manifest_errors,
    read_manifest,
    split_counts,
    write_manifest,
)
from ctrlsum_plugin.text.language import language_of

CLAIMS = FolderKind("claims", "ctrlsum prepare claims", SPLIT_PREFIX + "(claims|states)")
TRAINED_ON = ("backbone", "fingerprint", "tuned_layers", "features")
_ROW = np.dtype(
    [
        *((name, "<i4") for name in ("length", "claim_start", "label")),
        ("weight", "<f4"),
        ("features", "<f4", len(ClaimFeatures._fields)),
    ]
)
_LABELS = dict.fromkeys(("1", "1.0", "true", "yes", "supported"), 1)
_LABELS |= dict.fromkeys(("0", "0.0", "false", "no", "unsupported"), 0)
_CHUNK = 64


class _Labelled(NamedTuple):
    document: Document
    claim: str
    label: int
    group: str


class _Example(NamedTuple):
    pair: Pair
    features: ClaimFeatures
    label: int
    group: str


def prepare_claims(
    corpora: Mapping[str, CorpusFile], folder: Path, name: str, tuned_layers: int
) -> dict[str, dict[str, Any]]:
    """Fill `folder`, and give each split's counts."""
    # A bad record is found before the hours of work, and not after.
    totals = {split: sum(1 for _ in _labelled(corpus)) for split, corpus in corpora.items()}
    backbone = open_backbone(name)
    if tuned_layers > backbone.shape.depth:
        raise InputError(f"--tuned-layers: {name} has only {backbone.shape.depth} layers")
    splits = {}
    for split, corpus in corpora.items():
        skipped = Counter[str]()
        records = tqdm(_labelled(corpus), split, totals[split], unit="claim", disable=None)
        examples = _examples(iter(records), backbone, skipped)
        rows = _write(examples, backbone, backbone.shape.depth - tuned_layers, folder / split)
        if not len(rows) or (split == "train" and len(set(rows["label"])) < 2):
            raise InputError(
                f"{corpus}: too few claims can be used ({len(rows)} of {totals[split]}); "
                "give English claims that bear on their texts, both supported and not"
            )
        counts = {"supported": int(rows["label"].sum()), "tokens": int(rows["length"].sum())}
        splits[split] = {"kept": len(rows), "skipped": dict(skipped), **counts}
    place = str(Path(name).resolve()) if Path(name).is_dir() else name
    values = (place, backbone.fingerprint, tuned_layers, ClaimFeatures._fields)
    fields = dict(zip(TRAINED_ON, values, strict=True))
    write_manifest(folder, CLAIMS, fields | {"width": backbone.shape.width, "splits": splits})
    return splits


def _labelled(corpus: CorpusFile) -> Iterator[_Labelled]:
    for values, place, *_ in read_records(corpus, extra="claim"):
        values = {normalize_label(key): value for key, value in values.items()}
        claim, label = values.get("claim"), _LABELS.get(normalize_label(str(values.get("label"))))
        if not isinstance(claim, str) or not claim.strip():
            raise InputError(
                f"{place}: no 'claim' (found: {format_names(values)}); give each record one"
            )
        if label is None:
            raise InputError(f"{place}: 'label' must be 1 for a supported claim, or 0 for another")
        claim = joined(document_from({"text": claim}, place, 0).text)
        yield _Labelled(document_from(values, place, 0), claim, label, str(values.get("source")))


def _examples(
    records: Iterator[_Labelled], backbone: EntailmentModel, skipped: Counter[str]
) -> Iterator[_Example]:
    last = None
    for document, claim, label, group in records:
        if last != (document.text, document.title, document.language):
            last = document.text, document.title, document.language
            language = language_of(joined(document.text), document.language)
            index = SourceIndex(document, language, backbone.word_vectors)
        if not (case := index.retrieve(claim)):
            skipped["nothing in its text bears on it"] += 1
        elif reason := why_unjudged(claim, case.evidence[0].text, language):
            skipped[reason] += 1
        elif len((pair := backbone.encode(case.premise, case.claim)).ids) > MAX_TOKENS:
            skipped[TOO_LONG] += 1
        else:
            yield _Example(pair, case.features, label, group)


def _write(
    examples: Iterator[_Example], backbone: EntailmentModel, depth: int, stem: Path
) -> np.ndarray:
    kept: list[_Example] = []
    with stem.with_suffix(".states").open("wb") as file:
        while chunk := list(islice(examples, _CHUNK)):
            kept += chunk
            for states in backbone.lower_states([one.pair for one in chunk], depth):
                file.write(states.astype("<f2").tobytes())
    weights = balancing_weights([(one.group, one.label) for one in kept])
    rows = np.array(
        [
            (len(one.pair.ids), one.pair.claim_start, one.label, weight, one.features)
            for one, weight in zip(kept, weights, strict=True)
        ],
        _ROW,
    )
    stem.with_suffix(".claims").write_bytes(rows.tobytes())
    return rows


def balancing_weights(cells: Sequence[tuple[str, int]]) -> list[float]:
    """Weight the examples so that both labels count equally in each group, with a mean of 1. The
    score then cannot learn how often a kind of text is wrong, and 0.5 is the threshold for all
    kinds."""
    counts, sizes = Counter(cells), Counter(group for group, _ in cells)
    labels = Counter(group for group, _ in counts)
    return [sizes[group] / labels[group] / counts[group, label] for group, label in cells]


class ClaimsFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._manifest = path, read_manifest(path, CLAIMS)
        with manifest_errors(path):
            self.trained_on = {key: self._manifest[key] for key in TRAINED_ON}
        if self.trained_on["features"] != list(ClaimFeatures._fields):
            raise InputError(f"{path}: has other features than this version's; prepare it again")

    def split(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return a row for each claim, and the concatenated states [tokens, D] of them all."""
        with manifest_errors(self.path):
            counts, width = split_counts(self.path, self._manifest, name), self._manifest["width"]
            return (
                map_rows(self.path / f"{name}.claims", _ROW, counts["kept"]),
                map_rows(self.path / f"{name}.states", ("<f2", width), counts["tokens"]),
            )
