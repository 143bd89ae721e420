"""Rich Text Format as a tree of groups, control words and text that is not yet decoded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import cast

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_NESTING, MAX_WORD_TAGS, check_marks, too_deep

_TOKEN = re.compile(
    rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|((?:\\'[\da-fA-F]{2}|\\[\\{}]|[^\\{}]+){1,99999})|\\(.)|[{}]",
    re.S,
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n\0]")


@dataclass
class Group:
    items: list["Group | tuple[str, int] | bytes"] = field(default_factory=list)

    @property
    def words(self) -> dict[str, int]:
        """The group's own control words, in order. One without a number has the value 1."""
        return dict(item for item in self.items if isinstance(item, tuple))

    @property
    def name(self) -> str:
        return next((e[0] for e in self.items[:3] if isinstance(e, tuple) and e[0] != "*"), "")

    @property
    def text(self) -> str:
        return b"".join(e for e in self.items if isinstance(e, bytes)).decode("latin-1")

    def groups(self, name: str | None = None) -> Iterator["Group"]:
        return (e for e in self.items if isinstance(e, Group) and name in (None, e.name))

    def descendants(self) -> Iterator["Group"]:
        for group in self.groups():
            yield from (group, *group.descendants())


def parse(content: bytes, place: str) -> Group:
    stack, position, count = [Group()], content.find(b"{\\rtf", 0, 100), 0
    while position >= 0 and (token := _TOKEN.match(content, position)):
        word, number, text, sign = token.groups()
        position, items = token.end(), stack[-1].items
        # A row counts for more, because it is padded to the width of its table.
        count += 50 if word == b"row" else 1
        check_marks(count, place, MAX_WORD_TAGS)
        if word == b"bin":
            position += abs(int(number or 0))
        elif word or sign:
            items.append(((word or sign).decode("latin-1"), int(number or 1)))
        elif text:
            # A picture is megabytes of digits, which need no work.
            if text := text[:1] if stack[-1].name == "pict" else _ESCAPE.sub(_unescaped, text):
                # A long text comes in several tokens, which may part a character's two bytes.
                is_rest = items and isinstance(items[-1], bytes)
                items.append(cast(bytes, items.pop()) + text if is_rest else text)
        elif token[0] == b"{":
            stack.append(Group())
            items.append(stack[-1])
            if len(stack) > MAX_NESTING:
                raise too_deep(place)
        elif len(stack) > 2:
            stack.pop()
        elif not content[position:].strip(b"}\0\x1a \r\n"):
            return stack[1]
    raise InputError(f"{place}: damaged, cut short, or not in Rich Text Format; save it again")


def _unescaped(found: re.Match[bytes]) -> bytes:
    return bytes([int(found[1], 16)]) if found[1] else found[2] or b""
