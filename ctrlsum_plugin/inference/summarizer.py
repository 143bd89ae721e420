"""The interface that every kind of model has."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from inspect import signature
from typing import Any, overload

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.extraction.codes import parse_control
from ctrlsum_plugin.extraction.request import DEFAULT_SENTENCES, Request
from ctrlsum_plugin.inference.digest.labels import by_source
from ctrlsum_plugin.inference.page import writer_page
from ctrlsum_plugin.readers.corpus import document_from
from ctrlsum_plugin.text.language import language_code

Text = str | list[str] | Document
Texts = str | Document | Iterable[Text]

NO_PER_SECTION = "a model that writes takes no per_section; leave that out"
NO_SECTIONS_TOGETHER = "a digest has no sections; leave out per_section or together"


class Summarizer:
    """`ctrlsum_plugin.load` creates it."""

    load_minutes: Callable[[], "Summarizer"] | None = None
    """Returns the model that answers `minutes=True`. Only the bundled models have one."""

    @overload
    def summarize(  # type: ignore[overload-overlap]
        self, text_or_texts: str | Document, *args: Any, **options: Any
    ) -> Summary: ...

    @overload
    def summarize(
        self, text_or_texts: Iterable[Text], *args: Any, **options: Any
    ) -> list[Summary]: ...

    def summarize(  # type: ignore[misc]
        self,
        text_or_texts: Texts,
        control: str | None = None,
        sentences: int | None = None,
        *,
        words: int | None = None,
        ratio: float | None = None,
        per_section: bool = False,
        about: str | None = None,
        together: bool = False,
        enforce: bool = True,
        language: str | None = None,
        headline_words: int | None = None,
        beam: int | None = None,
        consistent: bool | None = None,
        minutes: bool = False,
    ) -> Summary | list[Summary]:
        """Summarize one text, or several: each a string, a list of its sentences, or a document
        from `read`.

        `control` is as `--control`, and no preference by default. Give `sentences` (3 by default
        for a selector), `words`, or a `ratio` of the text's words; with `per_section` that is
        each section's length. `about` is a topic to keep to, in place of a document's own. With
        `enforce`, the picks meet the code wherever their document allows. `language`, such as
        "de", sets the rules for splitting sentences. With `together` the result is one digest of
        all the texts, whose offsets count in each sentence's own source. `minutes` gives the topics
        of a conversation in order, and takes no other option but `language`.

        `headline_words`, `beam` and `consistent` are for a model that writes, and are its own by
        default. With `consistent` its outputs are chosen together, and checked against the text.
        Bad input raises `InputError`.
        """
        results = self.stream(
            text_or_texts,
            control=control,
            sentences=sentences,
            words=words,
            ratio=ratio,
            per_section=per_section,
            about=about,
            together=together,
            enforce=enforce,
            language=language,
            headline_words=headline_words,
            beam=beam,
            consistent=consistent,
            minutes=minutes,
        )
        if together:
            return by_source(*next(results))
        summaries = [summary for _, summary in results]
        return summaries[0] if isinstance(text_or_texts, str | Document) else summaries

    def stream(
        self, texts: Texts, *, language: str | None = None, together: bool = False, **options: Any
    ) -> Iterator[tuple[Document, Summary]]:
        """Each document with its summary, in order, holding only a few at a time.

        It takes the keywords of `summarize`. With `together` it yields one pair: the texts joined
        into one document, in which the offsets count, and their digest.
        """
        if options.pop("minutes", False):
            refuse_options_with_minutes(options | {"together": together})
            return self._for_minutes().stream(texts, language=language)
        documents, request = _documents(texts, language), self._request(**options)
        if not together:
            return self._stream(documents, request)
        if options.get("per_section"):
            raise InputError(NO_SECTIONS_TOGETHER)
        # A writer needs a selector to pick what it reads from several documents.
        if getattr(self, "selector", self) is None:
            raise InputError(
                "this model reads a document's opening, so it makes no digest; "
                "leave out together, or export it with --brief-words"
            )
        return self._digest(documents, request)

    def _digest(
        self, documents: Iterable[Document], request: Any
    ) -> Iterator[tuple[Document, Summary]]:
        from ctrlsum_plugin.inference.digest.citing import with_sources
        from ctrlsum_plugin.inference.digest.joining import join

        for digest, summary in self._stream([join(documents)], request):
            yield digest, with_sources(digest, summary) if summary.sources is None else summary

    def page(self, texts: Texts, *, language: str | None = None, **options: Any) -> Iterator[str]:
        """The web page that `--format html` writes, in chunks. It takes the keywords of
        `summarize`."""
        if options.get("minutes") or options.get("together"):
            title = "Minutes" if options.get("minutes") else "Digest"
            return writer_page(self.stream(texts, language=language, **options), title)
        options.pop("minutes", None)
        options.pop("together", None)
        return self._page(_documents(texts, language), self._request(**options))

    def _for_minutes(self) -> "Summarizer":
        if not self.load_minutes:
            raise InputError("this model takes no minutes; use the bundled one, by naming no model")
        return self.load_minutes()

    def _request(
        self,
        control: str | None = None,
        sentences: int | None = None,
        words: int | None = None,
        ratio: float | None = None,
        per_section: bool = False,
        about: str | None = None,
        enforce: bool = True,
        headline_words: int | None = None,
        beam: int | None = None,
        consistent: bool | None = None,
    ) -> Any:
        """Check the options, and build the request that `_stream` and `_page` are given."""
        writing = {"headline_words": headline_words, "beam": beam, "consistent": consistent or None}
        if given := [name for name, value in writing.items() if value is not None]:
            raise InputError(
                f"a selector writes nothing, so it takes no {', '.join(given)}; "
                "leave that out, or use the model 'writer'"
            )
        if sum(length is not None for length in (sentences, words, ratio)) > 1:
            raise InputError("give only one of sentences, words and ratio")
        if not isinstance(control, str | None):
            raise InputError(f"control must be a string such as 'position', not {control!r}")
        return Request(
            None if control is None else parse_control(control),
            DEFAULT_SENTENCES if sentences is None else sentences,
            words,
            enforce,
            ratio=ratio,
            per_section=per_section,
            about="" if about is None else about,
        )

    def _stream(
        self, documents: Iterable[Document], request: Any
    ) -> Iterator[tuple[Document, Summary]]:
        raise NotImplementedError

    def _page(self, documents: Iterable[Document], request: Any) -> Iterator[str]:
        raise NotImplementedError


def refuse_options_with_minutes(options: Mapping[str, Any]) -> None:
    """Minutes take no options, so every other keyword of `summarize` must be at its default."""
    keywords = signature(Summarizer.summarize).parameters
    defaults = {name: keyword.default for name, keyword in keywords.items()}
    if given := [name for name, value in options.items() if value != defaults.get(name, ...)]:
        raise InputError(f"minutes take no {', '.join(given)}; leave that out")


def _documents(texts: Texts, language: str | None) -> Iterator[Document]:
    texts = [texts] if isinstance(texts, str | Document) else texts
    if isinstance(texts, Mapping) or not isinstance(texts, Iterable):
        raise InputError(f"give a string or a list of them, not {type(texts).__name__}")
    code = language_code(language)
    documents = (
        text if isinstance(text, Document) else document_from({"text": text}, f"text {i}", i)
        for i, text in enumerate(texts)
    )
    return (replace(each, language=code or each.language) for each in documents)
