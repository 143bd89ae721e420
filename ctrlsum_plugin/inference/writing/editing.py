"""From a document's candidates to its outputs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ctrlsum_plugin.checking.checker import Checker, Source
from ctrlsum_plugin.core.document import Document, joined
from ctrlsum_plugin.core.outputs import LABELS
from ctrlsum_plugin.core.summary import NO_TEXT, Summary
from ctrlsum_plugin.core.support import Supports, is_weak
from ctrlsum_plugin.generation.search import Candidate, SearchConfig
from ctrlsum_plugin.inference.writing import lengths
from ctrlsum_plugin.inference.writing.briefs import Brief
from ctrlsum_plugin.inference.writing.choosing import Classify, choose
from ctrlsum_plugin.inference.writing.order import Length, Order, Style
from ctrlsum_plugin.inference.writing.promise import kept_line, kept_summary
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.words import count_words

UNFINISHED = "no whole {} was written, so the text's own words stand in its place"
TOO_LONG = "no sentence that was written fits in that many words, so this one is longer"
WEAK_SUPPORT = "the text gives little support to {}; read it against the text"


class Part(NamedTuple):
    """One text that the generator reads."""

    text: str
    whole: str
    """The document's text."""
    tokens: int
    searches: dict[str, SearchConfig]
    candidates: dict[str, list[Candidate]]


@dataclass(frozen=True)
class Editor:
    order: Order
    style: Style
    outputs: list[str]
    checker: Checker
    classify: Classify

    def edit(
        self, document: Document, brief: Brief, parts: Sequence[Part], notes: list[str]
    ) -> Summary:
        source = self.checker.source(document) if self.order.consistent else None
        best: dict[str, Any] = {name: [] if name == "summary" else "" for name in self.outputs}
        probability = None
        for number, part in enumerate(parts):
            length = brief.length
            if length:
                # What one part leaves unused goes to the next.
                due = math.ceil(length.amount * (number + 1) / len(parts))
                length = length._replace(
                    amount=due - lengths.size_of(best.get("summary", []), length)
                )
            chosen = self._choose(self._whole(part, brief, length, notes), brief, source)
            if "category" in chosen:
                probability = math.exp(chosen["category"].score)
            if summary := chosen.pop("summary", None):
                best["summary"] += self._more(best["summary"], summary, length, source, notes)
            best |= {name: joined(candidate.text) for name, candidate in chosen.items()}
        if source:
            for name in (name for name in best if name not in (*LABELS, "summary")):
                words = self.order.headline_words if name == "headline" else None
                best[name] = kept_line(name, best[name], words, source, notes)
        if brief.length and lengths.size_of(best["summary"], brief.length) > brief.length.amount:
            notes.append(TOO_LONG)
        support = source and source.supports(best.get("headline"), best.get("summary"))
        notes += source.notes if source else []
        notes += _weaknesses(support or {}) if parts else [NO_TEXT]
        sentences = best.pop("summary", None)
        others = {key: best.pop(key) for key in [*best] if key not in vars(Summary)}
        result = Summary(sentences, **best, notes=list(dict.fromkeys(notes)), other_outputs=others)
        if not (source or self.style.brief_words):
            return result
        return replace(result, category_probability=probability, support=support)

    def _whole(
        self, part: Part, brief: Brief, length: Length | None, notes: list[str]
    ) -> dict[str, list[Candidate]]:
        """Its candidates, each ended on a whole sentence or phrase where a length is kept to."""
        found, words = dict(part.candidates), self.order.headline_words
        if brief.ready and "summary" in self.outputs:
            found["summary"] = [Candidate(brief.ready, 0.0, ())]
        elif "summary" in found and (length or self.style.brief_words):
            found["summary"] = lengths.whole_summaries(
                found["summary"], _longest(part, "summary"), length
            )
            if not found["summary"]:
                own = split_sentences(" ".join(part.text.split()))[:3]
                found["summary"] = [Candidate(lengths.within(own, length), 0.0, ())]
                notes.append(UNFINISHED.format("sentence"))
        if brief.ready and words and "headline" in found and count_words(part.text) <= words:
            found["headline"] = [Candidate(" ".join(part.text.split()).removesuffix("."), 0.0, ())]
        elif words and "headline" in found:
            found["headline"] = lengths.whole_headlines(
                found["headline"], _longest(part, "headline"), words
            )
            if not found["headline"]:
                first = lengths.whole_phrase(" ".join(split_sentences(part.text)[0].split()), words)
                found["headline"] = [Candidate(first.removesuffix("."), 0.0, ())]
                notes.append(UNFINISHED.format("headline"))
        return found

    def _choose(
        self, found: dict[str, list[Candidate]], brief: Brief, source: Source | None
    ) -> dict[str, Candidate]:
        if source:
            return choose(found, source, self.checker, self.classify, brief.gist)
        return {name: candidates[0] for name, candidates in found.items() if candidates}

    def _more(
        self,
        earlier: Sequence[str],
        summary: Candidate,
        length: Length | None,
        source: Source | None,
        notes: list[str],
    ) -> list[str]:
        """What a part adds to the summary."""
        sentences = split_sentences(summary.text)
        if source:
            sentences = kept_summary(sentences, source, notes)
        sentences = lengths.within([one for one in sentences if one not in earlier], length)
        is_over = length and lengths.size_of(sentences, length) > length.amount
        return [] if earlier and is_over else sentences


def _longest(part: Part, output: str) -> int:
    search = part.searches[output]
    return int(search.max_len_a * part.tokens + search.max_len_b)


def _weaknesses(support: Supports) -> list[str]:
    places = ["the headline"] * ("headline" in support and is_weak(support["headline"]))
    sentences = enumerate(support.get("summary", ()), start=1)
    places += [f"the summary's sentence {number}" for number, one in sentences if is_weak(one)]
    return list(map(WEAK_SUPPORT.format, places))
