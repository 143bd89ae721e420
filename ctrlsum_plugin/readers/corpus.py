"""A corpus's documents, whatever its format."""

import dataclasses
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.document import Document, Passage, folded, joined
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import check_length, check_sentences
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.core.outputs import LABELS, OUTPUT_FIELDS
from ctrlsum_plugin.readers.columns import FIELDS, Columns, renamed
from ctrlsum_plugin.readers.inputs import document_record, files_in, is_document_file, open_source
from ctrlsum_plugin.readers.lines import check_text
from ctrlsum_plugin.readers.records import MissingColumn, Record, listed


@dataclass(frozen=True)
class CorpusFile:
    """A corpus, which may be a folder, and the user's names for our fields."""

    path: Path
    columns: Columns = dataclasses.field(default_factory=dict)

    def __str__(self) -> str:
        return str(self.path)


def read_corpus(
    corpus: CorpusFile | Path, *, need_text: bool = True, positions: Iterator[int] | None = None
) -> Iterator[Document]:
    """Stream a corpus. A document with no `id` gets its position: from 0, or from `positions`."""
    if not isinstance(corpus, CorpusFile):
        corpus = CorpusFile(corpus)
    spellings: dict[tuple[str, str], str] = {}
    positions = positions or count()
    for record in read_records(corpus, need_text=need_text):
        document = document_from(record.values, record.place, next(positions))
        for name in filter(document.references.__contains__, LABELS):
            label = joined(document.references[name])
            first = spellings.setdefault((name, folded(label).rstrip(".")), label)
            if first != label:
                warn_once(
                    f"{corpus}: {first!r} and {label!r} count as two {LABELS[name].plural}; "
                    "if they are one, spell them alike"
                )
        yield document


def read_records(
    corpus: CorpusFile, *, need_text: bool = True, extra: str | None = None
) -> Iterator[Record]:
    """A corpus's records under our names, unchecked. `extra` is a column of the caller's."""
    if not corpus.path.is_dir():
        yield from _file_records(corpus.path, corpus.columns, need_text, extra)
        return
    files = files_in(corpus.path)
    has_documents = any(map(is_document_file, files))
    for path in files:
        records = _file_records(path, corpus.columns, need_text, extra)
        try:
            yield next(records)
        except MissingColumn as error:
            # A table among documents is often their index.
            if not has_documents:
                raise
            warn_once(f"passed over {error}")
        yield from records


def _file_records(
    path: Path, columns: Columns, need_text: bool, extra: str | None
) -> Iterator[Record]:
    known = {extra: extra} if extra else {}
    known |= {field: field for field in FIELDS} | {name: field for field, name in columns.items()}
    text_name = columns.get("text", "text")
    source, reader = open_source(path, known, text_name)
    if not reader.is_corpus:
        record = document_record(source, reader)
        yield record._replace(values=record.values | renamed(record.values, columns))
        return
    last = None
    unseen = set(columns.values())
    for record in reader.read(source):
        last = record
        if need_text and text_name not in record.values:
            raise MissingColumn(record.place, text_name, record.values)
        unseen.difference_update(record.values)
        yield Record(renamed(record.values, columns), record.place) if columns else record
    if last is None:
        raise InputError(f"{path}: holds no documents; give it a line or a row for each")
    # Not an error, since the flag serves several files and a test set may have no summaries.
    for name in sorted(unseen):
        warn_once(f"{path}: no '{name}' field (found: {listed(last.values)}); check --columns")


def document_from(record: Mapping[str, Any], place: str, position: int) -> Document:
    """Check one record's fields."""
    outputs = {field: _passage(record, field, place) for field in OUTPUT_FIELDS}
    return Document(
        id=_label(record, "id", place) or str(position),
        text=_passage(record, "text", place),
        references={field: value for field, value in outputs.items() if joined(value).strip()},
        place=place,
    )


def _label(record: Mapping[str, Any], field: str, place: str) -> str:
    value = record.get(field)
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"{place}: '{field}' must be a string or a number")
    # Spreadsheets and data frames turn 7 into 7.0.
    label = str(int(value) if isinstance(value, float) and value.is_integer() else value)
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
    text = joined(value)
    check_text(text, place)
    check_length(len(text), place)
    check_sentences(text, place)
    check_sentences(parts, place)
    return value
