"""The outputs that a document can have."""

import re

from ctrlsum_plugin.core.errors import InputError

# Shortest first, the order in which the consistency loss compares them.
OUTPUT_FIELDS = ("category", "keyphrase", "headline", "summary")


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
