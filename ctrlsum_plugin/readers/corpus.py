"""A corpus's documents, whatever its format."""

import dataclasses
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.document import Document, Passage, as_record, joined, normalize_label
from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.core.limits import check_length, check_sentences
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.core.outputs import LABELS, OUTPUT_FIELDS
from ctrlsum_plugin.readers.builder import DocumentBuilder
from ctrlsum_plugin.readers.columns import Columns, main_fields, map_columns
from ctrlsum_plugin.readers.inputs import Part, open_source, parts_of, raise_if_error
from ctrlsum_plugin.readers.records import MissingColumn, Record, format_names
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.structure import structure_of, without_surrogates
from ctrlsum_plugin.readers.text_file import check_encoding, check_text

_HALF_A_CHARACTER = "half of a character, such as an emoji that was cut, was read as U+FFFD"


@dataclass(frozen=True)
class CorpusFile:
    """A corpus, which may be a folder, and the user's names for our fields."""

    path: Path
    columns: Columns = dataclasses.field(default_factory=dict)
    language: str = ""
    """If given, it overrides the language that each document states."""
    encoding: str = ""
    """If given, it overrides the encoding that each file declares."""
    blocks: Iterator[bytes] | None = None
    """If given, the content of an upload or a pipe, which `path` only names."""
    part: Part | None = None
    """If given, the only part of a folder to read."""

    def __post_init__(self) -> None:
        check_encoding(self.encoding)

    def __str__(self) -> str:
        return str(self.path)


def read_corpus(
    corpus: CorpusFile | Path,
    *,
    need_text: bool = True,
    references: bool = True,
    positions: Iterator[int | str] | None = None,
    on_error: Callable[[InputError], object] | None = None,
) -> Iterator[Document]:
    """Stream a corpus. A document with no `id` gets its position: from 0, or from `positions`.

    With `on_error`, each bad file or record is handed to it, and the stream goes on. A bad record
    keeps its position, so that mending it changes no other id. Without `references`, their
    columns may hold anything.
    """
    if not isinstance(corpus, CorpusFile):
        corpus = CorpusFile(corpus)
    spellings: dict[tuple[str, str], str] = {}
    positions, taken = positions or count(), set[str]()
    last_unnamed = ""
    for record in _records_and_errors(corpus, need_text, None):
        position = str(next(positions))
        try:
            values, place, _ = raise_if_error(record)
            values = values if references else {**values, **dict.fromkeys(OUTPUT_FIELDS)}
            # If other records have ids, a bare position could equal one of them.
            may_clash = "id" in values or position in taken
            document = document_from(values, place, f"#{position}" if may_clash else position)
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
            continue
        if document.id == position and not may_clash:
            last_unnamed = position
        elif document.id.isdigit():
            taken.add(document.id)
            if (len(document.id), document.id) <= (len(last_unnamed), last_unnamed):
                warn_once(f"{corpus}: an id may equal the position of a record with none; add ids")
        for name in filter(document.references.__contains__, LABELS):
            label = joined(document.references[name])
            first = spellings.setdefault((name, normalize_label(label).rstrip(".")), label)
            if first != label:
                warn_once(
                    f"{corpus}: {first!r} and {label!r} count as two {LABELS[name].plural}; "
                    "if they are one, spell them alike"
                )
        yield dataclasses.replace(document, language=corpus.language or document.language)


def read_records(
    corpus: CorpusFile, *, need_text: bool = True, extra: str | None = None
) -> Iterator[Record]:
    """A corpus's records under our names, unchecked. `extra` names one more column to expect."""
    return map(raise_if_error, _records_and_errors(corpus, need_text, extra))


def _records_and_errors(
    corpus: CorpusFile, need_text: bool, extra: str | None
) -> Iterator[Record | InputError]:
    """A reader yields an error for a bad record, and raises one when it cannot go on."""
    only = Part([corpus.path]) if corpus.blocks else corpus.part
    try:
        parts = [only] if only else parts_of(corpus.path)
    except (InputError, OSError) as error:
        yield InputError(one_line(error))
        return
    for part in parts:
        try:
            if part.is_mailbox:
                yield from _thread_records(part.paths, corpus)
            else:
                yield from _file_records(part.paths[0], corpus, need_text, extra, part.may_be_index)
        except InputError as error:
            yield error


