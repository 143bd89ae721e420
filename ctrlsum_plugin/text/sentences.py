"""Sentence splitting that keeps the text's characters and their offsets."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import NamedTuple

from ctrlsum_plugin.core.document import Document, joined, marks_over
from ctrlsum_plugin.text.chunking import chunk_ends
from ctrlsum_plugin.text.language import language_of
from ctrlsum_plugin.text.sentence_boundaries import BoundaryDetector
from ctrlsum_plugin.text.wrapping import paragraph_ends

Span = tuple[int, int]

NO_ENDS = "no sentence ends were found in {} text, so it was cut into pieces by length"

_ANY_BREAK = re.compile(r"(?<!\s)\s*[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]\s*")
_ITEM_NUMBER = re.compile(r"\(?(?:\d{1,3}(?:\.\d{1,3})*|[a-z]|[IVX]+|[ivx]+)[.)]")


class Split(NamedTuple):
    sentences: list[str]
    spans: list[Span]
    """The offsets of each sentence in `joined(document.text)`."""
    notes: list[str]


def split_document(document: Document) -> Split:
    """The sentences that a summary can be picked from.

    Speakers' labels are left out, and text with no sentence ends is cut into chunks. A table's row
    is one sentence, and so is a block of code.
    """
    if document.parts:
        return _split_parts(document)
    text, notes = joined(document.text), []
    if not text.strip():
        spans = []
    elif isinstance(document.text, str):
        rows_and_code = [(m.start, m.end) for m in document.kinds if m.value in ("table", "code")]
        whole = _spans(
            text, _subtract(rows_and_code, _without_labels(document, text)), document.language
        )
        cut = [_cut(text, span, chunk_ends(text[slice(*span)])) for span in whole]
        spans = sorted([*rows_and_code, *(piece for pieces in cut for piece in pieces)])
        ends = [(pieces[0][0], pieces[-1][1]) for pieces in cut if len(pieces) > 1]
        if chunked_length := sum(b - a for a, b in ends if not marks_over(document.kinds, a, b)):
            notes.append(NO_ENDS.format("the" if chunked_length > len(text) / 2 else "some of the"))
    else:
        starts = accumulate((len(sentence) + 1 for sentence in document.text), initial=0)
        spans = [(start, following - 1) for start, following in pairwise(starts)]
    return Split([text[start:end] for start, end in spans], spans, notes)


def _split_parts(digest: Document) -> Split:
    """Each source of a digest is split by its own rules. The joined text may have been blanked."""
    text, spans = joined(digest.text), list[Span]()
    for part in digest.parts:
        source, own = part.value, text[part.start : part.end]
        source = replace(source, text=own) if isinstance(source.text, str) else source
        spans += ((part.start + a, part.start + b) for a, b in split_document(source).spans)
    return Split([text[start:end] for start, end in spans], spans, [])


def split_sentences(passage: str | Sequence[str], language: str = "") -> list[str]:
    """The sentences of a text. A list is taken as already split."""
    if isinstance(passage, str):
        return [passage[start:end] for start, end in sentence_spans(passage, language)]
    return list(passage)


def sentence_spans(text: str, language: str = "") -> list[Span]:
    """Start and end offsets of each sentence, less the white space around it."""
    return _spans(text, [(0, len(text))], language)


def on_one_line(text: str) -> str:
    """The text with a space for each line break."""
    return _ANY_BREAK.sub(" ", text)


def _spans(text: str, regions: Iterable[Span], language: str) -> list[Span]:
    detector = BoundaryDetector(text, language_of(text, language))
    spans: list[Span] = []
    for region in regions:
        first = len(spans)
        for paragraph in _cut(text, region, paragraph_ends(text[slice(*region)])):
            sentences = _cut(text, paragraph, detector.ends(text[slice(*paragraph)]))
            if len(spans) > first and _ITEM_NUMBER.fullmatch(text, *spans[-1]):
                sentences[0] = spans.pop()[0], sentences[0][1]
            spans += sentences
    return spans


def _without_labels(document: Document, text: str) -> Iterator[Span]:
    """Each speaker's turn, and the text between turns other than their labels."""
    end = 0
    for turn in document.speakers:
        line = max(end, text.rfind("\n", end, end + len(text[end : turn.start].rstrip())) + 1)
        label = text[line : turn.start].rstrip()
        is_name = label.strip("[] \t:.,0123456789") == turn.value.rstrip(" .0123456789")
        is_label = is_name or label.endswith((":", "："))
        # The headers of pasted mail are one label of several lines.
        sender = text.rfind("From: ", end, turn.start)
        if sender >= 0 and text[sender + 5 : turn.start].lstrip(' "<').startswith(turn.value):
            line, is_label = sender, True
        yield end, line if is_label else turn.start
        yield turn.start, turn.end
        end = turn.end
    yield end, len(text)


def _subtract(excluded: Sequence[Span], regions: Iterable[Span]) -> Iterator[Span]:
    """The parts of the regions that lie outside the excluded spans."""
    for start, end in regions:
        first = bisect_right(excluded, start, key=itemgetter(1))
        for gap in excluded[first : bisect_left(excluded, end, key=itemgetter(0))]:
            yield start, max(start, gap[0])
            start = min(gap[1], end)
        yield start, end


def _cut(text: str, span: Span, offsets: Iterable[int]) -> list[Span]:
    """The parts of a span that are not blank, trimmed. Offsets count from its start."""
    parts = []
    for start, end in pairwise([span[0], *(span[0] + offset for offset in offsets), span[1]]):
        if part := text[start:end].lstrip():
            parts.append((end - len(part), end - len(part) + len(part.rstrip())))
    return parts
