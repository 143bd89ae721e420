"""Split a conversation into utterances: sentences, each with its speaker."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ctrlsum_plugin.core.document import PROSE, Document, marks_over
from ctrlsum_plugin.text.disfluency import fluent, is_speech
from ctrlsum_plugin.text.sentences import Span, split_document
from ctrlsum_plugin.text.words import ngrams, words

_QUOTED_RUN = 6
"""A run of this many words that was seen before is taken for a quotation."""
_SHORT_REPLY = 4
_SIGN_OF_MAIL = re.compile(r"(?:^|\s)> |-{5}|_{5}| -- [A-Z]|\b(?:wrote|writes|Sent):|[Rr]egards,")
_CLUTTER = re.compile(
    r"\b(?:On|At) [^.?!]{0,60}\d.{0,90}?\b(?i:wrote|writes):|(?<!\S)\S{0,9}https?://\S+"
    r"|(?<!\S)[^\s@]+@\S+|[-_=*.~]{5,}|(?<!\S)>+"
)


class Utterance(NamedTuple):
    speaker: str
    """The name as a summary gives it. It is empty for text outside the turns."""
    text: str
    span: Span
    """The offsets in the document's text."""


def is_conversation(document: Document) -> bool:
    """Whether turns make up over a quarter of it. An article with a short interview fails this."""
    spoken = sum(turn.end - turn.start for turn in document.speakers)
    length = len(document.text) if isinstance(document.text, str) else sum(map(len, document.text))
    return len({turn.value for turn in document.speakers}) > 1 and 4 * spoken > length


def name_of(label: str) -> str:
    """Return `Ann Lee` for `Ann Lee (Sales)`, `Lee, Ann` and `Ann.Lee@example.org`."""
    name = re.sub(r"\s*\(.*\)", "", label).strip() or label
    if address := re.fullmatch(r"([^\W\d_]+)[._]([^\W\d_]+)@\S+", name):
        return " ".join(address.groups()).title()
    if inverted := re.fullmatch(r"([^\s,]+), ?([^\s,]+)(?: \w\.?)?", name):
        return name if inverted[2].endswith(".") else f"{inverted[2]} {inverted[1]}"
    return name


def utterances_of(document: Document) -> list[Utterance]:
    """Fillers are removed from speech, and quotations, links and signatures from mail."""
    sentences, spans, _ = split_document(document)
    names, is_spoken = _names(document), is_speech(document)
    found = []
    for sentence, span in zip(sentences, spans, strict=True):
        text = fluent(sentence) if is_spoken else " ".join(sentence.split())
        if text and all(kind in PROSE for kind in marks_over(document.kinds, *span)):
            label = "".join(marks_over(document.speakers, *span)[:1])
            found.append(Utterance(names.get(label, ""), text, span))
    is_pasted_mail = not is_spoken and any(_SIGN_OF_MAIL.search(one.text) for one in found)
    return list(_as_mail(found)) if is_pasted_mail else found


def _names(document: Document) -> dict[str, str]:
    """`Sam (Sales)` and `Sam (Legal)` keep their labels, or they would be taken for one."""
    names = {turn.value: name_of(turn.value) for turn in document.speakers}
    qualified = [name for label, name in names.items() if "(" in label]
    return {label: label if qualified.count(name) > 1 else name for label, name in names.items()}


def _as_mail(utterances: list[Utterance]) -> Iterator[Utterance]:
    """Drop the quotations in pasted mail, which would be attributed to whoever quotes them."""
    seen: set[tuple[str, ...]] = set()
    for speaker, turn in groupby(utterances, lambda one: one.speaker):
        for one in turn:
            runs = ngrams(words(one.text), _QUOTED_RUN)
            is_quoted = one.text.startswith(">") or 2 * sum(run in seen for run in runs) > len(runs)
            seen.update(runs)
            text = " ".join(_CLUTTER.sub(" ", _without_signature(one.text, speaker)).split())
            if text and not is_quoted and (_is_sentence(text) or len(words(text)) <= _SHORT_REPLY):
                yield one._replace(text=text)


def _without_signature(text: str, speaker: str) -> str:
    """Cut off a signature, which has no full stop before it and so joins the last sentence."""
    first = re.escape(speaker.partition(" ")[0] or "--")
    for found in re.finditer(rf"(?<!\S)(?:{first}\b|-- |[-_=*]{{5}}|(?i:regards|cheers),)", text):
        if not _is_sentence(_CLUTTER.sub(" ", text[found.end() :])):
            return text[: found.start()]
    return text


def _is_sentence(text: str) -> bool:
    """Whether most words are in lower case, unlike those of an address or a job title."""
    tokens = text.split()
    return 2 * sum(token[0].islower() for token in tokens[1:]) >= len(tokens) - 1 >= 0
