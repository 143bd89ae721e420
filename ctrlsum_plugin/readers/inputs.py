"""Which files a command is given, and which reader each one needs."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_NESTING, too_deep
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.readers.formats import BY_SUFFIX, READERS, Reader
from ctrlsum_plugin.readers.formats.csv import starts_as_table
from ctrlsum_plugin.readers.records import Record
from ctrlsum_plugin.readers.source import Source, suffix_of
from ctrlsum_plugin.readers.text_file import TextFile, check_encoding, is_unicode

# Some of these would be read without an error, and summarized as nonsense.
_REMEDIES = {
    **dict.fromkeys((".doc", ".pages"), "save it as .docx, PDF or text"),
    **dict.fromkeys((".ppt", ".odp"), "save it as .pptx or PDF"),
    ".msg": "save it as .eml or text",
    ".xml": "save it as PDF or text",
    **dict.fromkeys((".mht", ".mhtml", ".webarchive"), "save the page as HTML"),
    **dict.fromkeys(
        (".xls", ".xlsx", ".ods"), "save it as CSV if each row is a document, else as PDF"
    ),
    **dict.fromkeys((".tar", ".tgz", ".zip", ".7z"), "unpack it, and name the folder"),
}
_PLAIN, _PAGE, _TABLE = (BY_SUFFIX[suffix] for suffix in (".txt", ".html", ".csv"))


def check_path(path: Path) -> None:
    """Refuse a missing path or an unreadable format, without opening the file."""
    if str(path) != "-" and not path.exists():
        raise InputError(f"{path}: no such file or folder; check the path")
    if not path.is_dir():
        _check_suffix(path)


class Part(NamedTuple):
    """A part of a corpus that can be read independently of the rest."""

    paths: list[Path]
    """One file, or all the .eml files of one folder."""
    is_mailbox: bool = False
    may_be_index: bool = False
    """Whether the folder also holds documents, so that a table with no text may be their index."""


def parts_of(path: Path) -> list[Part]:
    if not path.is_dir():
        return [Part([path])]
    files, parts = files_in(path), dict[Path, Part]()
    has_documents = any(map(_is_document_file, files))
    for file in files:
        is_mail = suffix_of(file) == ".eml"
        part = parts.setdefault(file.parent if is_mail else file, Part([], is_mail, has_documents))
        part.paths.append(file)
    return list(parts.values())


def _is_document_file(path: Path) -> bool:
    reader = BY_SUFFIX.get(suffix_of(path))
    return reader is not None and not reader.is_corpus


def files_in(folder: Path) -> list[Path]:
    """The files that can be read under a folder, in order of path."""
    files, root = list(_walk(folder, 0)), os.path.realpath(folder)
    # A folder from someone else must not be able to bring the user's own files into a summary.
    links = filter(Path.is_symlink, files)
    if outward := {link for link in links if not Path(os.path.realpath(link)).is_relative_to(root)}:
        warn_once(
            f"{folder}: passed over {len(outward)} link(s) that lead out of the folder, "
            f"as {min(outward)}; name a link itself to read it"
        )
    files = [path for path in files if path not in outward]
    readable = [path for path in files if suffix_of(path) in BY_SUFFIX and path.is_file()]
    if not readable:
        raise InputError(
            f"{folder}: holds no corpus or document of a known suffix; name the files to read"
        )
    if others := sorted(set(files).difference(readable)):
        warn_once(f"{folder}: passed over {len(others)} file(s) of other kinds, as {others[0]}")
    return readable


def open_source(
    path: Path,
    known: Mapping[str, str],
    key: str,
    encoding: str = "",
    blocks: Iterator[bytes] | None = None,
    fallback_encoding: str = "",
) -> tuple[Source, Reader]:
    """Open a file and choose its reader. A signature in the content overrides the suffix.

    `known` maps the column names that identify a table's header to their fields. A file with no
    table's suffix is a table only if its first line has the column `key`.
    """
    _check_suffix(path)
    source = Source(path, known, encoding, blocks)
    if fallback_encoding and not is_unicode(source.first_block):
        source.encoding = fallback_encoding
    named = BY_SUFFIX.get(source.suffix, _PLAIN)
    for reader in READERS:
        may_overrule = reader.is_corpus or not named.is_corpus
        if may_overrule and reader.signature and re.match(reader.signature, source.opening):
            return source, reader
    is_table = named is _PLAIN and starts_as_table(source.file.opening, key)
    return source, _TABLE if is_table else named


def open_outputs(
    path: Path, known: Mapping[str, str], encoding: str = ""
) -> Iterator[Record] | TextFile:
    """The records of an outputs file or, if it is not made of records, its text.

    `encoding` applies only if the file is not Unicode, because we write outputs in UTF-8 whatever
    the encoding of their sources.
    """
    check_encoding(encoding)
    source, reader = open_source(path, known, "id", fallback_encoding=encoding)
    return map(raise_if_error, reader.read(source)) if reader.is_corpus else source.file


def raise_if_error(record: Record | InputError) -> Record:
    if isinstance(record, InputError):
        raise record
    return record


def _walk(folder: Path, depth: int) -> Iterator[Path]:
    """Skip hidden files, our manifests, and what Word or a browser saves beside a file."""
    if depth > MAX_NESTING:
        raise too_deep(str(folder))
    paths = sorted(folder.iterdir())
    parts = {f"{path.stem}_files" for path in paths if BY_SUFFIX.get(suffix_of(path)) is _PAGE}
    for path in paths:
        if path.name.startswith((".", "~$")) or path.name == "ctrlsum.json" or path.name in parts:
            continue
        # A link to a folder may form a loop. It is counted among the files passed over.
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path, depth + 1)
        else:
            yield path


def _check_suffix(path: Path) -> None:
    suffix = suffix_of(path)
    if suffix in _REMEDIES and suffix not in BY_SUFFIX:
        raise InputError(f"{path}: cannot read a {suffix} file; {_REMEDIES[suffix]}")
