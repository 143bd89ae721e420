"""What a record says of its text: the title, the sections, who speaks, and so on."""

import json
import re
from collections.abc import Callable, Mapping
from itertools import accumulate, pairwise
from typing import Any, get_args

from ctrlsum_plugin.core.document import Kind, Marked, Passage, Section, blanked
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.readers.turns import find_turns

_LANGUAGE = re.compile(r"([a-z]{2,3})([-_]\w+)*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BLANK_LINE = re.compile(r"\n\s*\n")

Spans = list[tuple[int, int]]


def structure_of(record: Mapping[str, Any], text: Passage, place: str) -> dict[str, Any]:
    """The fields of `Document` that go beyond its text.

    A corpus may have a column of one of these names that means something else. That is passed
    over, with a warning.
    """
    # This keeps the offsets of `joined(text)`, and shows where each sentence starts.
    lines = text if isinstance(text, str) else "\n".join(text)
    readers: dict[str, Callable[[Any], dict[str, Any]]] = {
        "title": lambda value: {"title": _line(value)},
        "about": lambda value: {"about": _line(value)},
        "language": lambda value: {"language": _language(value)},
        "date": lambda value: {
            "date": _line(value if isinstance(value, list | dict) else str(value))
        },
        "sections": lambda value: {"sections": _sections(_parsed(value), _paragraphs(text))},
        "captions": lambda value: {"kinds": _captions(_parsed(value), _paragraphs(text))},
        "structure": lambda value: _by_offsets(_parsed(value), len(lines)),
    }
    found: dict[str, Any] = {}
    for name, read in readers.items():
        if record.get(name) not in (None, ""):
            try:
                found |= read(record[name])
            except (
                ValueError,
                OverflowError,
                TypeError,
                LookupError,
                AttributeError,
                RecursionError,
            ):
                file = re.sub(r":( row )?\d+$", "", place)
                warn_once(f"{file}: passed over a '{name}' that is not as docs/input.md describes")
    if not found.get("speakers"):
        # A row such as `Cost: 9` looks like a speaker's turn.
        turns = _turns(blanked(lines, found.get("kinds", ())))
        found = turns | {name: value for name, value in found.items() if value}
    return found


def language_from_tag(tag: str) -> str:
    """`pt` for `pt-BR`; nothing for what is no code."""
    code = _LANGUAGE.fullmatch(tag.strip().lower())
    return code[1] if code and code[1] not in ("und", "zxx", "mul") else ""


def without_surrogates(text: str) -> str:
    """Half of an emoji becomes U+FFFD, so that offsets hold and the text can be printed."""
    return _SURROGATE.sub("\ufffd", text)


def _line(value: Any) -> str:
    words = value.split() if isinstance(value, str) else " ".join(list.copy(value)).split()
    return without_surrogates(" ".join(words))


def _language(value: str) -> str:
    if not _LANGUAGE.fullmatch(value.strip().lower()):
        raise ValueError(value)
    return language_from_tag(value)


def _parsed(value: Any) -> Any:
    """A table's cell holds JSON as a string."""
    return json.loads(value) if isinstance(value, str) else value


def _paragraphs(text: Passage) -> Spans:
    """A list's items, or what blank lines part; where there are none, the lines."""
    if not isinstance(text, str):
        edges = accumulate((len(item) + 1 for item in text), initial=0)
        return [(start, end - 1) for start, end in pairwise(edges)]
    gaps = _BLANK_LINE if _BLANK_LINE.search(text.strip()) else re.compile("\n")
    cuts = [0, *(edge for gap in gaps.finditer(text) for edge in gap.span()), len(text)]
    pieces = zip(cuts[::2], cuts[1::2], strict=True)
    return [(start, end) for start, end in pieces if text[start:end].strip()]


def _sections(entries: Any, paragraphs: Spans) -> tuple[Section, ...]:
    starts = dict(enumerate(start for start, _ in paragraphs))
    sections = (
        Section(_line(heading), starts[number], *map(int, level))
        for number, heading, *level in entries
    )
    return tuple(sorted(sections, key=lambda section: section.start))


def _captions(numbers: Any, paragraphs: Spans) -> tuple[Marked[Kind], ...]:
    spans = dict(enumerate(paragraphs))
    return tuple(Marked(*spans[number], "caption") for number in sorted(set(numbers)))


def _by_offsets(structure: Mapping[str, Any], length: int) -> dict[str, Any]:
    """Read what `core.document.as_record` writes."""
    values: dict[str, Callable[[Any], Any]] = {
        "kinds": {None: "caption", **{kind: kind for kind in get_args(Kind)}}.__getitem__,
        "speakers": _line,
        "pages": int,
        "list_items": int,
        "times": lambda span: (float(span[0]), float(span[1])),
    }
    found: dict[str, Any] = {}
    for name, entries in structure.items():
        # Stored corpora also have the key `captions`, whose marks have no value.
        name = "kinds" if name == "captions" else name
        if name == "notes":
            found[name], edges = tuple(map(_line, entries)), []
        elif name == "sections":
            found[name] = tuple(Section(_line(h), int(at), int(level)) for h, at, level in entries)
            edges = [section.start for section in found[name]]
        else:
            found[name] = tuple(Marked(int(a), int(b), values[name](v)) for a, b, v in entries)
            edges = [edge for mark in found[name] for edge in (mark.start, mark.end)]
        if any(left > right for left, right in pairwise([0, *edges, length])):
            raise ValueError(name)
    return found


def _turns(text: str) -> dict[str, Any]:
    turns = find_turns(text)
    timed = [(turn, turn.time) for turn in turns if turn.time is not None]
    # A turn is taken to last until the next. Of the last, only the start is known.
    untils = [time for _, time in timed[1:] + timed[-1:]]
    return {
        "speakers": tuple(Marked(turn.start, turn.end, turn.speaker) for turn in turns),
        "times": tuple(
            Marked(turn.start, turn.end, (time, max(time, until)))
            for (turn, time), until in zip(timed, untils, strict=True)
        ),
    }
