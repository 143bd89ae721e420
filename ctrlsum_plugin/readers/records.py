"""What every format is read into: named values, and where they stand."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.columns import column_name

_SHOWN_NAMES = 20
_SHOWN_CHARACTERS = 40


class Record(NamedTuple):
    values: dict[str, Any]
    """By `column_name`."""
    place: str
    """File and line, for messages."""
    line: str | None = None
    """A JSON line as it was written."""


class MissingColumn(InputError):
    """The input is well formed, but is not a corpus under these names."""

    def __init__(self, place: str, name: str, found: Iterable[str]) -> None:
        super().__init__(
            f"{place}: no '{name}' field (found: {listed(found)}); "
            "name the one that holds the text with --columns text=NAME"
        )


def record_of(values: Mapping[str, Any], place: str, line: str | None = None) -> Record:
    # Data frames write a missing value as NaN.
    named = {
        column_name(name): None if isinstance(value, float) and math.isnan(value) else value
        for name, value in values.items()
    }
    if len(named) < len(values):
        raise InputError(f"{place}: two fields differ only in letter case; keep one")
    return Record(named, place, line)


def or_error(read: Callable[..., Record], *arguments: Any) -> Record | InputError:
    """A reader yields a bad record's error and goes on. It raises only if it cannot go on."""
    try:
        return read(*arguments)
    except InputError as error:
        return error


def listed(names: Iterable[str]) -> str:
    """Names for a message. In a table with no header they are whole texts."""
    shown = [name[:_SHOWN_CHARACTERS] + "..." * (len(name) > _SHOWN_CHARACTERS) for name in names]
    return ", ".join(shown[:_SHOWN_NAMES] + ["..."] * (len(shown) > _SHOWN_NAMES)) or "none"
