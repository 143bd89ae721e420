"""A document, whatever it was read from."""

import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

SPLITS = ("train", "valid", "test")

Passage = str | list[str]
"""Running text, or text that is already split into sentences."""


@dataclass(frozen=True)
class Document:
    id: str
    text: Passage
    references: dict[str, Passage]
    """The fields of `OUTPUT_FIELDS` that this document has, blank ones left out."""
    place: str
    """File and line, for messages."""


def joined(passage: Passage) -> str:
    """A passage as running text."""
    return passage if isinstance(passage, str) else " ".join(passage)


def folded(label: str) -> str:
    """A label as it is compared, whatever its letter case, character width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def json_line(record: Mapping[str, Any]) -> str:
    """A record as one line of a corpus or outputs file, with its line ending."""
    return json.dumps(record, ensure_ascii=False) + "\n"
