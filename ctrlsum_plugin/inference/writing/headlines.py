"""Choose a headline, or another output of one line, that passes the check."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ctrlsum_plugin.backends.int8.threads import in_parallel
from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.generation.search import Candidate
from ctrlsum_plugin.inference.writing import lengths
from ctrlsum_plugin.inference.writing.jobs import LEFT_OUT, STANDS_IN, Chunk, Claim, Job
from ctrlsum_plugin.inference.writing.options import InferenceDefaults, Length
from ctrlsum_plugin.inference.writing.repairs import repaired
from ctrlsum_plugin.inference.writing.reranking import RankingFeatures, least_faulty, ranked
from ctrlsum_plugin.inference.writing.sentences import WideSearch
from ctrlsum_plugin.inference.writing.verification import SPLICED, Verifier
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.words import count_words

TOO_LONG = "no headline of about that many words passed the check, so this one is longer"
UNFINISHED = "was no whole phrase"
REPETITIVE = "said a word twice"

_SURE_END = math.log(0.6)
"""A generator with a length embedding ends when its words run out. If the end token is less
likely than this, the phrase was probably unfinished."""
_USUAL_WORDS, _MOST_OVERRUN = 10, 1.5
_SAME_STORY = 0.5


@dataclass(frozen=True)
class LineWriter:
    name: str
    words: int | None
    defaults: InferenceDefaults
    search_widely: WideSearch | None
    """Adds a beam search to the greedy one. It is None if the first search had a beam."""
    regenerate: Callable[[Chunk, str], list[Candidate]]
    """Generates the line from another text, with no name or number that that text lacks."""

    def write(self, chunks: Sequence[Chunk]) -> None:
        chunks = [chunk for chunk in chunks if self.name not in chunk.job.lines]
        for chunk in filter(self._is_tiny, chunks):
            own_words = " ".join(chunk.job.brief.document_text.split()).removesuffix(".")
            chunk.job.lines[self.name] = Claim(own_words, True, True)
        chunks = [chunk for chunk in chunks if not self._is_tiny(chunk)]
        if self.search_widely:
            firsts = zip(chunks, in_parallel(self._best, chunks), strict=True)
            self.search_widely(
                self.name, failed := [chunk for chunk, (_, fault) in firsts if fault]
            )
            # The checker keeps its scores, so what follows finds them ready.
            in_parallel(self._best, failed)
        for chunk in chunks:
            verifier = chunk.job.verifier
            line = self._verified(chunk, verifier) if verifier else self._likeliest(chunk)
            chunk.job.lines[self.name] = line

    def candidates(self, chunk: Chunk) -> list[Candidate]:
        found = [one._replace(text=joined(one.text)) for one in chunk.candidates[self.name]]
        if self.defaults.brief_words:
            found = [one._replace(text=repaired(str(one.text), chunk.text, False)) for one in found]
        if self.words:
            return lengths.whole_headlines(found, chunk.longest(self.name), self.words)
        return found

    @property
    def _length(self) -> Length | None:
        return Length(self.words) if self.words else None

    def _fits(self, line: str) -> bool:
        return not self.words or count_words(line) <= _MOST_OVERRUN * self.words

    def _is_tiny(self, chunk: Chunk) -> bool:
        return bool(self.defaults.brief_words) and count_words(chunk.job.brief.document_text) <= (
            self.words or 0
        )

    def _likeliest(self, chunk: Chunk) -> Claim:
        if found := self.candidates(chunk):
            return Claim(
                joined(
                    (ranked(found, RankingFeatures(), self._length) if self.words else found)[
                        0
                    ].text
                )
            )
        chunk.job.notes.append(STANDS_IN.format(f"the {self.name}", UNFINISHED))
        first = " ".join(split_sentences(chunk.text)[0].split())
        return Claim(
            lengths.whole_phrase(first, self.words or _USUAL_WORDS).removesuffix("."), True
        )

    def _verified(self, chunk: Chunk, verifier: Verifier) -> Claim:
        job = chunk.job
        text, fault = self._best(chunk)
        if not fault:
            return Claim(text)
        if evidence := " ".join(verifier.evidence(text)):
            chunk.candidates[self.name] = self.regenerate(chunk, evidence)
            again, still = self._best(chunk)
            if not still:
                return Claim(again)
        # A sentence can head a news story, but taken from a paper it would pass for its subject.
        for option in () if verifier.compresses_only else self._fallbacks(job, verifier, text):
            if option.text and not verifier.fault(option.text):
                job.notes += [STANDS_IN.format(f"the {self.name}", fault)] * option.is_stand_in
                job.notes += [TOO_LONG] * (not self._fits(option.text))
                return option
        job.notes.append(LEFT_OUT.format(f"the {self.name}", fault))
        return Claim("")

    def _best(self, chunk: Chunk) -> tuple[str, str]:
        """The best candidate, and its fault if it has one."""
        job, verifier = chunk.job, chunk.job.verifier
        assert verifier
        weights = RankingFeatures(**self.defaults.ranking.get(self.name, {}))
        found = self.candidates(chunk)
        if not (whole := [one for one in found if self._is_whole(one)]):
            return joined(found[0].text) if found else "", UNFINISHED
        found = ranked(whole, weights, self._length, verifier.source, " ".join(job.written))
        if not (fresh := [one for one in found if not verifier.repeats_word(joined(one.text))]):
            return joined(found[0].text), REPETITIVE
        if not (found := [one for one in fresh if not verifier.is_spliced_title(joined(one.text))]):
            return joined(fresh[0].text), SPLICED
        attributed = (
            one._replace(text=verifier.with_attribution(joined(one.text), is_short=True))
            for one in found
        )
        found += [one for one in attributed if one.text and self._fits(joined(one.text))][:2]
        text = joined(least_faulty(found, verifier).text)
        return text, verifier.fault(text)

    def _is_whole(self, candidate: Candidate) -> bool:
        if not (self.defaults.brief_words and self.defaults.language == "en"):
            return True
        is_unsure = self.words and min(candidate.positional_scores[-1:], default=0) < _SURE_END
        return not (is_unsure or lengths.is_cut_off(joined(candidate.text)))

    def _fallbacks(self, job: Job, verifier: Verifier, failed: str) -> list[Claim]:
        """The document's title, the summary's opening, and the source's nearest sentences."""
        title, words = Claim(" ".join(job.document.title.split()), True), self.words or _USUAL_WORDS
        if self.defaults.conversation:
            return [title]
        own = [one for text in [failed, *job.written[:1]] for one in verifier.evidence(text)[:1]]
        sentences = [*job.sentences[:1], *(Claim(one, True) for one in own)]
        # A sentence on the failed line's story comes before one on a side issue.
        sentences.sort(key=lambda one: verifier.story_share(failed, one.text) < _SAME_STORY)
        return [
            title,
            *(one._replace(text=lengths.main_clause(one.text, words)) for one in sentences),
        ]
