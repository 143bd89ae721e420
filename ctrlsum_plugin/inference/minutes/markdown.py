"""Format minutes as Markdown. Whatever comes from the source stays plain text in it."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from ctrlsum_plugin.core.minutes import Item, Place, Topic, TopicSupport
from ctrlsum_plugin.core.summary import Summary

NONE_FOUND = {"Decisions": "No decision was found.", "Actions": "No action was found."}
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#$@]|^[-+=]|:(?=//)|(?<=www)\.")


def escaped(text: str) -> str:
    """Put the text on one line, and escape what Markdown would take for a link, tag or mention."""
    plain = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", plain)


def where(place: Place | TopicSupport, *, to_end: bool = False) -> str:
    """Format the time, or else the turn, counted from 1."""
    if place["times"]:
        name, ends = "", [str(timedelta(seconds=int(time))) for time in place["times"]]
    else:
        name, ends = "turn", [str(turn + 1) for turn in place["turns"]]
    ends = list(dict.fromkeys(ends if to_end else ends[:1]))
    name += "s" * bool(name and len(ends) > 1)
    return f"{name} {'–'.join(ends)}".strip() if ends else ""


def sections_of(summary: Summary) -> dict[str, list[Item]]:
    """Return the lists of decisions and actions, if the model gives them."""
    sections = zip(NONE_FOUND, (summary.decisions, summary.actions), strict=True)
    return {name: items for name, items in sections if items is not None}


def markdown(summary: Summary, title: str = "") -> str:
    return "\n\n".join(minutes_blocks(summary, title)) + "\n"


def minutes_blocks(summary: Summary, title: str) -> Iterator[str]:
    yield f"# Minutes: {escaped(title)}" if title else "# Minutes"
    for number, topic in enumerate(summary.topics or (), 1):
        yield f"## {number}. {escaped(topic['heading'])}{_bracketed(where(topic, to_end=True))}"
        if topic["summary"]:
            yield "\n".join(_sentences(topic))
    for name, items in sections_of(summary).items():
        yield f"## {name}"
        yield _items(items, name == "Actions") or NONE_FOUND[name]


def _sentences(topic: Topic) -> Iterator[str]:
    for sentence, support in zip(topic["summary"], topic["support"], strict=True):
        yield f"- {escaped(sentence)}{_bracketed(where(support))}"


def _items(items: Sequence[Item], are_actions: bool) -> str:
    lines = []
    for item in items:
        speaker, due = escaped(item["speaker"] or ""), escaped(item["due"] or "")
        if are_actions:
            lead = f"**{speaker}**{', ' * bool(due)}{due}: "
            lines.append(f"- {lead}{escaped(item['text'])}{_bracketed(where(item))}")
        else:
            lines.append(f"- {escaped(item['text'])}{_bracketed(speaker, where(item))}")
    return "\n".join(lines)


def _bracketed(*parts: str) -> str:
    return f" ({', '.join(filter(None, parts))})" if any(parts) else ""
