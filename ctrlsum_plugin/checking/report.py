"""Print the results of `ctrlsum check` as plain text or JSON Lines."""

from collections.abc import Iterable, Iterator

from ctrlsum_plugin.core.document import Document, joined, json_line
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.core.support import Support, is_weak
from ctrlsum_plugin.text.sentences import on_one_line

Checked = Iterable[tuple[Document, Summary]]
_INDENT = " " * 11


def json_lines(results: Checked) -> Iterator[str]:
    for document, summary in results:
        notes = {"notes": summary.notes} if summary.notes else {}
        yield json_line({"id": document.id, "support": summary.support, **notes})


def plain_text(results: Checked) -> Iterator[str]:
    """Yield each claim with its score and evidence, and then the count of weak claims."""
    weak = total = 0
    for document, summary in results:
        yield f"==> {on_one_line(document.id)} <==\n"
        supports = summary.support or {}
        claims = list(zip(summary.sentences or (), supports.get("summary", ()), strict=True))
        if "headline" in supports:
            claims.insert(0, (f"headline: {summary.headline}", supports["headline"]))
        for claim, support in claims:
            lines = _lines(claim, support, document)
            yield from (on_one_line(line) + "\n" for line in lines)
        weak += sum(is_weak(support) for _, support in claims)
        total += len(claims)
        yield "\n"
    yield f"weak: {weak:,} of {total:,}\n"


def _lines(claim: str, support: Support, document: Document) -> Iterator[str]:
    score = "   ?" if "unjudged" in support else f"{support['score']:.2f}"
    yield f"{score} {'WEAK' if is_weak(support) else '':4}  {claim}"
    if "unjudged" in support:
        yield f"{_INDENT}not judged: {support['unjudged']}"
    if support["missing"]:
        yield f"{_INDENT}not in the source: {'; '.join(support['missing'])}"
    if "agreement" in support and "unjudged" not in support:
        yield f"{_INDENT}against the summary: {support['agreement']:.2f}"
    for start, end in support["offsets"]:
        yield f"{_INDENT}> {joined(document.text)[start:end] or _headings_at(document, start)}"


def _headings_at(document: Document, offset: int) -> str:
    """Return the title and headings at an offset, which is what an empty span refers to."""
    headings = [section.heading for section in document.sections if section.start == offset]
    return " / ".join(filter(None, dict.fromkeys([document.title * (offset == 0), *headings])))
