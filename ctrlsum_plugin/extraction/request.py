"""What a selector is asked for."""

from dataclasses import dataclass
from numbers import Integral

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.codes import Code

DEFAULT_SENTENCES = 3


@dataclass(frozen=True)
class Request:
    control: Code | None = None
    sentences: int = DEFAULT_SENTENCES
    words: int | None = None
    """If given, as many sentences are picked as fit in this many words."""
    enforce: bool = False
    redundancy: str = ""
    """By default, the network's own."""

    def __post_init__(self) -> None:
        for flag, number in (("sentences", self.sentences), ("words", self.words)):
            if number is not None and not (isinstance(number, Integral) and number >= 1):
                raise InputError(f"--{flag} must be 1 or more, not {number!r}")
