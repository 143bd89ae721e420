"""A request's body, as JSON or as a form, read into a job."""

import inspect
import json
import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from python_multipart import create_form_parser

from ctrlsum_plugin import Document, InputError, Summarizer
from ctrlsum_plugin.core import notices
from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.core.limits import MAX_CHARACTERS, check_length
from ctrlsum_plugin.core.outputs import OUTPUT_FIELDS
from ctrlsum_plugin.core.terminal import printable
from ctrlsum_plugin.evaluation.inputs.plain_summary import read_plain_summary
from ctrlsum_plugin.readers.columns import parse_columns
from ctrlsum_plugin.readers.corpus import CorpusFile, document_from, read_corpus
from ctrlsum_plugin.readers.decompression import read_blocks
from ctrlsum_plugin.readers.records import format_names, make_record
from ctrlsum_plugin.readers.text_file import decode_text
from ctrlsum_plugin.serving.jobs import Job, RequestError
from ctrlsum_plugin.text.language import language_code

MAX_DOCUMENTS = 1_000
_MAX_CLAIM_CHARACTERS = 200_000
_PLACE = "the request"
# Memory grows with these, and is shared with other people's requests.
_BOUNDS: dict[str, dict[str, Any]] = {
    "beam": {"le": 32},
    "about": {"max_length": 2_000},
    **{name: {"le": MAX_CHARACTERS} for name in ("sentences", "words", "headline_words")},
}
_KEYWORDS: dict[str, Any] = {
    name: (keyword.annotation, Field(keyword.default, **_BOUNDS.get(name, {})))
    for name, keyword in inspect.signature(Summarizer.summarize).parameters.items()
    if keyword.default is not keyword.empty
}
_Passage = Annotated[Any, Field(json_schema_extra={"type": ["string", "array"]})]
_warnings: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


class _Source(BaseModel):
    model_config = ConfigDict(extra="forbid")
    text: _Passage = Field(None, description="The document, or a list of its sentences.")
    id: str | int | None = None
    columns: str | None = Field(None, description="For files, as `--columns`.")
    encoding: str = Field("", description="For files, as `--encoding`.")


class CheckArguments(_Source):
    summary: _Passage = Field(None, description="Plain text or Markdown, or a list of claims.")
    headline: str | None = None
    language: str | None = None


SummarizeArguments = create_model(
    "SummarizeArguments",
    __base__=_Source,
    documents=(list[Any] | None, Field(None, description="Several texts, or a corpus's records.")),
    model=(str | None, Field(None, description="One that /health lists; by default the first.")),
    **_KEYWORDS,
)


class Upload(NamedTuple):
    name: str
    content: bytes


class Body(NamedTuple):
    content_type: str
    content: bytes


def summarize_job(body: Body, models: Collection[str]) -> tuple[str, Job]:
    """The model that is asked for, by default the first, and its job."""
    given, files = _arguments(SummarizeArguments, *body)
    model = next(iter(models)) if given.model is None else given.model
    if model not in models:
        raise InputError(f"this server has no such model; it has {', '.join(models)}")
    options = given.model_dump(include=set(_KEYWORDS), exclude_defaults=True)
    records = given.documents
    if options.get("together") and isinstance(given.text, list) and records is None:
        # A digest of one document would mean nothing, so these are texts and not sentences.
        records, given.text = given.text, None
    return model, Job(_documents(given, files, records), options)


def check_job(body: Body) -> tuple[None, Job]:
    given, files = _arguments(CheckArguments, *body)
    document, *others = _documents(given, files, None)
    if others:
        raise InputError(f"{_PLACE}: a summary is checked against one document; send only one")
    fields = {"text": "", "summary": given.summary, "headline": given.headline}
    claims: dict[str, Passage] = document_from(fields, _PLACE, 0).references
    check_length(sum(len(joined(each)) for each in claims.values()), _PLACE, _MAX_CLAIM_CHARACTERS)
    if isinstance(summary := claims.get("summary"), str):
        headline, sentences, passed_over = read_plain_summary(summary, "summary", document.language)
        if "headline" in claims and headline:
            sentences.insert(0, headline)
        claims = {"headline": headline} | claims | {"summary": sentences}
        if passed_over:
            notices.warn_once(f"not checked, as they claim nothing: {format_names(passed_over)}")
    if not any(claims.values()):
        raise InputError(f"{_PLACE}: holds no sentence to check; give a `summary`")
    return None, Job([document], claims=claims)


@contextmanager
def warnings_collected() -> Iterator[list[str]]:
    """The readers' warnings name and quote a document, so they go to its sender and to no log."""
    found: list[str] = []
    notices.logger.addFilter(_collect)
    token = _warnings.set(found)
    try:
        yield found
    finally:
        _warnings.reset(token)
        notices.warn_once.cache_clear()


def _collect(record: logging.LogRecord) -> bool:
    if (found := _warnings.get()) is not None:
        found.append(record.getMessage())
    return found is None


