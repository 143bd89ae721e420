"""From the candidates for a headline, or another line, to one that passes the check."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ctrlsum_plugin.backends.int8.threads import in_parallel
from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.generation.search import Candidate
from ctrlsum_plugin.inference.writing import lengths
from ctrlsum_plugin.inference.writing.choosing import Features, least_faulty, ranked
from ctrlsum_plugin.inference.writing.jobs import LEFT_OUT, STANDS_IN, Claim, Job, Part
from ctrlsum_plugin.inference.writing.order import InferenceDefaults, Length
from ctrlsum_plugin.inference.writing.repairs import repaired
from ctrlsum_plugin.inference.writing.sentences import Widen
from ctrlsum_plugin.inference.writing.verification import Verifier
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.words import count_words

TOO_LONG = "no headline of about that many words passed the check, so this one is longer"
UNFINISHED = "was no whole phrase"

_SURE_END = math.log(0.6)
"""A generator that counts words ends when they run out. If it was unsure, more was to come."""
_USUAL_WORDS, _MOST_OVERRUN = 10, 1.5


@dataclass(frozen=True)
class LineWriter:
    name: str
    words: int | None
    style: InferenceDefaults
    widen: Widen | None
    """None if the first search was wide."""
    redraft: Callable[[Part, str], list[Candidate]]
    """Writes it from another text, with no name or number that that text lacks."""

    def write(self, parts: Sequence[Part]) -> None:
        for part in filter(self._is_tiny, parts):
            own_words = " ".join(part.job.brief.whole.split()).removesuffix(".")
            part.job.lines[self.name] = Claim(own_words, True, True)
        parts = [part for part in parts if not self._is_tiny(part)]
        if self.widen:
            firsts = zip(parts, in_parallel(self._best, parts), strict=True)
            self.widen(self.name, failed := [part for part, (_, fault) in firsts if fault])
            # The checker keeps its scores, so what follows finds them ready.
            in_parallel(self._best, failed)
        for part in parts:
            verifier = part.job.verifier
            line = self._verified(part, verifier) if verifier else self._likeliest(part)
            part.job.lines[self.name] = line

    def candidates(self, part: Part) -> list[Candidate]:
        found = [one._replace(text=joined(one.text)) for one in part.candidates[self.name]]
        if self.style.brief_words:
            found = [one._replace(text=repaired(str(one.text), part.text, False)) for one in found]
        if self.words:
            return lengths.whole_headlines(found, part.longest(self.name), self.words)
        return found

    @property
    def _length(self) -> Length | None:
        return Length(self.words) if self.words else None

    def _fits(self, line: str) -> bool:
        return not self.words or count_words(line) <= _MOST_OVERRUN * self.words

    def _is_tiny(self, part: Part) -> bool:
        return bool(self.style.brief_words) and count_words(part.job.brief.whole) <= (
            self.words or 0
        )

    def _likeliest(self, part: Part) -> Claim:
        if found := self.candidates(part):
            return Claim(
                joined((ranked(found, Features(), self._length) if self.words else found)[0].text)
            )
        part.job.notes.append(STANDS_IN.format(f"the {self.name}", UNFINISHED))
        first = " ".join(split_sentences(part.text)[0].split())
        return Claim(
            lengths.whole_phrase(first, self.words or _USUAL_WORDS).removesuffix("."), True
        )

    def _verified(self, part: Part, verifier: Verifier) -> Claim:
        job = part.job
        text, fault = self._best(part)
        if not fault:
            return Claim(text)
        if evidence := " ".join(verifier.evidence(text)):
            part.candidates[self.name] = self.redraft(part, evidence)
            again, still = self._best(part)
            if not still:
                return Claim(again)
        for option in self._fallbacks(job, verifier, text):
            if option.text and not verifier.fault(option.text):
                job.notes += [STANDS_IN.format(f"the {self.name}", fault)] * option.is_stand_in
                job.notes += [TOO_LONG] * (not self._fits(option.text))
                return option
        job.notes.append(LEFT_OUT.format(f"the {self.name}", fault))
        return Claim("")

    def _best(self, part: Part) -> tuple[str, str]:
        """The best candidate, and its fault if it has one."""
        job, verifier = part.job, part.job.verifier
        assert verifier
        weights = Features(**self.style.ranking.get(self.name, {}))
        found = self.candidates(part)
        if not (whole := [one for one in found if self._is_whole(one)]):
            return joined(found[0].text) if found else "", UNFINISHED
        found = ranked(whole, weights, self._length, verifier.source, " ".join(job.written))
        found += [
            one._replace(text=credited)
            for one in found[:1]
            if (credited := verifier.credited(joined(one.text))) and self._fits(credited)
        ]
        text = joined(least_faulty(found, verifier).text)
        return text, verifier.fault(text)

    def _is_whole(self, candidate: Candidate) -> bool:
        if not (self.style.brief_words and self.style.language == "en"):
            return True
        is_unsure = self.words and min(candidate.positional_scores[-1:], default=0) < _SURE_END
        return not (is_unsure or lengths.is_cut_off(joined(candidate.text)))

    def _fallbacks(self, job: Job, verifier: Verifier, failed: str) -> list[Claim]:
        """The document's title, the summary's opening, and the source's nearest sentences."""
        title, words = Claim(" ".join(job.document.title.split()), True), self.words or _USUAL_WORDS
        if self.style.conversation:
            return [title]
        own = [one for text in [failed, *job.written[:1]] for one in verifier.evidence(text)[:1]]
        sentences = [*job.sentences[:1], *(Claim(one, True) for one in own)]
        return [
            title,
            *(one._replace(text=lengths.main_clause(one.text, words)) for one in sentences),
        ]
