"""The table of readers. Each format has its own module in this package."""

from importlib import import_module
from typing import Any, NamedTuple

from ctrlsum_plugin.readers.source import Source


class Reader(NamedTuple):
    module: str
    """A module in this package. Its `read(source)` returns a `DocumentBuilder` or yields records.
    """
    suffixes: str
    signature: str = ""
    """A pattern for the start of the content, which identifies the format whatever the suffix."""
    is_corpus: bool = False

    def read(self, source: Source) -> Any:
        # The import is lazy, because a parser can take a second to load.
        return import_module(f"{__name__}.{self.module}").read(source)


READERS = (
    Reader("json", ".jsonl .ndjson .json", r'\s*(\[\s*)?\{\s*"', is_corpus=True),
    Reader("csv", ".csv .tsv .tab", is_corpus=True),
    Reader("parquet", ".parquet .pq", is_corpus=True),
    Reader("plain", ".txt .text"),
    Reader("markdown", ".md .markdown"),
    Reader("web", ".html .htm .xhtml", r"(?i)\s*(<[?!][^>]*>\s*){0,9}<(!doctype html|html)\b"),
    Reader("rst", ".rst .rest"),
    Reader("pdf", ".pdf", r"\s*%PDF-\d\.\d *[\r\n%]"),
    Reader(
        "office",
        ".docx .docm .pptx .pptm .ppsx .odt .epub",
        r"(?s)PK\x03\x04.*(word/document|ppt/presentation|epub\+zip|opendocument\.text)",
    ),
    Reader("office.rtf", ".rtf", r"\s*\{\\rtf"),
    Reader(
        "mail",
        ".eml .mbox .mbx",
        r"(From \S.*\n)?([\w-]+:.*\n([ \t].*\n)*){1,500}?(?i:message-id|mime-version):",
    ),
    Reader(
        "subtitles",
        ".srt .vtt",
        r"WEBVTT\s[^>]{0,9999}-->|\s*(\d+\s+\d+:|\[(\d+:)?)\d\d:\d\d[,.]\d+ *-->",
    ),
)
BY_SUFFIX = {suffix: reader for reader in READERS for suffix in reader.suffixes.split()}
