"""Choose a summary among its candidates, and replace each sentence that fails the check."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

from ctrlsum_plugin.backends.int8.threads import in_parallel
from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.generation.backend import GenerationBackend
from ctrlsum_plugin.generation.search import Candidate, SearchConfig
from ctrlsum_plugin.inference.conversation.key_statements import missing_statements
from ctrlsum_plugin.inference.writing import lengths
from ctrlsum_plugin.inference.writing.jobs import LEFT_OUT, STANDS_IN, Chunk, Claim, Job
from ctrlsum_plugin.inference.writing.options import InferenceDefaults, Length
from ctrlsum_plugin.inference.writing.repairs import repaired
from ctrlsum_plugin.inference.writing.reranking import (
    RankingFeatures,
    claims_of,
    least_faulty,
    ranked,
)
from ctrlsum_plugin.inference.writing.verification import Verifier, shared_share
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.words import count_words

UNFINISHED = "no whole sentence was written, so the text's own words stand in its place"
NO_OPENING = "no sentence on the headline's story passed the check, so the summary lacks it"
SELECTED = "a written sentence {}, so the selector's sentences stand in"
TOO_LONG = "no sentence that was written fits in that many words, so this one is longer"

WideSearch = Callable[[str, Sequence[Chunk]], None]

_ONE_SENTENCE = SearchConfig(beam=1, max_len_b=48, no_repeat_ngram_size=3, shortlist=True)
_REDUNDANT = 0.7
"""A replacement is left out if the other sentences have this share of its content."""
_REPEATED = 0.75
"""A sentence that passed is left out if the earlier ones have this share of its content."""
_OWN_SENTENCES = 3
_SAME_STORY = 0.25
"""An opening sentence and its evidence must have more than this share of the headline's content."""
_OTHER_STORY = "was not the headline's story"
_PRONOUN = re.compile(r"(?i)\W*(?:he|she|they|it|his|her|their|its|this|these|but|and)\b")


