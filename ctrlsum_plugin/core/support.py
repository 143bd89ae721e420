"""What checking gives. These are plain dictionaries, the same in Python as in JSON."""

from typing import TypedDict

WEAK = 0.5
"""A score below this is flagged."""


class _Evidence(TypedDict):
    score: float
    """From 0 to 1: the estimated chance that a reader finds the claim supported."""
    offsets: list[list[int]]
    """`text[start:end]` is each source sentence behind it, in the source's order."""
    missing: list[str]
    """The numbers, dates and names that the source lacks, as the claim writes them."""


class Support(_Evidence, total=False):
    agreement: float
    """A headline's score against the summary, where there is one."""


class Supports(TypedDict, total=False):
    summary: list[Support]
    headline: Support


def is_weak(support: Support) -> bool:
    return support["score"] < WEAK or bool(support["missing"])
