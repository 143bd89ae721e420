"""Systems: the outputs of one or more files, checked and put in the references' order."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from ctrlsum_plugin.core.document import Document, Passage
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import LABELS, OUTPUT_FIELDS
from ctrlsum_plugin.evaluation.inputs.generate_log import GenerateLog, log_outputs, parse_log
from ctrlsum_plugin.evaluation.inputs.outputs import Output, read_outputs
from ctrlsum_plugin.evaluation.inputs.picks import running_text
from ctrlsum_plugin.evaluation.inputs.references import (
    Column,
    PreparedSplit,
    References,
    by_id,
    load_references,
)
from ctrlsum_plugin.readers.corpus import CorpusFile
from ctrlsum_plugin.readers.text_file import TextFile
from ctrlsum_plugin.text.sentences import split_document

logger = logging.getLogger(__name__)


@dataclass
class System:
    name: str
    fields: dict[str, Column] = field(default_factory=dict)
    indices: list[list[int]] | None = None


def load_systems(
    arguments: Sequence[str],
    corpus: CorpusFile | None,
    folder: Path | None = None,
    split: str | None = None,
    log_field: str | None = None,
    encoding: str = "",
) -> tuple[References, list[System]]:
    """Read each `PATH` or `NAME=PATH[,PATH...]`, and the documents they answer."""
    named = _name_systems(arguments)
    files = {path: _read(path, encoding) for path in dict.fromkeys(chain(*named.values()))}
    logs = [content for content in files.values() if isinstance(content, GenerateLog)]
    prepared = PreparedSplit(folder, split or _split_of(logs)) if folder else None
    references = load_references(corpus, prepared)
    systems = [System(name) for name in named]
    for system in systems:
        for path in named[system.name]:
            if isinstance(outputs := files[path], GenerateLog):
                outputs = log_outputs(outputs, prepared, log_field)
            _add(system, path, _align(path, outputs, references), references)
    return references, systems


def _name_systems(arguments: Sequence[str]) -> dict[str, list[Path]]:
    named: dict[str, list[Path]] = {}
    for argument in arguments:
        name, _, rest = argument.partition("=")
        # A file's own name may hold `=` or `,`.
        if not (name and rest) or Path(argument).exists():
            name, paths = argument, [argument]
        else:
            paths = [rest] if Path(rest).exists() else rest.split(",")
        if name in named:
            raise InputError(f"{name}: names two systems; name each its own way with NAME=PATH")
        named[name] = [Path(path) for path in paths]
    return named


def _read(path: Path, encoding: str) -> list[Output] | GenerateLog:
    content = read_outputs(path, encoding)
    if not isinstance(content, TextFile):
        if not content:
            raise InputError(f"{path}: holds no outputs; give it a line or a row for each document")
        return content
    lines = ((number, line) for number, line in content.lines() if line.strip())
    number, first = next(lines, (1, ""))
    log = parse_log(path, chain([(number, first)], lines))
    if not log.hypotheses:
        cause = "not a JSON object, and no D- line follows" if first else "the file is empty"
        raise InputError(
            f"{path}:{number}: {cause}; write one JSON object on each line, or save what "
            "fairseq-generate prints without --quiet"
        )
    return log


def _split_of(logs: Sequence[GenerateLog]) -> str | None:
    paths = {log.split: log.path for log in logs if log.split}
    if len(paths) > 1:
        found = ", ".join(f"{path} of '{split}'" for split, path in paths.items())
        raise InputError(f"the logs are of different splits ({found}); score each split alone")
    return next(iter(paths), None)


def _align(path: Path, outputs: Sequence[Output], references: References) -> list[Output]:
    known = {document.id for document in references.documents}
    if stray := next((output for output in outputs if output.id not in known), None):
        raise InputError(
            f"{stray.place}: id {stray.id!r} is not in {references.path}; "
            "score against the documents that were summarized"
        )
    found = by_id(outputs, "keep one output a document")
    if missing := [document for document in references.documents if document.id not in found]:
        raise InputError(
            f"{path}: id {missing[0].id!r} of {missing[0].place} is missing ({len(missing):,} of "
            f"{len(known):,} are); write an output for every document, even an empty one"
        )
    return [found[document.id] for document in references.documents]


def _add(system: System, path: Path, outputs: Sequence[Output], references: References) -> None:
    pairs = list(zip(outputs, references.documents, strict=True))
    fields = {
        name: [_field(name, *pair) for pair in pairs]
        for name in OUTPUT_FIELDS
        if any(name in output.fields for output in outputs)
    }
    if any(output.indices is not None for output in outputs):
        extracts = [_extract(*pair) for pair in pairs]
        _warn_of_other_sentences(outputs, extracts)
        system.indices = [output.indices or [] for output in outputs]
        fields.setdefault("summary", list(extracts))
    if not fields:
        raise InputError(
            f"{outputs[0].place}: no output in it; name one {', '.join(OUTPUT_FIELDS)} or indices"
        )
    if twice := fields.keys() & system.fields.keys():
        raise InputError(
            f"{path}: system '{system.name}' already has a {min(twice)}; "
            "join only files of different fields"
        )
    for name in LABELS:
        _warn_of_unknown_class(name, outputs, set(filter(None, references.column(name))))
    system.fields |= fields


def _field(name: str, output: Output, document: Document) -> Passage:
    if name not in output.fields and name in document.references:
        raise InputError(f"{output.place}: no '{name}', which other lines have; add it, or \"\"")
    return output.fields.get(name, "")


def _extract(output: Output, document: Document) -> list[str]:
    """The sentences that `indices` names; none if the references came without their text."""
    has_summary = bool(output.fields.get("summary"))
    if output.indices is None and has_summary:
        raise InputError(f"{output.place}: no 'indices', which other lines have; add them")
    sentences = split_document(document).sentences
    if not output.indices or (has_summary and not sentences):
        return []
    if max(output.indices) >= len(sentences):
        raise InputError(
            f"{output.place}: index {max(output.indices)} is past the {len(sentences)} sentences "
            f"at {document.place}; count from 0, or give that 'text' as the list you picked from"
        )
    return [sentences[index] for index in output.indices]


def _warn_of_other_sentences(outputs: Sequence[Output], extracts: Sequence[list[str]]) -> None:
    for output, extract in zip(outputs, extracts, strict=True):
        summary = running_text(output.fields.get("summary", extract))
        if not all(running_text(sentence) in summary for sentence in extract):
            logger.warning(
                "%s: 'indices' names sentences that are not in 'summary', so the selection "
                "figures may be wrong; count from 0, in the references' 'text'",
                output.place,
            )
            return


def _warn_of_unknown_class(name: str, outputs: Sequence[Output], known: set[str]) -> None:
    """A label that no reference has is often a known one spelled another way."""
    for output in outputs if known else ():
        if (label := output.fields.get(name)) and label not in known:
            logger.warning(
                f"{output.place}: no reference has the {name} {label!r}, so it counts as wrong"
            )
            return
