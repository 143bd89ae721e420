"""The records in whatever a command is given: a corpus, a document, a folder or stdin."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_NESTING, check_sentences, too_deep
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.readers.formats.json import json_records
from ctrlsum_plugin.readers.formats.parquet import parquet_records
from ctrlsum_plugin.readers.formats.table import starts_as_table, table_records
from ctrlsum_plugin.readers.lines import TextFile
from ctrlsum_plugin.readers.records import Record

_CORPORA = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    ".csv": "csv",
}
_DOCUMENTS = {
    **dict.fromkeys((".txt", ".text", ".rst"), "text"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "page"),
}
# Some of these would be read without an error, and summarized as nonsense.
_REMEDIES = {
    **dict.fromkeys((".pdf", ".doc", ".docx", ".odt", ".rtf", ".xml", ".epub"), "save it as text"),
    **dict.fromkeys((".mht", ".mhtml", ".webarchive"), "save the page as HTML"),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), "save it as CSV"),
    **dict.fromkeys((".tar", ".tgz", ".zip", ".7z"), "unpack it, and name the folder"),
}
_COMPRESSED = {".gz", ".gzip", ".bz2", ".xz", ".zst"}
_RULE = re.compile(r"^[ \t]*[-=~*_#^+]{3,}[ \t]*$", re.MULTILINE)
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_PAGE = re.compile(r"\s*(<[?!][^>]*>\s*){0,9}<(!doctype html|html)\b", re.IGNORECASE)


def check_path(path: Path) -> None:
    """Find the mistakes that show without reading."""
    if str(path) != "-" and not path.exists():
        raise InputError(f"{path}: no such file or folder; check the path")
    if not path.is_dir():
        _check_suffix(path)


def is_document_file(path: Path) -> bool:
    return _suffix(path) in _DOCUMENTS


def files_in(folder: Path) -> list[Path]:
    """The files that can be read under a folder, in order of path."""
    files = list(_walk(folder, 0))
    readable = [path for path in files if _suffix(path) in _CORPORA | _DOCUMENTS and path.is_file()]
    if not readable:
        raise InputError(
            f"{folder}: holds no corpus, text, Markdown or HTML file; name the files to read"
        )
    if others := sorted(set(files).difference(readable)):
        warn_once(f"{folder}: passed over {len(others)} file(s) of other kinds, as {others[0]}")
    return readable


def open_input(path: Path, known: Mapping[str, str], key: str) -> Iterator[Record] | TextFile:
    """A file's records or, if it is not made of records, the file.

    A table's header is told by the `known` names, which map to their fields. Where the file's
    name does not show it to be a table, its first line must hold `key`.
    """
    _check_suffix(path)
    kind = _CORPORA.get(_suffix(path))
    if kind == "parquet":
        return parquet_records(path)
    file = TextFile(path)
    if kind == "json" or _JSON.match(file.opening):
        return json_records(file)
    is_markup = _DOCUMENTS.get(_suffix(path), "text") != "text"
    if kind or (not is_markup and starts_as_table(file.opening, key)):
        return table_records(file, known, tabs=kind == "tsv")
    return file


def document_record(file: TextFile) -> Record:
    """A file that is one document. Its id is its path."""
    # A file's name need not be UTF-8, but what we print must be.
    name = os.fsencode(file.path).decode(errors="backslashreplace")
    name = "stdin" if name == "-" else name
    values = {"id": name, "text": _prose(file, name), "folder": Path(name).parent.name}
    return Record(values, name)


def _prose(file: TextFile, place: str) -> str:
    """Each parser is imported only when it is needed: they take up to a second."""
    kind, source = _DOCUMENTS.get(_suffix(file.path)), file.text()
    if kind == "page" or _PAGE.match(source):
        from ctrlsum_plugin.readers.formats.page import page_text

        return page_text(source, place)
    if kind == "markdown":
        from ctrlsum_plugin.readers.formats.markdown import markdown_text

        return markdown_text(source, place)
    from ctrlsum_plugin.text.wrapping import unwrapped

    check_sentences(source, place)
    return unwrapped(_RULE.sub("", source))


def _walk(folder: Path, depth: int) -> Iterator[Path]:
    """Everything but hidden files, our manifests, and what a browser saves beside a page."""
    if depth > MAX_NESTING:
        raise too_deep(str(folder))
    paths = sorted(folder.iterdir())
    parts = {f"{path.stem}_files" for path in paths if _DOCUMENTS.get(_suffix(path)) == "page"}
    for path in paths:
        if path.name.startswith(".") or path.name == "ctrlsum.json" or path.name in parts:
            continue
        # A link to a folder may form a loop. It is counted among the files passed over.
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path, depth + 1)
        else:
            yield path


def _check_suffix(path: Path) -> None:
    if remedy := _REMEDIES.get(_suffix(path)):
        raise InputError(f"{path}: cannot read a {_suffix(path)} file; {remedy}")


def _suffix(path: Path) -> str:
    name = path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path
    return name.suffix.lower()
