"""Control codes: which sub-aspects a summary follows."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.control.sub_aspects import ASPECTS, registered_names

# Importing the package reaches this module, and should not cost the time that numpy does.
if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Code:
    """A bit for each of the paper's sub-aspects, then for any that a plugin adds."""

    importance: bool = False
    diversity: bool = False
    position: bool = False
    added: tuple[tuple[str, bool], ...] = ()
    """Each added sub-aspect's name and bit. `none` lists none, so it is always `Code()`."""

    @classmethod
    def of(cls, names: Collection[str], added: Sequence[str] = ()) -> Code:
        """The code with `names` on, for a model that has the `added` sub-aspects."""
        if unknown := [name for name in names if name not in (*ASPECTS, *added)]:
            raise InputError(
                f"this model has no sub-aspect '{unknown[0]}'; train one with "
                f"--sub-aspects {unknown[0]}, or use {', '.join((*ASPECTS, *added))}"
            )
        code = cls(*(name in names for name in ASPECTS))  # type: ignore[arg-type]
        if not names:
            return code
        return replace(code, added=tuple((name, name in names) for name in added))

    @classmethod
    def from_number(cls, number: int, added: Sequence[str] = ()) -> Code:
        values = zip((*ASPECTS, *added), bit_values(len(added)), strict=True)
        return cls.of([name for name, value in values if number & value], added)

    def __iter__(self) -> Iterator[bool]:
        yield from (self.importance, self.diversity, self.position)
        yield from (bit for _, bit in self.added)

    @property
    def number(self) -> int:
        """The paper's bits read as a binary number, so `1,0,1` is 5. Added ones are 8, 16, 32."""
        values = zip(self, bit_values(len(self.added)), strict=True)
        return sum(value for bit, value in values if bit)

    @property
    def bits(self) -> str:
        return ",".join(str(int(bit)) for bit in self)

    @property
    def turned_on(self) -> list[str]:
        return [name for name, bit in (*zip(ASPECTS, self, strict=False), *self.added) if bit]

    @property
    def names(self) -> str:
        return ",".join(self.turned_on) or "none"


def bit_values(added: int) -> list[int]:
    """What each bit adds to a code's number, where there are `added` more than the paper's."""
    return [4, 2, 1, *(8 << place for place in range(added))]


def all_codes(added: Sequence[str] = ()) -> tuple[Code, ...]:
    return tuple(Code.from_number(number, added) for number in range(8 << len(added)))


ALL_CODES = all_codes()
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
        return Code.from_number(int("".join(parts), 2))
    known = (*ASPECTS, *registered_names())
    if set(parts) <= set(known):
        return Code.of(parts, [name for name in registered_names() if name in parts])
    raise InputError(
        f"unknown control code '{text}'; use names from {', '.join(known)} joined by commas, "
        "or 'none', or 'any', or three bits such as 1,0,1"
    )


def members_needed(sentences: int) -> int:
    """How many of a summary's sentences must belong to a sub-aspect for its bit to be on."""
    return 2 if sentences >= 3 else 1


def code_of(picked: NDArray, added: Sequence[str] = ()) -> Code:
    """The code of a summary, from its sentences' membership: [sentences, sub-aspects]."""
    is_met = picked.sum(axis=0) >= members_needed(len(picked))
    return Code.from_number(int(is_met @ bit_values(len(added))), added)


def control_number(control: Code | None) -> int:
    """How a network is told the control: a code's number, or 8 for no preference."""
    return len(ALL_CODES) if control is None else control.number


def shortfall(held: NDArray, control: Code | None, sentences: int) -> NDArray:
    """By how many sentences summaries miss a control, given each one's members: [..., S].

    The sub-aspects that a code names are required, and the others left free. `none` names no
    sub-aspect, and asks for a summary that follows none of them.
    """
    needed = members_needed(sentences)
    if control == Code():
        return (held - (needed - 1)).clip(min=0).sum(axis=-1)
    required = False if control is None else list(control)
    return ((needed - held).clip(min=0) * required).sum(axis=-1)
