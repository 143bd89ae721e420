"""Summarize with a generator: brief it, draft each output, choose, and check."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.core.batching import batches_of
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import LABELS
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.generation.drafting import Drafter
from ctrlsum_plugin.generation.search import Candidate, SearchConfig
from ctrlsum_plugin.inference.page import writer_page
from ctrlsum_plugin.inference.summarizer import NO_PER_SECTION, Summarizer
from ctrlsum_plugin.inference.writing import briefs
from ctrlsum_plugin.inference.writing.editing import Editor, Part
from ctrlsum_plugin.inference.writing.lengths import headline_search, summary_search
from ctrlsum_plugin.inference.writing.order import Length, Order, Style
from ctrlsum_plugin.text.language import language_of

BATCH = 32
_BATCHES_SORTED = 2


@dataclass(frozen=True, eq=False, repr=False)
class Writer(Summarizer):
    drafter: Drafter
    searches: Mapping[str, SearchConfig]
    style: Style
    selector: Summarizer | None = None
    """It picks the briefs, if the style has them."""
    batch_size: int = BATCH
    checker: Checker = field(default_factory=Checker)

    def _request(  # type: ignore[override]
        self,
        headline_words: int | None = None,
        beam: int | None = None,
        consistent: bool | None = None,
        **options: Any,
    ) -> Order:
        if options.get("per_section"):
            raise InputError(NO_PER_SECTION)
        for name in ("control", "about"):
            if options.get(name) is not None and not self.selector:
                raise InputError(
                    f"this model reads a document's opening, so it takes no {name}; "
                    "leave that out, or export it with --brief-words"
                )
        lengths = {"headline_words": headline_words} | options
        for name in ("headline_words", "sentences", "words", "ratio"):
            output = "headline" if name == "headline_words" else "summary"
            if lengths.get(name) is not None and output not in self.searches:
                raise InputError(f"this model writes no {output}; leave out {name}")
        return Order(
            super()._request(**options),
            options.get("sentences") is not None,
            self.style.headline_words or None if headline_words is None else headline_words,
            beam,
            self.style.consistent if consistent is None else consistent,
        )

    def _page(self, documents: Iterable[Document], request: Order) -> Iterator[str]:
        return writer_page(self._stream(documents, request))

    def _stream(
        self, documents: Iterable[Document], request: Order
    ) -> Iterator[tuple[Document, Summary]]:
        remaining = iter(documents)
        outputs, redraft = list(self.searches), self.drafter.redraft
        editor = Editor(request, self.style, outputs, self.checker, self._classify, redraft)
        while window := list(islice(remaining, _BATCHES_SORTED * self.batch_size)):
            briefed = [self.brief(document, request) for document in window]
            parts = [self._parts(brief, request) for brief in briefed]
            self._draft([part for own in parts for part in own])
            for document, brief, own in zip(window, briefed, parts, strict=True):
                notes = [*document.notes, *brief.notes, *self._notes(document, own)]
                yield document, editor.edit(document, brief, own, notes)

    def brief(self, document: Document, order: Order | None = None) -> briefs.Brief:
        order = order or self._request()
        if not self.selector:
            return briefs.opening(document, order)
        return briefs.selected(document, order, self.selector, self.style.brief_words)

    def _parts(self, brief: briefs.Brief, order: Order) -> list[Part]:
        """The first gives every output, and the others only more of the summary."""
        parts: list[Part] = []
        for text in brief.parts:
            tokens = self.drafter.count_tokens(text)
            searches = {name: self._search(name, order) for name in self.searches}
            if "headline" in searches and order.headline_words:
                searches["headline"] = headline_search(searches["headline"], order.headline_words)
            summary = searches.pop("summary", None)
            searches = {} if parts else searches
            if summary and (brief.length or self.selector):
                share = brief.length and Length(
                    -(-brief.length.amount // len(brief.parts)), brief.length.in_sentences
                )
                summary = summary_search(summary, share, tokens)
            if summary and not brief.ready:
                searches["summary"] = summary
            parts.append(Part(text, brief.whole, tokens, searches, {}))
        return parts

    def _search(self, name: str, order: Order) -> SearchConfig:
        """All that a beam ends with are candidates."""
        search = self.searches[name]
        # A greedy search would leave nothing to choose among.
        own = SearchConfig.beam if order.consistent and search.beam == 1 else search.beam
        beam = search.beam if name in LABELS else order.beam or own
        return replace(search, beam=beam, nbest=beam)

    def _draft(self, parts: Sequence[Part]) -> None:
        """Fill in each part's candidates, in batches of one search and of like lengths."""
        sizes = [min(part.tokens, self.drafter.limit) for part in parts]
        alike = defaultdict(list)
        for number in sorted(range(len(parts)), key=sizes.__getitem__):
            alike[tuple(parts[number].searches.items())].append(number)
        alike.pop((), None)
        for searches, numbers in alike.items():
            for batch in batches_of(numbers, sizes, max_documents=self.batch_size):
                texts = [parts[number].text for number in batch]
                wholes = [parts[number].whole for number in batch if self.selector]
                drafts = self.drafter.draft(texts, dict(searches), wholes)
                for row, number in enumerate(batch):
                    parts[number].candidates.update({name: drafts[name][row] for name in drafts})

    def _classify(self, label: str, text: str) -> list[Candidate]:
        search = self.searches[label]
        return self.drafter.draft([text], {label: replace(search, nbest=search.beam)})[label][0]

    def _notes(self, document: Document, parts: Sequence[Part]) -> Iterator[str]:
        limit, own = self.drafter.limit, self.style.language
        if any(part.tokens > limit for part in parts):
            read = "brief" if self.selector else "document"
            yield f"this model reads only a {read}'s first {limit} tokens"
        if own and parts and (found := language_of(parts[0].text, document.language)) != own:
            yield (
                f"this model writes the language '{own}', and the text seems to be in '{found}'; "
                "expect faults, or pick sentences with a selector"
            )
