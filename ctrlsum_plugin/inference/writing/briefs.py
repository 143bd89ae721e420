"""Build the brief: the part of a document that a generator reads."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, groupby
from typing import NamedTuple

from ctrlsum_plugin.core.document import PROSE, Document, blanked, joined, prose_of
from ctrlsum_plugin.extraction.layout import layout_of
from ctrlsum_plugin.inference.conversation.briefing import conversation_briefs
from ctrlsum_plugin.inference.summarizer import Summarizer
from ctrlsum_plugin.inference.writing.options import GenerationOptions, Length
from ctrlsum_plugin.text.sentences import split_document
from ctrlsum_plugin.text.words import count_words

TOO_SHORT = "the text is too short to shorten, so it is its own summary"
NOTHING_SAID = "nothing was said that could be summarized"

SHORT_WORDS, _SHORT_CONVERSATION = 60, 15
"""A text of up to this many words is returned as its own summary."""
STEERED_WORDS = 80
"""The size of the brief under a control code or a topic. Given more, a generator ignores both."""
# A generator favours the start of what it reads, and writes no more than a few sentences well.
# So a long summary, or one of a long document, is written in chunks, each from a brief of its own.
_SUMMARY_WORDS_PER_CHUNK, _ABSTRACT_WORDS_PER_CHUNK = 80, 130
# These apply when no length is asked for.
_DOCUMENT_WORDS_PER_CHUNK, _MOST_CHUNKS, _DEFAULT_WORDS_PER_CHUNK = 2000, 3, 45


class Brief(NamedTuple):
    document_text: str
    chunks: list[str]
    """The texts that are read one by one, in the document's order. An empty document has none."""
    length: Length | None
    """The limit on the whole summary, or None if the generator decides."""
    notes: list[str]
    fixed_summary: list[str] | None = None
    """The summary's sentences, if they are already known."""
    guide: Callable[[], str] = str
    """Returns what candidates are compared with: the topic, or else the selector's summary."""
    speakers: list[str | None] | None = None
    """The speaker of each sentence of `fixed_summary`, if the document is a transcript."""
    extract: Callable[[Length], list[str]] | None = None
    """Returns the selector's own summary of that length."""


def whole_text(document: Document, options: GenerationOptions) -> Brief:
    """The whole text as one chunk, which the generator truncates to its limit."""
    text = joined(prose_of(document))
    return Brief(text, [text] if text.strip() else [], options.length_for(count_words(text)), [])


def of_conversation(document: Document, options: GenerationOptions, chunk_words: int) -> Brief:
    """A conversation's turns, under their speakers' names."""
    brief, about = whole_text(document, options), options.request.about.strip() or document.about
    if not brief.chunks:
        return brief
    size = count_words(brief.document_text)
    if size <= _SHORT_CONVERSATION and not about and (short := _if_short(document, brief, size)):
        return short
    words = brief.length.words if brief.length else None
    chunks = [
        chunk for chunk in conversation_briefs(document, words, about, chunk_words) if chunk.strip()
    ]
    return brief._replace(
        chunks=chunks, notes=[] if chunks else [NOTHING_SAID], guide=lambda: about
    )


def of_selection(
    document: Document,
    options: GenerationOptions,
    selector: Summarizer,
    chunk_words: int,
    is_abstract: bool = False,
) -> Brief:
    """The sentences that the selector picks. With `is_abstract`, the generator has learnt to write
    abstracts, and covers even a long document from one chunk."""
    brief, request = whole_text(document, options), options.request
    if not brief.chunks:
        return brief
    size, length = count_words(brief.document_text), brief.length
    about = request.about.strip() or document.about
    short = _if_short(document, brief, size)
    if short and not about:
        return short
    is_steered = request.control is not None or bool(about)
    if length:
        count = math.ceil(
            min(length.words, size)
            / (_ABSTRACT_WORDS_PER_CHUNK if is_abstract else _SUMMARY_WORDS_PER_CHUNK)
        )
    else:
        count = (
            1
            if is_steered or is_abstract
            else min(1 + size // _DOCUMENT_WORDS_PER_CHUNK, _MOST_CHUNKS)
        )
        length = Length(count * _DEFAULT_WORDS_PER_CHUNK) if count > 1 else None
    words = count * chunk_words
    if is_steered:
        words = min(words, max(STEERED_WORDS, round(1.5 * length.words) if length else 0))
    document = _for_prose(document)
    select = partial(
        selector.summarize,
        document,
        control=None if request.control is None else request.control.names,
        about=request.about,
        enforce=request.enforce,
    )
    picks = select(words=words)
    sentences = picks.sentences or []
    speakers = picks.speakers or [None] * len(sentences)
    turns = list(zip(speakers, sentences, strict=True))
    chunks = [_as_text(turns[start:end]) for start, end in _even_runs(sentences, count)]
    notes = [note for note in picks.notes if note not in document.notes]
    if about and not chunks:
        return brief._replace(chunks=[], notes=notes)
    if short:
        return short

    def guide() -> str:
        return about if is_steered or count > 1 else selector.summarize(document).text

    def extract(limit: Length) -> list[str]:
        found = select(sentences=limit.amount) if limit.in_sentences else select(words=limit.amount)
        texts = [" ".join(one.split()) for one in found.sentences or []]
        # A list item may depend on its heading for its meaning.
        headings = found.headings or [""] * len(texts)
        return [
            f"{head}: {text}" if head else text for head, text in zip(headings, texts, strict=True)
        ]

    return Brief(
        brief.document_text, chunks or brief.chunks, length, notes, guide=guide, extract=extract
    )


def _for_prose(document: Document) -> Document:
    """A generator cannot read rows or code, so where there is prose they are left out."""
    others = [mark for mark in document.kinds if mark.value not in PROSE]
    if isinstance(document.text, str) and (text := blanked(document.text, others)).strip():
        return replace(document, text=text)
    return document


def _if_short(document: Document, brief: Brief, size: int) -> Brief | None:
    """A brief with the document's own prose as its summary, if that is within the length."""
    length = brief.length or Length(SHORT_WORDS)
    if size > length.amount and not length.in_sentences:
        return None
    sentences, spans, _ = split_document(document)
    layout = layout_of(document, spans)
    kept = [n for n, sentence in enumerate(sentences) if sentence.strip()]
    if kinds := layout.kinds:
        prose = [n for n in kept if kinds[n] in PROSE]
        kept = prose or [n for n in kept if kinds[n] != "boilerplate"] or kept
    if not kept or (length.in_sentences and len(kept) > length.amount):
        return None
    return brief._replace(
        length=None,
        notes=[TOO_SHORT],
        fixed_summary=[sentences[n] for n in kept],
        speakers=[layout.speakers[n] or None for n in kept] if layout.speakers else None,
    )


def _even_runs(sentences: Sequence[str], count: int) -> list[tuple[int, int]]:
    """The start and end of at most `count` runs, with about as many words in each."""
    starts = list(accumulate(map(count_words, sentences), initial=0))
    runs = groupby(range(len(sentences)), lambda n: starts[n] * count // (starts[-1] + 1))
    return [(run[0], run[-1] + 1) for run in (list(numbers) for _, numbers in runs)]


def _as_text(turns: Sequence[tuple[str | None, str]]) -> str:
    return " ".join(
        (f"{speaker}: " if speaker else "") + " ".join(sentence for _, sentence in turn)
        for speaker, turn in groupby(turns, lambda pair: pair[0])
    )