def _thread_records(paths: list[Path], corpus: CorpusFile) -> Iterator[Record | InputError]:
    """The .eml files of one folder are read as one mailbox."""
    from ctrlsum_plugin.readers.formats.mail import Message, messages_in, thread_documents

    messages: list[Message] = []
    for path in paths:
        try:
            messages += messages_in(Source(path, {}, corpus.encoding))
        except InputError as error:
            yield error
    yield from _document_records(thread_documents(messages), corpus.columns)


def _document_records(
    found: DocumentBuilder | Iterable[DocumentBuilder | InputError], columns: Columns
) -> Iterator[Record | InputError]:
    """A record for each document in a file. Its id is the file's path."""
    for each in [found] if isinstance(found, DocumentBuilder) else found:
        if isinstance(each, InputError):
            yield each
        else:
            values = as_record(each.document()) | {"folder": Path(each.place).parent.name}
            yield Record(values | map_columns(values, columns), each.place)


def _file_records(
    path: Path, corpus: CorpusFile, need_text: bool, extra: str | None, may_be_index: bool
) -> Iterator[Record | InputError]:
    columns, known = corpus.columns, {extra: extra} if extra else {}
    known |= {field: field for field in main_fields()}
    known |= {name: field for field, name in columns.items()}
    text_name = columns.get("text", "text")
    source, reader = open_source(path, known, text_name, corpus.encoding, corpus.blocks)
    if not reader.is_corpus:
        yield from _document_records(reader.read(source), columns)
        return
    last, is_empty = None, True
    missing = set(columns.values())
    for record in reader.read(source):
        is_first, is_empty = is_empty, False
        if isinstance(record, InputError):
            yield record
        elif need_text and text_name not in record.values:
            error = MissingColumn(record.place, text_name, record.values)
            if is_first and may_be_index:
                warn_once(f"passed over {error}")
                return
            yield error
        else:
            last = record
            missing.difference_update(record.values)
            yield (Record(map_columns(record.values, columns), record.place) if columns else record)
    if is_empty:
        raise InputError(f"{path}: holds no documents; give it a line or a row for each")
    # This is no error, since the flag serves several files and a test set may have no summaries.
    if last is not None:
        for name in sorted(missing):
            warn_once(
                f"{path}: no '{name}' field (found: {format_names(last.values)}); check --columns"
            )


def document_from(record: Mapping[str, Any], place: str, position: int | str) -> Document:
    """Check a record's fields, and build its document."""
    outputs = {field: _passage(record, field, place) for field in OUTPUT_FIELDS}
    text = _passage(record, "text", place)
    structure = structure_of(record, text, place)
    name = _label(record, "id", place)
    if (text and text != record["text"]) or ("\ufffd" in name and name not in record["id"]):
        structure["notes"] = (*structure.get("notes", ()), _HALF_A_CHARACTER)
    return Document(
        id=name or str(position),
        text=text,
        references={field: value for field, value in outputs.items() if joined(value).strip()},
        place=place,
        **structure,
    )


def _label(record: Mapping[str, Any], field: str, place: str) -> str:
    value = record.get(field)
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"{place}: '{field}' must be a string or a number; convert or rename it")
    # Spreadsheets and data frames turn 7 into 7.0.
    label = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    label = without_surrogates(label)
    check_text(label, place)
    return label.strip()


def _passage(record: Mapping[str, Any], field: str, place: str) -> Passage:
    if field in LABELS:
        # macOS may store é as two characters.
        return unicodedata.normalize("NFC", _label(record, field, place))
    value = record.get(field)
    if value is None:
        return ""
    parts = value if isinstance(value, list) else [value]
    if not all(isinstance(part, str) for part in parts):
        raise InputError(f"{place}: '{field}' must be a string or a list of strings")
    parts = list(map(without_surrogates, parts))
    text = joined(parts)
    check_text(text, place)
    check_length(len(text), place)
    check_sentences(text, place)
    check_sentences(parts, place)
    return parts if isinstance(value, list) else text
