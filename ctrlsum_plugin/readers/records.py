"""Records: the named values of one JSON object or table row, with its place in the file."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.columns import column_name

_SHOWN_NAMES = 20
_SHOWN_CHARACTERS = 40


class Record(NamedTuple):
    values: dict[str, Any]
    """The keys are normalized by `column_name`."""
    place: str
    """File and line, for messages."""
    line: str | None = None
    """The line as it was written, if the record came from JSON Lines."""


class MissingColumn(InputError):
    """The input is well formed, but is not a corpus under these names."""

    def __init__(self, place: str, name: str, found: Iterable[str]) -> None:
        super().__init__(
            f"{place}: no '{name}' field (found: {format_names(found)}); "
            "name the one that holds the text with --columns text=NAME"
        )


def make_record(values: Mapping[str, Any], place: str, line: str | None = None) -> Record:
    # Data frames write a missing value as NaN.
    named = {
        column_name(name): None if isinstance(value, float) and math.isnan(value) else value
        for name, value in values.items()
    }
    if len(named) < len(values):
        raise InputError(f"{place}: two fields differ only in letter case; keep one")
    return Record(named, place, line)


def or_error(read: Callable[..., Record], *arguments: Any) -> Record | InputError:
    """Call `read`, and return its `InputError` instead of raising it, so that reading goes on."""
    try:
        return read(*arguments)
    except InputError as error:
        return error


def format_names(names: Iterable[str]) -> str:
    """List names for a message, cut short because a table with no header has texts there."""
    shown = [name[:_SHOWN_CHARACTERS] + "..." * (len(name) > _SHOWN_CHARACTERS) for name in names]
    return ", ".join(shown[:_SHOWN_NAMES] + ["..."] * (len(shown) > _SHOWN_NAMES)) or "none"
