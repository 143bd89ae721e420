"""Our fields, and the user's names for them."""

from collections.abc import Mapping
from typing import Any

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import OUTPUT_FIELDS

CONTEXT_FIELDS = ("title", "about", "language", "date", "sections", "captions")
"""These names are too common to tell a table's header by."""

Columns = Mapping[str, str]
"""For some of our fields, the column that holds it."""


def main_fields() -> tuple[str, ...]:
    """A plugin can add to these."""
    return ("id", "text", *OUTPUT_FIELDS)


def column_name(name: str) -> str:
    """A name as it is compared, whatever its letter case and spacing."""
    return " ".join(name.lower().split())


def parse_columns(text: str | None) -> Columns:
    """Read `text=article,summary=highlights`."""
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


def renamed(record: Mapping[str, Any], columns: Columns) -> dict[str, Any]:
    """A record under our names. A column that is mapped no longer counts under its own."""
    taken = {*columns, *columns.values()}
    mapped = {field: record[name] for field, name in columns.items() if name in record}
    return mapped | {name: value for name, value in record.items() if name not in taken}
