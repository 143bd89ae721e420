"""Summarize with a multi-task model."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from ctrlsum_plugin.core.document import Document, joined, without_captions
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.summary import NO_TEXT, Summary
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.generation.codec import Codec, Example
from ctrlsum_plugin.generation.generator import Generator
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.generation.writing import write_outputs
from ctrlsum_plugin.inference.page import writer_page
from ctrlsum_plugin.inference.summarizer import Summarizer

_BATCH = 32


class Writer(Summarizer):
    def __init__(
        self, network: Generator, codec: Codec, searches: Mapping[str, SearchConfig]
    ) -> None:
        self._network, self._codec, self._searches = network, codec, searches

    def _request(self, enforce: bool = True, **options: Any) -> Request:  # type: ignore[override]
        if given := [
            name for name, value in options.items() if value is not None and value is not False
        ]:
            raise InputError(f"a multi-task model takes no {', '.join(given)}; leave that out")
        return Request()

    def _page(self, documents: Iterable[Document], request: Request) -> Iterator[str]:
        return writer_page(self._stream(documents, request))

    def _stream(
        self, documents: Iterable[Document], request: Request
    ) -> Iterator[tuple[Document, Summary]]:
        remaining = iter(documents)
        while batch := list(islice(remaining, _BATCH)):
            examples = [self._codec.encode(without_captions(document), {}) for document in batch]
            outputs = write_outputs(self._network, self._codec, examples, self._searches)
            for row, (document, example) in enumerate(zip(batch, examples, strict=True)):
                best: dict[str, Any] = {name: found[row][0].text for name, found in outputs.items()}
                sentences = best.pop("summary", None)
                notes = [*document.notes, *self._notes(example)]
                others = {key: joined(best.pop(key)) for key in [*best] if key not in vars(Summary)}
                yield document, Summary(sentences, **best, notes=notes, other_outputs=others)

    def _notes(self, example: Example) -> list[str]:
        if example.truncated:
            return [f"this model reads only a document's first {self._codec.limits['text']} tokens"]
        return [NO_TEXT] if len(example.source) == 1 else []
