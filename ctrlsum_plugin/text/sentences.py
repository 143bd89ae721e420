"""Sentence splitting that keeps the writer's characters and their offsets."""

import re
from collections.abc import Iterator, Sequence

import sentencex

_BLANK_LINE = re.compile(r"\n\s*\n")
_LINE_BREAK = re.compile(r"\n")
_LONE_BREAK = re.compile(r"(\S)[^\S\n]*\n[^\S\n]*(?=(\S))")
_STOP = re.compile(r"[.!?](?!\w)|[。！？]")
_ANY_BREAK = re.compile(r"(?<!\s)\s*[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]\s*")


def split_sentences(passage: str | Sequence[str]) -> list[str]:
    """The sentences of a text. A list is taken as already split."""
    if isinstance(passage, str):
        return [passage[start:end] for start, end in sentence_spans(passage)]
    return list(passage)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Start and end offsets of each sentence, less the white space around it."""
    spans = []
    for offset, paragraph in _paragraphs(text):
        # The English rules also know Japanese and Chinese stops.
        for boundary in sentencex.get_sentence_boundaries("en", paragraph):
            sentence = boundary["text"]
            if stripped := sentence.strip():
                start = offset + boundary["start_index"] + len(sentence) - len(sentence.lstrip())
                spans.append((start, start + len(stripped)))
    return spans


def on_one_line(text: str) -> str:
    """The text with a space for each line break."""
    return _ANY_BREAK.sub(" ", text)


def _paragraphs(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for gap in (_BLANK_LINE if is_hard_wrapped(text) else _LINE_BREAK).finditer(text):
        yield start, text[start : gap.start()]
        start = gap.end()
    yield start, text[start:]


def is_hard_wrapped(text: str) -> bool:
    """Whether lines often break inside a sentence, so that only a blank line ends one."""
    breaks = _LONE_BREAK.findall(text)
    inside = sum(before not in ".!?'\"’”" and after.islower() for before, after in breaks)
    # A transcript with no stops has only its lines to go by.
    return inside > len(breaks) / 4 and len(_STOP.findall(text)) > len(breaks) / 20
