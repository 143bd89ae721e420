"""Write a window of documents: greedily first, and again only where a claim fails the check."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.core.outputs import LABELS
from ctrlsum_plugin.generation.backend import GenerationBackend
from ctrlsum_plugin.generation.search import Candidate, SearchConfig
from ctrlsum_plugin.inference.writing import lengths
from ctrlsum_plugin.inference.writing.headlines import LineWriter
from ctrlsum_plugin.inference.writing.jobs import Chunk, Claim, Job, generate_chunks
from ctrlsum_plugin.inference.writing.options import GenerationOptions, InferenceDefaults, Length
from ctrlsum_plugin.inference.writing.reranking import agreeing_label
from ctrlsum_plugin.inference.writing.sentences import SummaryWriter


@dataclass(frozen=True)
class Pipeline:
    backend: GenerationBackend
    searches: Mapping[str, SearchConfig]
    """The search of each output that is to be written."""
    defaults: InferenceDefaults
    options: GenerationOptions
    batch_size: int

    def run(self, jobs: Sequence[Job], before_checking: Callable[[], None] = lambda: None) -> None:
        """Fill in the jobs' outputs."""
        grouped = [self._chunks(job) for job in jobs]
        chunks = [chunk for own in grouped for chunk in own]
        self._generate(chunks)
        before_checking()
        search_widely = self._search_widely if self._is_greedy_first else None
        summaries = SummaryWriter(self.backend, self.defaults, self._generate, search_widely)
        if "summary" in self.searches:
            summaries.write(grouped)
        firsts = [own[0] for own in grouped if own]
        for name in (name for name in self.searches if name not in {"summary", *LABELS}):
            words = self.options.headline_words if name == "headline" else None
            again = partial(self._regenerate, name)
            LineWriter(name, words, self.defaults, search_widely, again).write(firsts)
        # A conversation's heading names its topic, which its first sentence need not.
        if (
            "summary" in self.searches
            and self.defaults.brief_words
            and not self.defaults.conversation
        ):
            summaries.align(jobs)
        for name in filter(LABELS.__contains__, self.searches):
            for chunk in firsts:
                self._label(name, chunk)

    @property
    def _is_greedy_first(self) -> bool:
        has_default_search = (
            self.options.consistent and self.defaults.brief_words and not self.options.beam
        )
        return bool(has_default_search) and not any(
            one.hierarchical for one in self.searches.values()
        )

    def _chunks(self, job: Job) -> list[Chunk]:
        """The first chunk gives every output. The others give only more of the summary."""
        chunks: list[Chunk] = []
        for text in job.brief.chunks:
            chunk = Chunk(job, text, self.backend.count_tokens(text), {})
            names = [name for name in self.searches if name == "summary" or not chunks]
            for name in (
                name for name in names if name != "summary" or not job.brief.fixed_summary
            ):
                search = self._search(name, chunk)
                if self._is_greedy_first and name not in LABELS:
                    search = replace(search, beam=1, nbest=1)
                chunk.searches[name] = search
            if chunk.tokens > self.backend.limit:
                read = "brief" if self.defaults.brief_words else "document"
                job.notes.append(
                    f"this model reads only a {read}'s first {self.backend.limit} tokens"
                )
            chunks.append(chunk)
        return chunks

    def _search(self, name: str, chunk: Chunk) -> SearchConfig:
        """The beam search for one output, which returns its whole beam as candidates."""
        search, options, brief = self.searches[name], self.options, chunk.job.brief
        # A greedy search would leave nothing to choose among.
        own = SearchConfig.beam if options.consistent and search.beam == 1 else search.beam
        beam = search.beam if name in LABELS else options.beam or own
        search = replace(search, beam=beam, nbest=beam)
        search = replace(search, shortlist=True) if self._is_greedy_first else search
        if name == "headline" and options.headline_words:
            return lengths.headline_search(search, options.headline_words)
        if name != "summary" or not (brief.length or self.defaults.brief_words):
            return search
        length, is_spoken = brief.length, self.defaults.conversation
        # A generator invents if it must fill a number of sentences about a conversation.
        length = None if length and length.in_sentences and is_spoken else length
        share = length and Length(-(-length.amount // len(brief.chunks)), length.in_sentences)
        return lengths.summary_search(search, share, chunk.tokens, is_spoken)

    def _generate(self, chunks: Sequence[Chunk]) -> None:
        generate_chunks(self.backend, chunks, self.batch_size, bool(self.defaults.brief_words))

    def _search_widely(self, name: str, chunks: Sequence[Chunk]) -> None:
        """Add a wide search's candidates to the greedy one."""
        wide = [
            replace(one, searches={name: self._search(name, one)}, candidates={}) for one in chunks
        ]
        self._generate(wide)
        for chunk, searched in zip(chunks, wide, strict=True):
            chunk.candidates[name] += searched.candidates[name]

    def _regenerate(self, name: str, chunk: Chunk, text: str) -> list[Candidate]:
        return self.backend.generate_constrained(text, name, self._search(name, chunk))

    def _label(self, name: str, chunk: Chunk) -> None:
        job, classes = chunk.job, chunk.candidates[name]
        best = classes[0]
        if job.verifier:
            lines = (claim.text for key, claim in job.lines.items() if key not in LABELS)
            written = ". ".join(filter(None, [*lines, " ".join(job.written)]))
            best = agreeing_label(name, classes, written, self._classify)
        job.lines[name] = Claim(joined(best.text))
        if name == "category":
            job.category_probability = math.exp(best.score)

    def _classify(self, label: str, text: str) -> list[Candidate]:
        search = self.searches[label]
        return self.backend.generate([text], {label: replace(search, nbest=search.beam)})[label][0]
