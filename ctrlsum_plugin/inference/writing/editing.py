"""From a document's candidates to its outputs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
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
from ctrlsum_plugin.inference.writing.promise import Promise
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
    redraft: Callable[[str, str, SearchConfig], list[Candidate]]

    def edit(
        self, document: Document, brief: Brief, parts: Sequence[Part], notes: list[str]
    ) -> Summary:
        source = self.checker.source(document) if self.order.consistent else None
        lines = {name: "" for name in self.outputs if name != "summary"}
        sentences: list[str] = []
        probability = None
        for number, part in enumerate(parts, start=1):
            length = brief.length and _due(brief.length, number / len(parts), sentences)
            part = self._redrafted(part, source) if source else part
            chosen = self._choose(self._whole(part, brief, length, notes), brief, source)
            if "category" in chosen:
                probability = math.exp(chosen["category"].score)
            texts = self._kept(chosen, Promise(source, part.text, notes) if source else None)
            written = texts.pop("summary", [])
            sentences += brief.ready or _more(sentences, written, length)
            lines |= texts
        if brief.length and lengths.size_of(sentences, brief.length) > brief.length.amount:
            notes.append(TOO_LONG)
        summary = sentences if "summary" in self.outputs else None
        support = source and source.supports(lines.get("headline"), summary)
        notes += source.notes if source else []
        is_judged = not source or source.language == "en"
        notes += _weaknesses(support or {}) * is_judged if parts else [NO_TEXT]
        fields: dict[str, Any] = {key: lines.pop(key) for key in [*lines] if key in vars(Summary)}
        fields["speakers"] = brief.speakers if summary else None
        if source or self.style.brief_words:
            fields |= {"category_probability": probability, "support": support}
        return Summary(summary, **fields, notes=list(dict.fromkeys(notes)), other_outputs=lines)

    def _redrafted(self, part: Part, source: Source) -> Part:
        """A line is written again if all its candidates have what the source lacks. A summary is
        not: a sentence of the source stands in well for one of its own."""
        again = {
            name: self.redraft(part.text, name, part.searches[name])
            for name, found in part.candidates.items()
            if name not in {"summary", *LABELS}
            and all(source.missing(joined(one.text)) for one in found)
        }
        return part._replace(candidates=part.candidates | again)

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
        is_tiny = self.style.brief_words and words and count_words(brief.whole) <= words
        if is_tiny and "headline" in found:
            own_words = " ".join(brief.whole.split()).removesuffix(".")
            found["headline"] = [Candidate(own_words, 0.0, ())]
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

    def _kept(self, chosen: Mapping[str, Candidate], promise: Promise | None) -> dict[str, Any]:
        texts: dict[str, Any] = {name: candidate.text for name, candidate in chosen.items()}
        for name, text in texts.items():
            if promise and name == "summary":
                texts[name] = promise.summary(text)
            elif promise and name not in LABELS:
                words = self.order.headline_words if name == "headline" else None
                texts[name] = promise.line(name, joined(text), words)
            elif name != "summary":
                texts[name] = joined(text)
        return texts


def _due(length: Length, share: float, written: Sequence[str]) -> Length:
    """What one part leaves unused goes to the next."""
    return length._replace(amount=round(length.amount * share) - lengths.size_of(written, length))


def _more(written: Sequence[str], new: Sequence[str], length: Length | None) -> list[str]:
    """What a part adds to the summary. Only the first may overrun."""
    sentences = lengths.within([one for one in new if one not in written], length)
    is_over = length and lengths.size_of(sentences, length) > length.amount
    return [] if written and is_over else sentences


def _longest(part: Part, output: str) -> int:
    search = part.searches[output]
    return int(search.max_len_a * part.tokens + search.max_len_b)


def _weaknesses(support: Supports) -> list[str]:
    places = ["the headline"] * ("headline" in support and is_weak(support["headline"]))
    sentences = enumerate(support.get("summary", ()), start=1)
    places += [f"the summary's sentence {number}" for number, one in sentences if is_weak(one)]
    return list(map(WEAK_SUPPORT.format, places))
