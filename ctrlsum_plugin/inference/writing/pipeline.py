"""Write a window of documents: greedily first, and again only where a claim fails the check."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.core.outputs import LABELS
from ctrlsum_plugin.generation.drafting import GenerationBackend
from ctrlsum_plugin.generation.search import Candidate, SearchConfig
from ctrlsum_plugin.inference.writing import lengths
from ctrlsum_plugin.inference.writing.choosing import agreeing_label
from ctrlsum_plugin.inference.writing.headlines import LineWriter
from ctrlsum_plugin.inference.writing.jobs import Claim, Job, Part, draft_parts
from ctrlsum_plugin.inference.writing.order import GenerationOptions, InferenceDefaults, Length
from ctrlsum_plugin.inference.writing.sentences import SummaryWriter


@dataclass(frozen=True)
class Pipeline:
    drafter: GenerationBackend
    searches: Mapping[str, SearchConfig]
    """Of the outputs to write."""
    style: InferenceDefaults
    order: GenerationOptions
    batch_size: int

    def run(self, jobs: Sequence[Job], before_checking: Callable[[], None] = lambda: None) -> None:
        """Fill in the jobs' outputs."""
        grouped = [self._parts(job) for job in jobs]
        parts = [part for own in grouped for part in own]
        self._draft(parts)
        before_checking()
        widen = self._widen if self._is_greedy_first else None
        summaries = SummaryWriter(self.drafter, self.style, self._draft, widen)
        if "summary" in self.searches:
            summaries.write(grouped)
        firsts = [own[0] for own in grouped if own]
        for name in (name for name in self.searches if name not in {"summary", *LABELS}):
            words = self.order.headline_words if name == "headline" else None
            again = partial(self._redraft, name)
            LineWriter(name, words, self.style, widen, again).write(firsts)
        # A conversation's heading names its topic, which its first sentence need not.
        if "summary" in self.searches and self.style.brief_words and not self.style.conversation:
            summaries.align(jobs)
        for name in filter(LABELS.__contains__, self.searches):
            for part in firsts:
                self._label(name, part)

    @property
    def _is_greedy_first(self) -> bool:
        is_left_to_us = self.order.consistent and self.style.brief_words and not self.order.beam
        return bool(is_left_to_us) and not any(one.hierarchical for one in self.searches.values())

    def _parts(self, job: Job) -> list[Part]:
        """The first gives every output, and the others only more of the summary."""
        parts: list[Part] = []
        for text in job.brief.parts:
            part = Part(job, text, self.drafter.count_tokens(text), {})
            names = [name for name in self.searches if name == "summary" or not parts]
            for name in (name for name in names if name != "summary" or not job.brief.ready):
                search = self._search(name, part)
                if self._is_greedy_first and name not in LABELS:
                    search = replace(search, beam=1, nbest=1)
                part.searches[name] = search
            if part.tokens > self.drafter.limit:
                read = "brief" if self.style.brief_words else "document"
                job.notes.append(
                    f"this model reads only a {read}'s first {self.drafter.limit} tokens"
                )
            parts.append(part)
        return parts

    def _search(self, name: str, part: Part) -> SearchConfig:
        """The wide one. All that its beam ends with are candidates."""
        search, order, brief = self.searches[name], self.order, part.job.brief
        # A greedy search would leave nothing to choose among.
        own = SearchConfig.beam if order.consistent and search.beam == 1 else search.beam
        beam = search.beam if name in LABELS else order.beam or own
        search = replace(search, beam=beam, nbest=beam)
        search = replace(search, shortlist=True) if self._is_greedy_first else search
        if name == "headline" and order.headline_words:
            return lengths.headline_search(search, order.headline_words)
        if name != "summary" or not (brief.length or self.style.brief_words):
            return search
        length, is_spoken = brief.length, self.style.conversation
        # Made to fill so many sentences about a conversation, a generator invents.
        length = None if length and length.in_sentences and is_spoken else length
        share = length and Length(-(-length.amount // len(brief.parts)), length.in_sentences)
        return lengths.summary_search(search, share, part.tokens, is_spoken)

    def _draft(self, parts: Sequence[Part]) -> None:
        draft_parts(self.drafter, parts, self.batch_size, bool(self.style.brief_words))

    def _widen(self, name: str, parts: Sequence[Part]) -> None:
        """Add a wide search's candidates to the greedy one."""
        wide = [
            replace(one, searches={name: self._search(name, one)}, candidates={}) for one in parts
        ]
        self._draft(wide)
        for part, searched in zip(parts, wide, strict=True):
            part.candidates[name] += searched.candidates[name]

    def _redraft(self, name: str, part: Part, text: str) -> list[Candidate]:
        return self.drafter.redraft(text, name, self._search(name, part))

    def _label(self, name: str, part: Part) -> None:
        job, classes = part.job, part.candidates[name]
        best = classes[0]
        if job.verifier:
            lines = (claim.text for key, claim in job.lines.items() if key not in LABELS)
            written = ". ".join(filter(None, [*lines, " ".join(job.written)]))
            best = agreeing_label(name, classes, written, self._classify)
        job.lines[name] = Claim(joined(best.text))
        if name == "category":
            job.probability = math.exp(best.score)

    def _classify(self, label: str, text: str) -> list[Candidate]:
        search = self.searches[label]
        return self.drafter.draft([text], {label: replace(search, nbest=search.beam)})[label][0]
