"""Prepare the values that `templates/minutes.html` shows."""

from collections.abc import Callable
from typing import Any

from ctrlsum_plugin.core.minutes import Item, Topic
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.inference.minutes.markdown import NONE_FOUND, sections_of, where

Claim = Callable[..., dict[str, Any]]
"""Makes the page's record of a line from its text, its support and a span of the source."""


def minutes_view(summary: Summary, claim: Claim) -> list[dict[str, Any]]:
    """Each block has a `heading`, its `lines`, and what to say `instead` if there are none."""
    blocks = [_topic(*numbered, claim) for numbered in enumerate(summary.topics or (), 1)]
    for name, items in sections_of(summary).items():
        lines = [_item(item, name == "Actions", claim) for item in items]
        heading = claim(name, None, None)
        blocks.append({"heading": heading, "lines": lines, "instead": NONE_FOUND[name]})
    return blocks


def _topic(number: int, topic: Topic, claim: Claim) -> dict[str, Any]:
    heading = claim(f"{number}. {topic['heading']}", None, topic["offsets"][0])
    lines = [
        claim(sentence, support, None) | {"where": where(support)}
        for sentence, support in zip(topic["summary"], topic["support"], strict=True)
    ]
    return {"heading": heading | {"where": where(topic, to_end=True)}, "lines": lines}


def _item(item: Item, is_action: bool, claim: Claim) -> dict[str, Any]:
    evidence = [name for span in item["offsets"] for name in claim("", None, span)["evidence"]]
    lead = ", ".join(filter(None, [item["speaker"], item["due"]]))
    place = ", ".join(filter(None, ["" if is_action else item["speaker"], where(item)]))
    shown = {"evidence": evidence, "speaker": lead * is_action, "where": place}
    return claim(item["text"], None, None) | shown
