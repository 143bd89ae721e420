"""The outputs that a document can have. A new one is a new line in `OUTPUTS`."""

import re
from dataclasses import dataclass

from ctrlsum_plugin.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class _Defaults:
    weight: float = 1.0
    """lambda_const: of its loss, when it is trained beside others."""


@dataclass(frozen=True)
class Label(_Defaults):
    """One of the classes that training saw, chosen by a classifier."""

    plural: str
    """What messages and stored files call its classes."""


@dataclass(frozen=True)
class Text(_Defaults):
    """Words, written by a decoder of its own."""

    limit: int
    """The most tokens of a reference that training reads, and that a search writes by default."""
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
OUTPUT_FIELDS = tuple(OUTPUTS)
LABELS = {name: output for name, output in OUTPUTS.items() if isinstance(output, Label)}
TEXTS = {name: output for name, output in OUTPUTS.items() if isinstance(output, Text)}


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
