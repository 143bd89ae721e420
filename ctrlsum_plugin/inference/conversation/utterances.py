"""A conversation as the sentences that each person said."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctrlsum_plugin.core.document import PROSE, Document, marks_over
from ctrlsum_plugin.text.disfluency import fluent, is_speech
from ctrlsum_plugin.text.sentences import Span, split_document
from ctrlsum_plugin.text.words import ngrams, words

_QUOTED_RUN = 6
"""So many words in a row are seldom written twice by chance."""
_MAIL_HEADER = re.compile(r"(?:^|\s)>|-{3,} ?Original Message|\b(?:wrote|writes):|\bSent: ")


class Utterance(NamedTuple):
    speaker: str
    """As a summary names them. It is empty for text that stands outside the turns."""
    text: str
    span: Span
    """Its place in the document's text."""


def is_conversation(document: Document) -> bool:
    """An article that holds a short interview is none."""
    spoken = sum(turn.end - turn.start for turn in document.speakers)
    length = len(document.text) if isinstance(document.text, str) else sum(map(len, document.text))
    return len({turn.value for turn in document.speakers}) > 1 and 4 * spoken > length


def name_of(label: str) -> str:
    """`Ann Lee` for `Ann Lee (Sales)`, `Lee, Ann` and `Ann.Lee@example.org`."""
    name = re.sub(r"\s*\(.*\)", "", label).strip() or label
    if address := re.fullmatch(r"([^\W\d_]+)[._]([^\W\d_]+)@\S+", name):
        return " ".join(address.groups()).title()
    if inverted := re.fullmatch(r"([^\s,]+), ?([^\s,]+)(?: \w\.?)?", name):
        return name if inverted[2].endswith(".") else f"{inverted[2]} {inverted[1]}"
    return name


def utterances_of(document: Document) -> list[Utterance]:
    """Speech loses its fillers, and mail what it quotes of earlier messages."""
    sentences, spans, _ = split_document(document)
    names, is_spoken = _names(document), is_speech(document)
    found = []
    for sentence, span in zip(sentences, spans, strict=True):
        text = fluent(sentence) if is_spoken else " ".join(sentence.split())
        if text and all(kind in PROSE for kind in marks_over(document.kinds, *span)):
            label = "".join(marks_over(document.speakers, *span)[:1])
            found.append(Utterance(names.get(label, ""), text, span))
    return found if is_spoken else list(_unquoted(found))


def _names(document: Document) -> dict[str, str]:
    """`Sam (Sales)` and `Sam (Legal)` keep their labels, or they would be taken for one."""
    names = {turn.value: name_of(turn.value) for turn in document.speakers}
    qualified = [name for label, name in names.items() if "(" in label]
    return {label: label if qualified.count(name) > 1 else name for label, name in names.items()}


def _unquoted(utterances: list[Utterance]) -> Iterator[Utterance]:
    """Quoted words would be given to whoever quotes them. Signatures repeat too, and so go."""
    seen: set[tuple[str, ...]] = set()
    is_mail = any(_MAIL_HEADER.search(one.text) for one in utterances)
    for one in utterances:
        runs = ngrams(words(one.text), _QUOTED_RUN) if is_mail else []
        is_quoted = is_mail and one.text.startswith(">")
        if not is_quoted and 2 * sum(run in seen for run in runs) <= len(runs):
            yield one
        seen.update(runs)
