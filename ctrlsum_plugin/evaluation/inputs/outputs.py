"""One document's outputs, and the file that holds them."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.document import Passage
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import OUTPUT_FIELDS
from ctrlsum_plugin.readers.corpus import document_from
from ctrlsum_plugin.readers.inputs import open_outputs
from ctrlsum_plugin.readers.records import Record, format_names
from ctrlsum_plugin.readers.text_file import TextFile


@dataclass(frozen=True)
class Output:
    id: str
    fields: dict[str, Passage]
    """The output fields that the line has, including empty ones."""
    indices: list[int] | None
    place: str
    """File and line, for messages."""


def read_outputs(path: Path, encoding: str = "") -> list[Output] | TextFile:
    """A file's outputs, in any format of a corpus; or the file, if it is other text."""
    content = open_outputs(path, _known(), encoding)
    return content if isinstance(content, TextFile) else list(map(_output, content))


def _known() -> dict[str, str]:
    return {name: name for name in ("id", "indices", *OUTPUT_FIELDS)}


def _output(row: Record) -> Output:
    record, place = row.values, row.place
    identifier = record.get("id")
    if identifier is None or not str(identifier).strip():
        raise InputError(
            f"{place}: no 'id' (found: {format_names(record)}); "
            "give each output the id of its document"
        )
    checked = document_from({name: record.get(name) for name in _known()}, place, position=0)
    fields = {name: checked.references.get(name, "") for name in OUTPUT_FIELDS if name in record}
    return Output(checked.id, fields, _indices(record.get("indices"), place), place)


def _indices(value: Any, place: str) -> list[int] | None:
    if isinstance(value, str):
        # In a CSV file, the indices are one cell of text.
        with suppress(ValueError, RecursionError):
            value = json.loads(value or "null")
    if value is None:
        return None
    if not isinstance(value, list) or not all(map(_is_index, value)):
        raise InputError(f"{place}: 'indices' must be a list of whole numbers from 0 up")
    if len(set(value)) < len(value):
        raise InputError(f"{place}: 'indices' names a sentence twice; list each once")
    return [int(index) for index in value]


def _is_index(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 2**31 and value == int(value)