def _arguments(schema: type[BaseModel], content_type: str, body: bytes) -> tuple[Any, list[Upload]]:
    kind = content_type.partition(";")[0].strip().lower()
    if kind not in ("application/json", "multipart/form-data"):
        raise RequestError(
            415, "send JSON with `Content-Type: application/json`, or a file as multipart/form-data"
        )
    is_json = kind == "application/json"
    values, files = (_json(body), []) if is_json else _form(content_type, body)
    try:
        return schema.model_validate(values, strict=is_json), files
    except ValidationError as error:
        fault = error.errors()[0]
        name = printable(format_names(map(str, fault["loc"][:1])))
        if fault["type"] == "extra_forbidden":
            known = ", ".join(schema.model_fields)
            raise InputError(f"{_PLACE}: unknown field '{name}'; the fields are {known}") from None
        raise InputError(f"{_PLACE}: '{name}': {fault['msg'].lower()}") from None


def _json(body: bytes) -> dict[str, Any]:
    try:
        values = json.loads(body)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "not UTF-8, nested too deep, or a number is too long")
        raise InputError(f'{_PLACE}: not valid JSON ({cause}); send {{"text": "..."}}') from None
    if not isinstance(values, dict):
        raise InputError(f'{_PLACE}: not a JSON object; send {{"text": "..."}}')
    return values


def _form(content_type: str, body: bytes) -> tuple[dict[str, str], list[Upload]]:
    """Starlette's own parser would write each large file to disk."""
    values, files, ends = dict[str, str](), list[Upload](), list[bool]()

    def add(name: str, value: str) -> None:
        if name in values:
            raise InputError(
                f"{_PLACE}: has '{printable(format_names([name]))}' twice; send it once"
            )
        values[name] = value

    def add_field(field: Any) -> None:
        if field.value:
            add(field.field_name.decode(), field.value.decode())

    def add_file(file: Any) -> None:
        # Only the last part of a name is kept, and nothing is opened by it.
        name = PureWindowsPath(printable(file.file_name.decode(errors="replace"))).name[-255:]
        content = file.file_object.getvalue()
        if file.field_name in (b"summary", b"headline"):
            add(file.field_name.decode(), decode_text(content, name))
        elif name or content:
            files.append(Upload(name if name.strip(".") else "upload", content))
        _check_count(len(files))

    config = dict.fromkeys(("MAX_MEMORY_FILE_SIZE", "MAX_FIELD_SIZE"), len(body))
    try:
        parser = create_form_parser(
            {"Content-Type": content_type.encode("latin-1")}, add_field, add_file, config
        )
        parser.on_end = lambda: ends.append(True)
        parser.write(body)
    except InputError:
        raise
    except ValueError:
        ends.clear()
    if not ends:
        raise InputError(f"{_PLACE}: the form is damaged, cut short or not UTF-8; send it again")
    return values, files


def _documents(given: Any, files: list[Upload], records: list[Any] | None) -> list[Document]:
    if (given.text is not None) + bool(files) + bool(records) != 1:
        raise InputError(f"{_PLACE}: give either `text`, or `documents`, or files as a form upload")
    if given.id is not None and given.text is None:
        raise InputError(f"{_PLACE}: `id` goes only with `text`; name each file or record instead")
    if (given.columns or given.encoding) and not files:
        raise InputError(f"{_PLACE}: `columns` and `encoding` are for files; leave them out")
    language = language_code(given.language)
    if files:
        found = _uploaded(files, given, language)
    else:
        found = _recorded(records or [{"id": given.id, "text": given.text}], language)
    documents, characters = list[Document](), 0
    for document in found:
        documents.append(document)
        _check_count(len(documents))
        check_length(characters := characters + len(joined(document.text)), _PLACE)
    if not documents:
        raise InputError(f"{_PLACE}: holds no documents; send a file that has text")
    return documents


def _uploaded(files: Iterable[Upload], given: Any, language: str) -> Iterator[Document]:
    positions, columns = count(), parse_columns(given.columns)
    for name, content in files:
        blocks = read_blocks(Path(name), content)
        corpus = CorpusFile(Path(name), columns, language, given.encoding, blocks)
        yield from read_corpus(corpus, references=False, positions=positions)


def _recorded(records: list[Any], language: str) -> Iterator[Document]:
    for position, record in enumerate(records):
        place = f"document {position}" if len(records) > 1 else _PLACE
        values = make_record(record if isinstance(record, dict) else {"text": record}, place).values
        # As for the command, a reference may hold anything.
        values |= dict.fromkeys(OUTPUT_FIELDS)
        if values.get("text") is None:
            raise InputError(f"{place}: has no 'text'; add it")
        yield document_from(values | ({"language": language} if language else {}), place, position)


def _check_count(documents: int) -> None:
    if documents > MAX_DOCUMENTS:
        raise InputError(
            f"{_PLACE}: more than the limit of {MAX_DOCUMENTS:,} documents; send them in parts"
        )
