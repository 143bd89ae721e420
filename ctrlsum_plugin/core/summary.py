"""The result of summarizing a document."""

from dataclasses import dataclass, field
from typing import TypedDict

from ctrlsum_plugin.core.minutes import Item, Topic
from ctrlsum_plugin.core.support import Supports

NO_TEXT = "the document has no text"


class Conflict(TypedDict):
    """A sentence of another source that states a different number."""

    text: str
    source: str
    date: str | None
    offsets: tuple[int, int]


@dataclass(frozen=True)
class Summary:
    """One document's result. Fields that its model does not give are None."""

    sentences: list[str] | None
    """A selector's are copied from the document, in its order. Speech has its fillers removed."""
    indices: list[int] | None = None
    """The positions of the picked sentences, from 0."""
    offsets: list[tuple[int, int]] | None = None
    """`text[start:end]` is each picked sentence; a list of sentences is joined by spaces."""
    scores: list[float] | None = None
    """The selector's probability for each pick, lowered for likely boilerplate."""
    category: str | None = None
    keyphrase: str | None = None
    headline: str | None = None
    notes: list[str] = field(default_factory=list)
    """Where the result falls short of what was asked, such as a code that cannot be met."""
    other_outputs: dict[str, str] = field(default_factory=dict)
    """A multi-task model's outputs that have no field of their own, by name."""
    speakers: list[str | None] | None = None
    """Who said each picked sentence. This and the next two are None where the input has none."""
    pages: list[int | None] | None = None
    """The page on which each begins, from 1."""
    times: list[tuple[float, float] | None] | None = None
    """The start and end of each, in seconds."""
    headings: list[str] | None = None
    """The heading that each stands under; empty before the first. It is given with `per_section`,
    and where a pick is a list item that only its heading introduces."""
    category_probability: float | None = None
    no_category_fits: bool = False
    """Whether `category` is None although the model has categories."""
    support: Supports | None = None
    """The source's evidence for each written sentence, and for the headline."""
    sources: list[str | None] | None = None
    """In a digest, the id of each sentence's document. The next three are a digest's too."""
    dates: list[str | None] | None = None
    """The date of each sentence's document, as it is written there."""
    also_in: list[list[str]] | None = None
    """The ids of the other documents that say the same."""
    conflicts: list[list[Conflict]] | None = None
    topics: list[Topic] | None = None
    """The topics of minutes. `sentences` then holds those of all the topics, in order."""
    decisions: list[Item] | None = None
    """This and the next are None where they were not sought, and empty where none was found."""
    actions: list[Item] | None = None

    @property
    def text(self) -> str:
        """The sentences, joined by spaces."""
        return " ".join(self.sentences or ())
