"""Results as Markdown, for the page's Copy and Save."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from ctrlsum_plugin import Document, Summary
from ctrlsum_plugin.core.support import Support, is_weak
from ctrlsum_plugin.inference.minutes.markdown import escaped, minutes_blocks
from ctrlsum_plugin.inference.output import STAND_IN, labels_of
from ctrlsum_plugin.inference.page import source_of


def markdown(results: Sequence[tuple[Document, Summary]]) -> Iterator[str]:
    for number, (document, summary) in enumerate(results):
        yield "\n" * bool(number)
        for block, after in pairwise([*_blocks(document, summary), ""]):
            is_tight = not after or (block.startswith("- ") and after.startswith("- "))
            yield block + ("\n" if is_tight else "\n\n")


def _blocks(document: Document, summary: Summary) -> Iterator[str]:
    if summary.topics is not None:
        yield from minutes_blocks(summary, document.title)
        yield from (f"Note: {escaped(note)}" for note in summary.notes)
        return
    labels, support = labels_of(summary), summary.support or {}
    title = labels.pop("headline", "") or document.title or document.id
    yield f"# {escaped(title)}{_flag(support.get('headline'))}"
    yield from (f"{name.capitalize()}: {escaped(value)}" for name, value in labels.items())
    heading = None
    rows = zip_longest(summary.sentences or (), support.get("summary", ()))
    for number, (sentence, own) in enumerate(rows):
        source = source_of(summary, number)
        if source["heading"] and source["heading"] != heading:
            yield f"## {escaped(heading := source['heading'])}"
        speaker = f"**{escaped(source['speaker'])}:** " if source["speaker"] else ""
        where = f" ({escaped(source['where'])})" if source["where"] else ""
        yield f"- {speaker}{escaped(sentence)}{where}{_flag(own)}"
        yield from (f"- {escaped(line)}" for line in source["conflicts"])
    yield from (f"Note: {escaped(note)}" for note in summary.notes)


def _flag(support: Support | None) -> str:
    """A weak claim must not lose its warning on the way into someone's report."""
    if support and support.get("stand_in"):
        return f" {escaped(STAND_IN)}"
    if not support or not is_weak(support):
        return ""
    cause = f"support {support['score']:.2f}"
    cause = f"not judged: {support['unjudged']}" if "unjudged" in support else cause
    missing = f"; not in the source: {', '.join(support['missing'])}" * bool(support["missing"])
    return f" **(Weak: {escaped(cause + missing)})**"
