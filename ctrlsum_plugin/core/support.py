"""The results of checking. They are plain dictionaries, the same in Python as in JSON."""

from typing import TypedDict

WEAK = 0.5
"""A score below this is flagged."""


class _Evidence(TypedDict):
    score: float
    """The probability that the claim is supported, calibrated for a prior of one half."""
    offsets: list[list[int]]
    """`text[start:end]` is each source sentence of its evidence, in the source's order."""
    missing: list[str]
    """The quantities, dates, names and quotations that the source lacks, as written."""


class Support(_Evidence, total=False):
    agreement: float
    """A headline's score against the summary, where there is one."""
    unjudged: str
    """Why the checker could not judge it. Its score is then 0."""
    stand_in: bool
    """Whether this is a source sentence, used in place of a generated one."""


class Supports(TypedDict, total=False):
    summary: list[Support]
    headline: Support


def is_weak(support: Support) -> bool:
    return support["score"] < WEAK or bool(support["missing"])


def support_records(supports: Supports) -> list[Support]:
    """The headline's record, and then the summary's records."""
    headline = [supports["headline"]] if "headline" in supports else []
    return headline + supports.get("summary", [])
