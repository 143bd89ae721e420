"""The outputs that a document can have: ours in `OUTPUTS`, and any that are registered."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.summary import Summary


@dataclass(frozen=True, kw_only=True)
class _Output:
    weight: float = 1.0
    """The weight of its loss when it is trained with other outputs (the paper's lambda)."""


@dataclass(frozen=True)
class Label(_Output):
    """An output that a classifier chooses among the classes seen in training."""

    plural: str
    """The name of its classes in messages and stored files."""


@dataclass(frozen=True)
class Text(_Output):
    """An output that a decoder of its own writes."""

    limit: int
    """The length in tokens at which references are truncated, and by default the search too."""
    coverage_weight: float = 0.2
    in_sentences: bool = False


# Shortest first, the order in which the consistency loss compares them. The numbers are the
# paper's, but for the summary's limit, which is See et al.'s.
OUTPUTS: dict[str, Label | Text] = {
    "category": Label("categories", weight=0.1),
    "keyphrase": Text(limit=8),
    "headline": Text(limit=32),
    "summary": Text(limit=100, coverage_weight=1.0, in_sentences=True),
}
_BUILT_IN = ("category", "keyphrase", "headline", "summary")
# `register_output` updates these three in place, so read them when needed, not on import.
OUTPUT_FIELDS = OUTPUTS.keys()
LABELS = {name: output for name, output in OUTPUTS.items() if isinstance(output, Label)}
TEXTS = {name: output for name, output in OUTPUTS.items() if isinstance(output, Text)}

# An output may not take one of these names: they are keys of a corpus, a result or a manifest.
_RESERVED = {
    *(item.name for kind in (Document, Summary) for item in fields(kind)),
    *("captions", "structure", "layout", "shared", "unknown", "outputs", "limits", "spec", "words"),
    *("clock", "backbone", "revision", "digest", "opening", "prompt", "end", "banned"),
}


def register_output(name: str, output: Label | Text) -> None:
    """Add an output, as `register_output("teaser", Text(limit=50))`. A second call does nothing.

    Labels stand first, then texts by their limits: the order that the consistency loss compares.
    """
    plural = getattr(output, "plural", None)
    if name in OUTPUTS:
        if getattr(OUTPUTS[name], "plural", None) != plural:
            raise InputError(f"there is already another kind of output '{name}'; rename one")
        return
    taken = _RESERVED | {*OUTPUTS, *(label.plural for label in LABELS.values())}
    for word in (name, plural or name):
        if not re.fullmatch("[a-z][a-z0-9]*", word) or word in taken:
            raise InputError(
                f"an output cannot be named '{word}'; use lower-case letters and digits, and no "
                "name of a field of ours"
            )
    ordered = sorted([*OUTPUTS.items(), (name, output)], key=lambda x: getattr(x[1], "limit", 0))
    tables: list[tuple[dict[str, Any], type]] = [(OUTPUTS, object), (LABELS, Label), (TEXTS, Text)]
    for table, kind in tables:
        table.clear()
        table.update(item for item in ordered if isinstance(item[1], kind))


def describe_outputs(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Describe a plugin's outputs for a stored file, so that it opens without the plugin."""
    return {name: asdict(OUTPUTS[name]) for name in names if name not in _BUILT_IN}


def register_described(described: Mapping[str, Mapping[str, Any]]) -> None:
    for name, settings in described.items():
        register_output(name, (Label if "plural" in settings else Text)(**settings))


def parse_fields(text: str, flag: str) -> list[str]:
    """Read `headline,summary` into output fields, shortest first."""
    names = {name.strip().lower() for name in text.split(",")}
    if unknown := names.difference(OUTPUT_FIELDS):
        raise InputError(f"{flag}: unknown output '{min(unknown)}'; use {', '.join(OUTPUT_FIELDS)}")
    return [field for field in OUTPUT_FIELDS if field in names]


def parse_field_numbers(text: str, flag: str) -> dict[str, float]:
    """Read `headline=0.2,summary=1` into a number, not negative, for each field named."""
    numbers = {}
    for part in filter(str.strip, text.split(",")):
        name, _, number = part.partition("=")
        if not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-?\d)?", number.strip()):
            raise InputError(f"{flag}: cannot read '{part}'; write it like headline=2,summary=1")
        numbers[parse_fields(name, flag)[0]] = float(number)
    return numbers
