"""What a selector is asked for."""

from dataclasses import dataclass
from numbers import Integral, Real

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.codes import Code

DEFAULT_SENTENCES = 3
REDUNDANCY = ("trigram", "overlap", "none")


@dataclass(frozen=True)
class Request:
    control: Code | None = None
    sentences: int = DEFAULT_SENTENCES
    words: int | None = None
    """If given, as many sentences are picked as fit in this many words."""
    enforce: bool = False
    redundancy: str = ""
    """By default, the network's own."""
    ratio: float | None = None
    """As `words`, but a share of the document's."""
    per_section: bool = False
    """Whether each section gets a summary of that length."""
    about: str = ""
    """The topic or question. If it is blank, each document's own serves."""

    def __post_init__(self) -> None:
        for flag, number in (("sentences", self.sentences), ("words", self.words)):
            if number is not None and not (isinstance(number, Integral) and number >= 1):
                raise InputError(f"--{flag} must be 1 or more, not {number!r}")
        if self.ratio is not None and not (isinstance(self.ratio, Real) and 0 < self.ratio <= 1):
            raise InputError(
                f"--ratio must be above 0 and at most 1, such as 0.1, not {self.ratio!r}"
            )
        if not isinstance(self.about, str):
            raise InputError(f"about must be a string such as 'the budget', not {self.about!r}")
        if any("\ud800" <= character <= "\udfff" for character in self.about):
            raise InputError("--about holds bytes that are not text; give it in UTF-8")
        if self.redundancy not in ("", *REDUNDANCY):
            raise InputError(f"--redundancy must be one of {', '.join(REDUNDANCY)}")

    @property
    def required(self) -> Code | None:
        """The code that the picks must meet, or come as near to as the document allows."""
        return self.control if self.enforce else None
