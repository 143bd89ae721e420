"""Outputs beside the documents that they were written from."""

from collections.abc import Sequence
from pathlib import Path

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.evaluation.inputs.outputs import Output, read_outputs
from ctrlsum_plugin.evaluation.inputs.references import by_id
from ctrlsum_plugin.readers.corpus import CorpusFile, read_corpus

_MOST_NAMED = 10


def with_sources(path: Path, corpus: CorpusFile) -> list[tuple[Document, Output]]:
    """In the order of the outputs. Each source must have one, and each output a source."""
    content = read_outputs(path)
    if not isinstance(content, list) or not content:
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


def _named(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _MOST_NAMED:,} more" if len(ids) > _MOST_NAMED else ""
    return ", ".join(map(repr, ids[:_MOST_NAMED])) + more
