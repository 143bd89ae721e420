"""The interface that both kinds of model share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import overload

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.extraction.codes import parse_control
from ctrlsum_plugin.extraction.request import DEFAULT_SENTENCES, Request
from ctrlsum_plugin.readers.corpus import document_from


class Summarizer:
    """Made by `ctrlsum_plugin.load`."""

    @overload
    def summarize(  # type: ignore[overload-overlap]
        self,
        text_or_texts: str,
        control: str | None = ...,
        sentences: int | None = ...,
        *,
        words: int | None = ...,
        enforce: bool = ...,
    ) -> Summary: ...

    @overload
    def summarize(
        self,
        text_or_texts: Iterable[str | list[str]],
        control: str | None = ...,
        sentences: int | None = ...,
        *,
        words: int | None = ...,
        enforce: bool = ...,
    ) -> list[Summary]: ...

    def summarize(
        self,
        text_or_texts: str | Iterable[str | list[str]],
        control: str | None = None,
        sentences: int | None = None,
        *,
        words: int | None = None,
        enforce: bool = True,
    ) -> Summary | list[Summary]:
        """Summarize one text, or several: each a string, or a list of its sentences.

        The other arguments are a selector's. `control` is as `--control`, and no preference by
        default. Give `sentences` (3 by default) or `words`. With `enforce`, a summary meets the
        code wherever its document allows. Bad input raises `InputError`.
        """
        request = self._request(control, sentences, words, enforce)
        if isinstance(text_or_texts, Mapping) or not isinstance(text_or_texts, Iterable):
            raise InputError(f"give a string or a list of them, not {type(text_or_texts).__name__}")
        texts = [text_or_texts] if isinstance(text_or_texts, str) else text_or_texts
        documents = (document_from({"text": text}, f"text {i}", i) for i, text in enumerate(texts))
        summaries = [summary for _, summary in self._stream(documents, request)]
        return summaries[0] if isinstance(text_or_texts, str) else summaries

    def _request(
        self, control: str | None, sentences: int | None, words: int | None, enforce: bool
    ) -> Request:
        if sentences is not None and words is not None:
            raise InputError("give a number of sentences or of words, not both")
        if not isinstance(control, str | None):
            raise InputError(f"control must be a string such as 'position', not {control!r}")
        code = None if control is None else parse_control(control)
        return Request(code, DEFAULT_SENTENCES if sentences is None else sentences, words, enforce)

    def _stream(
        self, documents: Iterable[Document], request: Request
    ) -> Iterator[tuple[Document, Summary]]:
        """Each document with its summary, in order, holding only a few at a time."""
        raise NotImplementedError
