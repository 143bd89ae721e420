"""A corpus's documents, whatever its format."""

import dataclasses
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ctrlsum_plugin.data.columns import FIELDS, OUTPUT_FIELDS, Columns, renamed
from ctrlsum_plugin.data.inputs import document_record, files_in, is_document_file, open_input
from ctrlsum_plugin.data.limits import check_length, check_sentences
from ctrlsum_plugin.data.lines import TextFile, check_text
from ctrlsum_plugin.data.notices import warn_once
from ctrlsum_plugin.data.records import MissingColumn, Record, listed
from ctrlsum_plugin.errors import InputError

SPLITS = ("train", "valid", "test")

Passage = str | list[str]
"""Running text, or text that is already split into sentences."""


@dataclass(frozen=True)
class Document:
    id: str
    text: Passage
    references: dict[str, Passage]
    """The fields of `OUTPUT_FIELDS` that this document has, blank ones left out."""
    place: str
    """File and line, for messages."""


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
    spellings: dict[str, str] = {}
    positions = positions or count()
    for record in read_records(corpus, need_text=need_text):
        document = document_from(record.values, record.place, next(positions))
        if category := joined(document.references.get("category", "")):
            first = spellings.setdefault(folded(category).rstrip("."), category)
            if first != category:
                warn_once(
                    f"{corpus}: {first!r} and {category!r} count as two categories; "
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
    content = open_input(path, known, text_name)
    if isinstance(content, TextFile):
        record = document_record(content)
        yield record._replace(values=record.values | renamed(record.values, columns))
        return
    last = None
    unseen = set(columns.values())
    for record in content:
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


def parse_fields(text: str, flag: str) -> list[str]:
    """Read `headline,summary` into output fields, shortest first."""
    names = {name.strip().lower() for name in text.split(",")}
    if unknown := names.difference(OUTPUT_FIELDS):
        raise InputError(f"{flag}: unknown output '{min(unknown)}'; use {', '.join(OUTPUT_FIELDS)}")
    return [field for field in OUTPUT_FIELDS if field in names]


def parse_field_numbers(text: str, flag: str) -> dict[str, float]:
    """Read `headline=0.2,summary=1` into a number, not negative, for each field named."""
    numbers = {}
    for part in filter(str.strip, text.split(",")):
        name, _, number = part.partition("=")
        if not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-?\d)?", number.strip()):
            raise InputError(f"{flag}: cannot read '{part}'; write it like headline=2,summary=1")
        numbers[parse_fields(name, flag)[0]] = float(number)
    return numbers


def joined(passage: Passage) -> str:
    """A passage as running text."""
    return passage if isinstance(passage, str) else " ".join(passage)


def folded(label: str) -> str:
    """A label as it is compared, whatever its letter case, character width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def json_line(record: Mapping[str, Any]) -> str:
    """A record as one line of a corpus or outputs file, with its line ending."""
    return json.dumps(record, ensure_ascii=False) + "\n"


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
    if field == "category":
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
