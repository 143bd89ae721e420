"""What a generator reads of a document: the sentences that the selector picks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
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
"""A text of no more words is no longer than its summary would be."""
STEERED_WORDS = 80
"""The brief under a code or a topic. From a longer one, a generator picks what it likes."""
# A generator favours the start of what it reads, and writes no more than a few sentences well.
# So a long summary, or one of a long document, is written in chunks, each from a brief of its own.
_WRITTEN_A_CHUNK, _ABSTRACT = 80, 130
_READ_A_CHUNK, _MOST_CHUNKS, _UNASKED_A_CHUNK = 2000, 3, 45


class Brief(NamedTuple):
    whole: str
    chunks: list[str]
    """In the document's order. There are none if it has no text."""
    length: Length | None
    """Of the summary of them all."""
    notes: list[str]
    ready: list[str] | None = None
    """The summary, if none need be written."""
    gist: Callable[[], str] = str
    """Gives what the summary should resemble: the topic, or else the selector's own summary."""
    speakers: list[str | None] | None = None
    """Of each sentence of `ready`, in a transcript."""


def opening(document: Document, options: GenerationOptions) -> Brief:
    """The whole text, of which a generator reads what it can."""
    text = joined(prose_of(document))
    return Brief(text, [text] if text.strip() else [], options.length_for(count_words(text)), [])


def spoken(document: Document, options: GenerationOptions, words_a_chunk: int) -> Brief:
    """A conversation's turns, under their speakers' names."""
    brief, about = opening(document, options), options.request.about.strip() or document.about
    if not brief.chunks:
        return brief
    size = count_words(brief.whole)
    if size <= _SHORT_CONVERSATION and not about and (short := _if_short(document, brief, size)):
        return short
    words = brief.length.words if brief.length else None
    chunks = [
        chunk
        for chunk in conversation_briefs(document, words, about, words_a_chunk)
        if chunk.strip()
    ]
    return brief._replace(chunks=chunks, notes=[] if chunks else [NOTHING_SAID], gist=lambda: about)


def selected(
    document: Document,
    options: GenerationOptions,
    selector: Summarizer,
    words_a_chunk: int,
    is_abstract: bool = False,
) -> Brief:
    """A generator that has learnt to write abstracts covers a long document from one brief."""
    brief, request = opening(document, options), options.request
    if not brief.chunks:
        return brief
    size, length = count_words(brief.whole), brief.length
    about = request.about.strip() or document.about
    short = _if_short(document, brief, size)
    if short and not about:
        return short
    is_steered = request.control is not None or bool(about)
    if length:
        count = math.ceil(
            min(length.words, size) / (_ABSTRACT if is_abstract else _WRITTEN_A_CHUNK)
        )
    else:
        count = 1 if is_steered or is_abstract else min(1 + size // _READ_A_CHUNK, _MOST_CHUNKS)
        length = Length(count * _UNASKED_A_CHUNK) if count > 1 else None
    words = count * words_a_chunk
    if is_steered:
        words = min(words, max(STEERED_WORDS, round(1.5 * length.words) if length else 0))
    document = _for_prose(document)
    picks = selector.summarize(
        document,
        control=None if request.control is None else request.control.names,
        words=words,
        about=request.about,
        enforce=request.enforce,
    )
    sentences = picks.sentences or []
    speakers = picks.speakers or [None] * len(sentences)
    turns = list(zip(speakers, sentences, strict=True))
    chunks = [_as_text(turns[start:end]) for start, end in _even_runs(sentences, count)]
    notes = [note for note in picks.notes if note not in document.notes]
    if about and not chunks:
        return brief._replace(chunks=[], notes=notes)
    if short:
        return short

    def gist() -> str:
        return about if is_steered or count > 1 else selector.summarize(document).text

    return Brief(brief.whole, chunks or brief.chunks, length, notes, gist=gist)


def _for_prose(document: Document) -> Document:
    """A generator cannot read rows or code, so where there is prose they are left out."""
    others = [mark for mark in document.kinds if mark.value not in PROSE]
    if isinstance(document.text, str) and (text := blanked(document.text, others)).strip():
        return replace(document, text=text)
    return document


def _if_short(document: Document, brief: Brief, size: int) -> Brief | None:
    """With its prose as the summary, if that is within the length."""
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
        ready=[sentences[n] for n in kept],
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
