"""The lines of minutes. These are plain dictionaries, the same in Python as in JSON."""

from typing import TypedDict

from ctrlsum_plugin.core.support import Support


class Place(TypedDict):
    offsets: list[list[int]]
    """Each pair is the start and end of a span of the source behind the line, in order."""
    turns: list[int]
    """The first and last turn, counted from 0. It is empty if the source names no speakers."""
    times: list[float] | None
    """The start and end in seconds, if the source has times."""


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
    """The due date, in the words that were said."""
