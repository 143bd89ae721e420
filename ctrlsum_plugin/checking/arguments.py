"""Turn the arguments of `ctrlsum_plugin.check` and of the commands into sources and claims."""

import logging
from collections.abc import Iterable, Mapping
from functools import cache

from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.core.document import Document, Passage, joined
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.core.support import Support
from ctrlsum_plugin.readers.corpus import document_from
from ctrlsum_plugin.text.sentences import split_sentences

logger = logging.getLogger(__name__)
_shared_checker = cache(Checker)


def checked(
    text: Passage | Document, sentences: str | Iterable[str], model: str | None
) -> list[Support]:
    if text is None or sentences is None:
        raise InputError("check: give a text and its sentences, not None")
    if not isinstance(text, Document):
        text = document_from({"text": text}, "check", 0)
    if isinstance(sentences, Iterable) and not isinstance(sentences, str | dict):
        sentences = list(sentences)
    claims = document_from({"text": sentences}, "check's sentences", 0).text
    source = _shared_checker(model).source(text)
    for note in source.notes:
        logger.warning(note)
    return source.check(claims_in(claims, text.language))


def checked_summary(checker: Checker, document: Document, fields: Mapping[str, Passage]) -> Summary:
    """Check the `summary` and `headline` among `fields`. A `category` is passed through."""
    source = checker.source(document)
    sentences = claims_in(fields.get("summary", ""), document.language)
    headline = joined(fields.get("headline", "")) or None
    return Summary(
        sentences,
        category=joined(fields.get("category", "")) or None,
        headline=headline,
        notes=[*document.notes, *source.notes],
        support=source.supports(headline, sentences),
    )


def claims_in(summary: Passage, language: str = "") -> list[str]:
    """Split a summary into claims. A list is taken as it is, and a line break ends a claim."""
    if not isinstance(summary, str):
        return summary
    return [claim for line in summary.splitlines() for claim in split_sentences(line, language)]
