"""Control codes: which sub-aspects a summary follows."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ctrlsum_plugin.core.errors import InputError

# Importing the package reaches this module, and should not cost the time that numpy does.
if TYPE_CHECKING:
    from numpy.typing import NDArray


class Code(NamedTuple):
    importance: bool = False
    diversity: bool = False
    position: bool = False

    @classmethod
    def from_number(cls, number: int) -> Code:
        return cls(bool(number & 4), bool(number & 2), bool(number & 1))

    @property
    def number(self) -> int:
        """The bits read as a binary number: `1,0,1` is 5."""
        return 4 * self.importance + 2 * self.diversity + self.position

    @property
    def bits(self) -> str:
        return ",".join(str(int(bit)) for bit in self)

    @property
    def names(self) -> str:
        return ",".join(name for name, bit in zip(ASPECTS, self, strict=True) if bit) or "none"


ASPECTS = Code._fields
ALL_CODES = tuple(Code.from_number(number) for number in range(8))
CONTROLS = (*ALL_CODES, None)
"""What a selector can be asked for, in the order of `control_number`. None is no preference."""


def parse_control(text: str) -> Code | None:
    """Read names (`importance,position`, `none`) or bits (`1,0,1`). `any` gives None."""
    parts = [part.strip() for part in text.lower().strip("[] ").split(",")]
    if parts == ["any"]:
        return None
    if parts == ["none"]:
        return Code()
    if len(parts) == len(ASPECTS) and set(parts) <= {"0", "1"}:
        return Code(*(part == "1" for part in parts))
    if set(parts) <= set(ASPECTS):
        return Code(*(name in parts for name in ASPECTS))
    raise InputError(
        f"unknown control code '{text}'; use names from {', '.join(ASPECTS)} joined by commas, "
        "or 'none', or 'any', or three bits such as 1,0,1"
    )


def members_needed(sentences: int) -> int:
    """How many of a summary's sentences must belong to a sub-aspect for its bit to be on."""
    return 2 if sentences >= 3 else 1


def code_of(picked: NDArray) -> Code:
    """The code of a summary, from its sentences' membership: [sentences, 3]."""
    return Code(*(picked.sum(axis=0) >= members_needed(len(picked))).tolist())


def control_number(control: Code | None) -> int:
    """How a network is told the control: a code's number, or 8 for no preference."""
    return len(ALL_CODES) if control is None else control.number


def shortfall(held: NDArray, control: Code | None, sentences: int) -> NDArray:
    """By how many sentences summaries miss a control, given each one's members: [..., 3].

    The sub-aspects that a code names are required, and the others left free. `none` names no
    sub-aspect, and asks for a summary that follows none of the three.
    """
    needed = members_needed(sentences)
    if control == Code():
        return (held - (needed - 1)).clip(min=0).sum(axis=-1)
    return ((needed - held).clip(min=0) * (control or Code())).sum(axis=-1)
