"""The lines of minutes. These are plain dictionaries, the same in Python as in JSON."""

from typing import TypedDict

from ctrlsum_plugin.core.support import Support


class Place(TypedDict):
    offsets: list[list[int]]
    """`text[start:end]` is each stretch of the source behind the line, in order."""
    turns: list[int]
    """The first and the last of their turns, from 0. Empty where the source names no speakers."""
    times: list[float] | None
    """Their start and end, in seconds, where the source has times."""


class TopicSupport(Support):
    turns: list[int]
    times: list[float] | None


class Topic(Place):
    heading: str
    summary: list[str]
    support: list[TopicSupport]
    """One for each sentence of the summary."""


class Item(Place):
    """A decision or an action."""

    text: str
    """The speakers' own words, less fillers and stutters."""
    speaker: str | None
    """Who is to do an action, or who stated a decision. Several names are joined by commas."""
    due: str | None
    """By when, in the words that were said."""
