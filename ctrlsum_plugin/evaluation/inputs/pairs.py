"""Outputs beside the documents that they were written from."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.evaluation.inputs.outputs import Output, read_outputs
from ctrlsum_plugin.evaluation.inputs.plain_summary import read_plain_summary
from ctrlsum_plugin.evaluation.inputs.references import by_id
from ctrlsum_plugin.readers.corpus import CorpusFile, read_corpus
from ctrlsum_plugin.readers.formats import BY_SUFFIX
from ctrlsum_plugin.readers.source import suffix_of
from ctrlsum_plugin.readers.text_file import TextFile

_MOST_NAMED = 10

logger = logging.getLogger(__name__)


def with_sources(path: Path, corpus: CorpusFile) -> list[tuple[Document, Output]]:
    """Pair each output with its source, in the outputs' order. Neither may lack the other."""
    if str(path) == str(corpus.path) == "-":
        raise InputError("standard input can be the summary or the source, but not both; save one")
    content = read_outputs(path, corpus.encoding)
    if not isinstance(content, list):
        return [_plain_summary(path, content, corpus)]
    if not content:
        raise InputError(
            f"{path}: holds no outputs; give it a JSON object on each line, with an 'id' and a "
            "'summary' or a 'headline'"
        )
    for output in content:
        if output.fields.keys().isdisjoint(("summary", "headline")):
            raise InputError(f"{output.place}: no 'summary' and no 'headline' to check; add one")
    outputs = by_id(content, "keep one output a document")
    sources = by_id(read_corpus(corpus, references=False), "give each document its own id")
    faults = []
    if stray := [name for name in outputs if name not in sources]:
        faults.append(f"not in {corpus}: {_named(stray)}")
    if unanswered := [name for name in sources if name not in outputs]:
        faults.append(f"with no output: {_named(unanswered)}")
    if faults:
        raise InputError(
            f"{outputs[stray[0]].place if stray else path}: the ids do not match "
            f"({'; '.join(faults)}); give as --sources just the documents that were summarized"
        )
    return [(sources[output.id], output) for output in content]


def _plain_summary(path: Path, file: TextFile, corpus: CorpusFile) -> tuple[Document, Output]:
    place = "stdin" if str(path) == "-" else str(path)
    if BY_SUFFIX.get(suffix_of(path)) not in (None, BY_SUFFIX[".txt"], BY_SUFFIX[".md"]):
        raise InputError(f"{place}: a summary must be plain text or Markdown; save it as one")
    headline, claims, passed_over = read_plain_summary(file.text(), place, corpus.language)
    if not (headline or claims):
        raise InputError(f"{place}: holds no outputs and no sentence to check; give a summary")
    document, *others = islice(read_corpus(corpus, references=False), 2)
    if others:
        raise InputError(
            f"{place}: is one summary, but {corpus} holds several documents; name one, or give "
            "JSON Lines with an 'id' and a 'summary' for each"
        )
    if passed_over:
        note = f"not checked, as they claim nothing: {', '.join(map(repr, passed_over))}"
        logger.warning(f"{place}: {note}")
    return document, Output(document.id, {"headline": headline, "summary": claims}, None, place)


def _named(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _MOST_NAMED:,} more" if len(ids) > _MOST_NAMED else ""
    return ", ".join(map(repr, ids[:_MOST_NAMED])) + more
