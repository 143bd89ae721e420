"""Summarize with a generator: brief it, write each output, and print only what passes the check."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

from ctrlsum_plugin.backends.int8 import threads
from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.core.document import Document, joined, prose_of
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.summary import NO_TEXT, Summary
from ctrlsum_plugin.generation.backend import GenerationBackend
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.inference.conversation.attribution import Attribution
from ctrlsum_plugin.inference.conversation.utterances import is_conversation
from ctrlsum_plugin.inference.page import writer_page
from ctrlsum_plugin.inference.summarizer import NO_PER_SECTION, Summarizer
from ctrlsum_plugin.inference.writing import briefs
from ctrlsum_plugin.inference.writing.jobs import Claim, Job
from ctrlsum_plugin.inference.writing.lists import SourceLists
from ctrlsum_plugin.inference.writing.options import GenerationOptions, InferenceDefaults
from ctrlsum_plugin.inference.writing.pipeline import Pipeline
from ctrlsum_plugin.inference.writing.routing import LONG_WORDS, NEWS, OTHER, PAPER, PROPOSAL
from ctrlsum_plugin.inference.writing.verification import Verifier
from ctrlsum_plugin.text.language import language_of
from ctrlsum_plugin.text.words import count_words

BATCH = 32
DOCUMENTS, CONVERSATION = "documents", "conversation"
"""The names of the bundled model folders for long documents and for conversations."""
OTHER_LANGUAGE = "this model writes the language '{}', and the text seems to be in '{}'"

_BATCHES_SORTED = 2
"""So many batches are read at a time, and sorted by length."""


class Specialists(NamedTuple):
    """The bundled models that take over some kinds of document."""

    kind_of: Callable[[str], str]
    load: Callable[[str], "Writer"]
    """Loads a model by its folder's name, when a document first needs it."""


class _Routed(NamedTuple):
    job: Job
    writer: "Writer | None"
    """The model that writes the summary, or None if the selector's sentences take its place."""
    kind: str = OTHER