@dataclass(frozen=True)
class SummaryWriter:
    backend: GenerationBackend
    defaults: InferenceDefaults
    generate: Callable[[Sequence[Chunk]], None]
    search_widely: WideSearch | None
    """Adds a beam search to the greedy one. It is None if the first search had a beam."""

    def write(self, documents: Sequence[Sequence[Chunk]]) -> None:
        """Fill in the sentences of each job. Each item of `documents` is the chunks of one job."""
        for chunks in documents:
            if chunks and chunks[0].job.brief.fixed_summary:
                chunks[0].job.sentences = [
                    Claim(one, True, True) for one in chunks[0].job.brief.fixed_summary
                ]
        documents = [
            chunks for chunks in documents if chunks and not chunks[0].job.brief.fixed_summary
        ]
        if self.search_widely:
            every = [one for own in documents for one in own]
            self.search_widely(
                "summary", [*compress(every, in_parallel(self._mostly_fails, every))]
            )
        for chunks in documents:
            self._choose(chunks)
        jobs = [chunks[0].job for chunks in documents]
        repairable = [job for job in jobs if not _falls_back_on_selector(job)]
        rewritten = self._rewritten([(job, one) for job in repairable for one in _to_rewrite(job)])
        in_parallel(partial(_verify, rewritten=rewritten), repairable)
        for job in jobs:
            _add_key_statements(job)
            _trim(job)

    def align(self, jobs: Sequence[Job]) -> None:
        """Have each summary open with its headline's story, since what matters to a shorter
        output must matter to a longer one (Nishino et al. 2019)."""
        unaligned = []
        for job in jobs:
            headline, verifier = job.lines.get("headline", Claim("")).text, job.verifier
            if not (headline and verifier and job.sentences) or job.brief.fixed_summary:
                continue
            first, *others = (verifier.story_share(headline, one) for one in job.written)
            if first > _SAME_STORY:
                continue
            openers = [at for at, one in enumerate(job.written[1:]) if not _PRONOUN.match(one)]
            best = max(openers, key=others.__getitem__, default=None)
            if best is not None and others[best] > _SAME_STORY:
                job.sentences.insert(0, job.sentences.pop(best + 1))
            else:
                unaligned.append((job, headline, verifier))
        rewritten = self._rewritten([(job, headline) for job, headline, _ in unaligned])
        for job, headline, verifier in unaligned:
            if (new := _from_evidence(headline, verifier, rewritten)).text:
                job.sentences = [new, *(one for one in job.sentences if one.text != new.text)]
                job.notes += [STANDS_IN.format("the opening", _OTHER_STORY)] * new.is_stand_in
                _trim(job)
            else:
                job.notes.append(NO_OPENING)

    def candidates(self, chunk: Chunk, length: Length | None) -> list[Candidate]:
        """The candidates, repaired and trimmed to the sentences that are finished and fit."""
        found = chunk.candidates["summary"]
        if self.defaults.brief_words:
            found = [
                one._replace(text=repaired(joined(one.text), chunk.text, True)) for one in found
            ]
        if length or self.defaults.brief_words:
            return lengths.whole_summaries(found, chunk.longest("summary"), length)
        return found

    def _mostly_fails(self, chunk: Chunk) -> bool:
        """Whether most of the greedy summary fails. If less does, repair is cheaper than a beam."""
        length, verifier = chunk.job.brief.length, chunk.job.verifier
        share = length and length._replace(amount=length.amount // len(chunk.job.brief.chunks))
        claims = [claim for one in self.candidates(chunk, share) for claim in claims_of(one)]
        assert verifier
        if verifier.compresses_only:
            return not claims
        return not claims or 2 * sum(map(bool, in_parallel(verifier.fault, claims))) > len(claims)

    def _choose(self, chunks: Sequence[Chunk]) -> None:
        job = chunks[0].job
        whole, verifier = job.brief.length, job.verifier
        weights = RankingFeatures(**self.defaults.ranking.get("summary", {}))
        for number, chunk in enumerate(chunks, start=1):
            # What one chunk leaves unused goes to the next.
            length = whole and whole._replace(
                amount=round(whole.amount * number / len(chunks)) - whole.of(job.written)
            )
            found = self.candidates(chunk, length)
            aim = None if self.defaults.conversation else length
            if not found:
                new = lengths.within(_opening(chunk.text), length)
                job.notes.append(UNFINISHED)
            elif verifier and len(found) > 1:
                found = ranked(found, weights, aim, verifier.source, job.brief.guide())
                new = claims_of(least_faulty(found, verifier))
            else:
                new = claims_of((ranked(found, RankingFeatures(), aim) if aim else found)[0])
            new = lengths.within([one for one in new if one not in job.written], length)
            # Only the first chunk may overrun.
            if not (job.sentences and length and length.of(new) > length.amount):
                job.sentences += [Claim(one, not found) for one in new]

    def _rewritten(self, claims: Sequence[tuple[Job, str]]) -> dict[str, str]:
        """Map the evidence of each claim to the sentence that is generated from it alone."""
        if not self.defaults.brief_words or self.defaults.conversation:
            return {}
        chunks = [
            Chunk(job, text, self.backend.count_tokens(text), {"summary": _ONE_SENTENCE})
            for job, claim in claims
            if job.verifier
            for text in job.verifier.evidence(claim)[:1]
        ]
        self.generate(chunks)
        return {
            one.text: found.text[0] for one in chunks for found in self.candidates(one, None)[:1]
        }


def _falls_back_on_selector(job: Job) -> bool:
    """If a sentence about a paper fails, keep at most the opening and let the selector give the
    rest. The evidence of a spliced sentence often makes no sense out of its context."""
    verifier, extract = job.verifier, job.brief.extract
    if not (verifier and verifier.compresses_only and extract):
        return False
    faults = [verifier.sentence_fault(text) for text in job.written]
    if not any(faults):
        return False
    length = job.brief.length or Length(count_words(" ".join(job.written)))
    kept = [] if faults[0] else job.written[:1]
    rest = length._replace(amount=length.amount - length.of(kept))
    picks = [
        pick
        for pick in (extract(rest) if rest.amount > 0 else [])
        if all(shared_share(one, [pick], verifier.source.language) < _REDUNDANT for one in kept)
    ]
    job.sentences = [*map(Claim, kept), *(Claim(pick, True, True) for pick in picks)]
    job.notes.append(SELECTED.format(next(filter(None, faults))))
    return True


def _verify(job: Job, rewritten: dict[str, str]) -> None:
    """Each sentence that fails is written again, or gives way to the source's, or is left out."""
    if not (verifier := job.verifier):
        return
    faults = [verifier.fault(text) for text in job.written]
    passed = [text for text, fault in zip(job.written, faults, strict=True) if not fault]
    kept: list[Claim] = []
    for claim, fault in zip(job.sentences, faults, strict=True):
        if not fault:
            kept.append(claim)
            continue
        attributed = _attributed(claim.text, verifier)
        if attributed:
            new = Claim(attributed)
        elif _repeats_evidence(claim.text, passed, verifier):
            new = Claim("")
        else:
            new = _from_evidence(claim.text, verifier, rewritten)
        others = [*passed, *(one.text for one in kept)]
        if new.text and shared_share(new.text, others, verifier.source.language) < _REDUNDANT:
            kept.append(new)
            job.notes += [STANDS_IN.format("a sentence", fault)] * new.is_stand_in
        else:
            job.notes.append(LEFT_OUT.format("a sentence", fault))
    # If half is lost, the rest may be mere detail, so the brief's opening goes before it.
    if 2 * len(kept) <= len(job.sentences) and not (kept and verifier.attribution):
        others = [one.text for one in kept]
        opening = (_stand_in(text, verifier) for text in _opening(job.brief.chunks[0]))
        own = [
            one
            for one in dict.fromkeys(opening)
            if one.text and shared_share(one.text, others, verifier.source.language) < _REDUNDANT
        ]
        kept = own + kept
        job.notes += [STANDS_IN.format("the summary", "did not pass the check")] * bool(own)
    job.sentences = _without_repeats(kept, verifier) if verifier.brief else kept


def _without_repeats(sentences: Sequence[Claim], verifier: Verifier) -> list[Claim]:
    """A generator that must reach a minimum length often says a sentence again in other words."""
    kept: list[Claim] = []
    for claim in sentences:
        earlier = [one.text for one in kept]
        if shared_share(claim.text, earlier, verifier.source.language) < _REPEATED:
            kept.append(claim)
    return kept


def _add_key_statements(job: Job) -> None:
    """Quote what a conversation's summary must not lack, unless the summary answers a question."""
    attribution = job.verifier.attribution if job.verifier else None
    if not attribution or job.brief.guide():
        return
    length = job.brief.length
    limit = length.amount if length and length.in_sentences else None
    kept = job.sentences[:limit]
    missing = missing_statements(attribution.transcript, [one.text for one in kept])
    # The quotations displace the last sentences, but never the first.
    if limit:
        missing = missing[: limit - 1]
        del kept[limit - len(missing) :]
    for position, quotation in missing:
        kept.insert(position, Claim(quotation, True, True))
    job.sentences = kept


def _to_rewrite(job: Job) -> list[str]:
    if not (verifier := job.verifier):
        return []
    passed = [one for one in job.written if not verifier.fault(one)]
    return [
        one
        for one in job.written
        if not (one in passed or _attributed(one, verifier))
        and not _repeats_evidence(one, passed, verifier)
    ]


def _repeats_evidence(claim: str, passed: Sequence[str], verifier: Verifier) -> bool:
    """Whether a sentence that passed has the same evidence, so that a rewrite would repeat it."""
    if verifier.attribution or verifier.whole_list(claim):
        return False
    return verifier.source.nearest(claim) in map(verifier.source.nearest, passed)


def _trim(job: Job) -> None:
    length = job.brief.length
    del job.sentences[len(lengths.within(job.written, length)) :]
    job.notes = [note for note in job.notes if note != TOO_LONG]
    if length and length.of(job.written) > length.amount:
        job.notes.append(TOO_LONG)


def _from_evidence(claim: str, verifier: Verifier, rewritten: dict[str, str]) -> Claim:
    evidence = "".join(verifier.evidence(claim)[:1])
    again = rewritten.get(evidence, "")
    # If the generator only copies the sentence, it has written nothing.
    is_new = again and again.rstrip(" .") != evidence.rstrip(" .")
    if is_new and not verifier.whole_list(claim) and not verifier.fault(again):
        return Claim(again)
    return _stand_in(claim, verifier)


def _stand_in(claim: str, verifier: Verifier) -> Claim:
    """A list stands in as a single sentence, so that no limit on length can cut it in two."""
    if whole_list := verifier.whole_list(claim):
        return Claim(whole_list, is_stand_in=True, is_complete_copy=True)
    return Claim(verifier.stand_in(claim), is_stand_in=True)


def _attributed(claim: str, verifier: Verifier) -> str:
    """The claim with the attribution that it left out, if it then passes."""
    attributed = verifier.with_attribution(claim)
    return attributed if attributed and not verifier.fault(attributed) else ""


def _opening(text: str) -> list[str]:
    return [" ".join(one.split()) for one in split_sentences(text)[:_OWN_SENTENCES]]
