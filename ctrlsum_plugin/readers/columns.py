"""Our fields, and the user's names for them."""

from collections.abc import Mapping
from typing import Any

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import OUTPUT_FIELDS

CONTEXT_FIELDS = ("title", "about", "language", "date", "sections", "captions")
"""Optional fields. Their names are too common to identify a table's header."""

Columns = Mapping[str, str]
"""Maps each field that the user renamed to the column that holds it."""


def main_fields() -> tuple[str, ...]:
    """The fields that identify a header. A plugin can add to them."""
    return ("id", "text", *OUTPUT_FIELDS)


def column_name(name: str) -> str:
    """Normalize a name, so that letter case and spacing do not matter."""
    return " ".join(name.lower().split())


def parse_columns(text: str | None) -> Columns:
    """Parse the value of --columns, such as `text=article,summary=highlights`."""
    columns: dict[str, str] = {}
    for part in filter(str.strip, (text or "").split(",")):
        field, _, column = map(column_name, part.partition("="))
        if field not in main_fields() + CONTEXT_FIELDS or not column:
            raise InputError(
                f"--columns: cannot read '{part}'; write FIELD=COLUMN, such as text=article, "
                f"where FIELD is one of {', '.join(main_fields() + CONTEXT_FIELDS)}"
            )
        if field in columns:
            raise InputError(f"--columns: '{field}' is given twice; name one column for it")
        columns[field] = column
    return columns


def map_columns(record: Mapping[str, Any], columns: Columns) -> dict[str, Any]:
    """The record with our names as keys. A mapped column loses its own name."""
    taken = {*columns, *columns.values()}
    mapped = {field: record[name] for field, name in columns.items() if name in record}
    return mapped | {name: value for name, value in record.items() if name not in taken}