@dataclass(frozen=True, eq=False, repr=False)
class Writer(Summarizer):
    backend: GenerationBackend
    searches: Mapping[str, SearchConfig]
    defaults: InferenceDefaults
    selector: Summarizer | None = None
    """Picks the briefs, if `defaults.brief_words` is set."""
    batch_size: int = BATCH
    checker: Checker = field(default_factory=Checker)
    specialists: Specialists | None = None
    load_minutes: Callable[[], Summarizer] | None = None

    def _request(  # type: ignore[override]
        self,
        headline_words: int | None = None,
        beam: int | None = None,
        consistent: bool | None = None,
        **keywords: Any,
    ) -> GenerationOptions:
        if keywords.get("per_section"):
            raise InputError(NO_PER_SECTION)
        for name in ("control", "about"):
            if keywords.get(name) is not None and not self.selector:
                raise InputError(
                    f"this model reads a document's opening, so it takes no {name}; "
                    "leave that out, or export it with --brief-words"
                )
        lengths = {"headline_words": headline_words} | keywords
        for name in ("headline_words", "sentences", "words", "ratio"):
            output = "headline" if name == "headline_words" else "summary"
            if lengths.get(name) is not None and output not in self.searches:
                raise InputError(f"this model writes no {output}; leave out {name}")
        return GenerationOptions(
            super()._request(**keywords),
            keywords.get("sentences") is not None,
            self.defaults.headline_words or None if headline_words is None else headline_words,
            beam,
            self.defaults.consistent if consistent is None else consistent,
        )

    def _page(self, documents: Iterable[Document], request: GenerationOptions) -> Iterator[str]:
        return writer_page(self._stream(documents, request))

    def _stream(
        self, documents: Iterable[Document], request: GenerationOptions
    ) -> Iterator[tuple[Document, Summary]]:
        remaining = iter(documents)
        while window := list(islice(remaining, _BATCHES_SORTED * self.batch_size)):
            try:
                results = self._write(window, request)
            finally:
                self.checker.clear_cache()
            yield from zip(window, results, strict=True)

    def brief(self, document: Document, options: GenerationOptions | None = None) -> briefs.Brief:
        options = options or self._request()
        if self.defaults.conversation:
            return briefs.of_conversation(document, options, self.defaults.brief_words)
        if not self.selector:
            return briefs.whole_text(document, options)
        return briefs.of_selection(document, options, self.selector, self.defaults.brief_words)

    def _write(self, documents: Sequence[Document], options: GenerationOptions) -> list[Summary]:
        languages = [language_of(joined(prose_of(one)), one.language) for one in documents]
        # The checker loads while the briefs are picked and the first outputs are written.
        needs_backbone = options.consistent and self.checker.entailment and "en" in languages
        loading = threads.BackgroundJob(lambda _: self._warm_up_checker(), range(needs_backbone))
        routed = [self._route(*each, options) for each in zip(documents, languages, strict=True)]

        def run(writer: Writer, outputs: Iterable[str], jobs: Sequence[Job]) -> None:
            searches = {name: writer.searches[name] for name in outputs if name in writer.searches}
            own = options
            if (
                writer.defaults.conversation
                and options.headline_words == self.defaults.headline_words
            ):
                own = replace(options, headline_words=writer.defaults.headline_words or None)
            backend = writer.backend.with_cache()
            pipeline = Pipeline(backend, searches, writer.defaults, own, self.batch_size)
            pipeline.run(jobs, loading.wait)

        for writer in dict.fromkeys(one.writer for one in routed if one.writer):
            jobs = [one.job for one in routed if one.writer is writer]
            if writer is self or writer.defaults.conversation:
                run(writer, self.searches, jobs)
                continue
            # A title is written from the abstract, as its author writes it.
            run(writer, self.searches.keys() & {"summary"}, jobs)
            for job in (job for job in jobs if job.sentences and not job.brief.fixed_summary):
                job.brief = job.brief._replace(
                    chunks=[" ".join(job.written)], fixed_summary=job.written
                )
                # The author's own title is better than any that is written.
                title = " ".join(job.document.title.split())
                if title and options.headline_words == self.defaults.headline_words:
                    job.lines["headline"] = Claim(title, is_stand_in=True, is_complete_copy=True)
            run(self, [name for name in self.searches if name != "summary"], jobs)
        results = threads.in_parallel(self._written, routed)
        return [self._result(*each, options) for each in zip(routed, results, strict=True)]

    def _warm_up_checker(self) -> None:
        """The entailment model loads its layers at their first use, so it reads an empty pair."""
        folder = self.checker.folder
        folder.backbone.final_states([folder.backbone.encode("", "")], folder.adapters)

    def _route(self, document: Document, language: str, options: GenerationOptions) -> _Routed:
        notes, writer, kind = list(document.notes), self, OTHER
        text, own = joined(prose_of(document)), self.defaults.language
        if own and language != own and text.strip():
            note = OTHER_LANGUAGE.format(own, language)
            if self.selector:
                notes.append(f"{note}, so these are the selector's sentences")
                return _Routed(Job(document, briefs.whole_text(document, options), notes), None)
            notes.append(f"{note}; expect faults, or pick sentences with a selector")
        if self.specialists and is_conversation(document) and not document.parts:
            # A control code steers the selector, which has no part in a conversation's brief.
            if options.request.control is None:
                writer = self.specialists.load(CONVERSATION)
        elif self.specialists and not document.speakers:
            kind = self.specialists.kind_of(text)
            if kind in (PAPER, PROPOSAL) and count_words(text) >= LONG_WORDS and not document.parts:
                writer = self.specialists.load(DOCUMENTS)
        if writer is self or writer.defaults.conversation or not self.selector:
            brief = writer.brief(document, options)
        else:
            brief = briefs.of_selection(
                document, options, self.selector, writer.defaults.brief_words, True
            )
        job = Job(
            document, brief, notes + brief.notes + [NO_TEXT] * (not brief.document_text.strip())
        )
        if options.consistent:
            job.verifier = verifier = Verifier(self.checker.source(document), joined(document.text))
            # A summary of speech paraphrases freely, so only that of prose must keep to its brief.
            if writer.defaults.conversation:
                job.verifier = replace(verifier, attribution=Attribution(document))
            elif writer.defaults.brief_words:
                read = " ".join([document.title, *brief.chunks])
                job.verifier = replace(
                    verifier,
                    brief=read,
                    lists=SourceLists(document),
                    compresses_only=writer is not self,
                )
        return _Routed(job, writer, kind)

    def _written(self, routed: _Routed) -> Summary:
        job = routed.job
        return job.result(list(self.searches), bool(job.verifier or self.defaults.brief_words))

    def _result(self, routed: _Routed, result: Summary, options: GenerationOptions) -> Summary:
        job = routed.job
        if not routed.writer:
            result = replace(self._picks(job, options), headline=result.headline)
        # The categories are a newspaper's sections, which fit only news and papers.
        fits = routed.kind in (NEWS, PAPER) and job.category_probability is not None
        if "category" in self.searches and (not routed.writer or (self.specialists and not fits)):
            return replace(result, category=None, category_probability=None, no_category_fits=True)
        return result

    def _picks(self, job: Job, options: GenerationOptions) -> Summary:
        assert self.selector
        request = options.request
        picks = self.selector.summarize(
            job.document,
            None if request.control is None else request.control.names,
            request.sentences if options.counts_sentences else None,
            words=request.words,
            ratio=request.ratio,
            about=request.about,
            enforce=request.enforce,
        )
        return replace(picks, notes=list(dict.fromkeys(job.notes + picks.notes)))
