"""Give each topic a heading and sentences: the writer's, or else quotations from the source."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from math import log
from typing import NamedTuple

import numpy as np

from ctrlsum_plugin.checking.facts.tokens import FUNCTION_WORDS
from ctrlsum_plugin.core.support import Support, is_weak
from ctrlsum_plugin.inference.conversation.describing import Description
from ctrlsum_plugin.inference.conversation.key_statements import outcome_of
from ctrlsum_plugin.inference.conversation.transcript import Transcript
from ctrlsum_plugin.inference.conversation.utterances import Utterance
from ctrlsum_plugin.text.sentences import Span
from ctrlsum_plugin.text.words import words

_MIN_SENTENCES, _MAX_SENTENCES, _KEYWORDS = 2, 3, 3
_STRETCH_WORDS, _STRETCH_SUMMARY_WORDS = 450, 25
"""A long topic is cut into stretches of at least 450 words. Each gives one sentence, for which one
brief is enough."""
_MIN_TERMS, _USUAL_TERMS = 4, 15
"""A sentence needs the first number of terms. The second damps the length normalization."""
_OPENS_WITH_PRONOUN = re.compile(r"(He|She|His|Her|It|This|That)\b")

Utterances = Sequence[Utterance]
Describe = Callable[[Sequence[Span], int | None], list[Description]]


class Line(NamedTuple):
    text: str
    support: Support


def quotation(said: Utterances, verb: str = "") -> str:
    runs = groupby(said, lambda one: one.speaker)
    turns = ((speaker, " ".join(one.text for one in run)) for speaker, run in runs)
    return " ".join(f"{speaker}{verb}: “{text}”" if speaker else text for speaker, text in turns)


def span_of(talk: Utterances) -> Span:
    return talk[0].span[0], talk[-1].span[1]


def summarize_topics(
    topics: Sequence[Utterances], outcomes: Sequence[Utterances], describe: Describe | None
) -> list[tuple[str, list[Line]]]:
    """`outcomes` are passages that seem to settle something, best first. A topic quotes one, since
    the writer tells how a discussion began more often than how it ended."""
    names = {word for topic in topics for one in topic for word in words(one.speaker)}
    counts = [
        Counter(term for one in topic for term in _terms(one.text, names)) for topic in topics
    ]
    spread = Counter(term for own in counts for term in own)
    results = []
    for topic, own in zip(topics, counts, strict=True):
        # In any language, the words that carry the grammar are short and in every topic.
        weights = {
            term: log(0.1 + count) * log((len(topics) + 0.5) / spread[term]) * min(len(term), 7)
            for term, count in own.items()
        }
        transcript = Transcript(list(topic))
        refused = {topic[at] for at in transcript.refused}
        outcome = _outcome(transcript, [said for said in outcomes if refused.isdisjoint(said)])
        room = _MAX_SENTENCES - bool(outcome)
        heading, lines = _written(topic, room, weights, describe) if describe else ("", [])
        # A written sentence that reports the outcome reads better than its quotation.
        reports = [line for line in lines if outcome and _is_covered(outcome, line)][:1]
        kept = _best([line for line in lines if line not in reports], room, weights) + reports
        lines = [line for line in lines if line in kept]
        lines += [outcome] if outcome and not reports else []
        lines = _topped_up(lines, [one for one in topic if one not in refused], weights)
        keywords = sorted(weights, key=weights.__getitem__, reverse=True)[:_KEYWORDS]
        heading = heading or ", ".join(keywords).capitalize() or topic[0].text[:40]
        results.append((heading, lines))
    return results


def _terms(text: str, names: set[str] | None = None) -> list[str]:
    found = dict.fromkeys(word for word in words(text) if len(word) > 2 or not word.isascii())
    return [word for word in found if word not in FUNCTION_WORDS and word not in (names or ())]


def _salience(text: str, weights: dict[str, float]) -> float:
    terms = _terms(text)
    return sum(weights.get(term, 0) for term in terms) / (len(terms) + _USUAL_TERMS)


def _quoted(said: Utterances) -> Line:
    offsets = [list(one.span) for one in said]
    support = Support(score=1.0, offsets=offsets, missing=[], stand_in=True)
    return Line(quotation(said, " said"), support)


def _outcome(transcript: Transcript, outcomes: Sequence[Utterances]) -> Line | None:
    """Quote how the topic ended if that is plain, or else the best of `outcomes` that it holds."""
    if (at := outcome_of(transcript)) is not None:
        return _quoted([transcript.utterances[at]])
    start, end = span_of(transcript.utterances)
    inside = (said for said in outcomes if start <= said[-1].span[0] < end)
    return next((_quoted(said) for said in inside if not said[-1].text.endswith("?")), None)


def _is_covered(quote: Line, line: Line) -> bool:
    """Whether the line has the quotation's words and cites it. The words alone are not enough,
    since a proposal has much the same words as the decision."""
    terms = set(_terms(quote.text))
    is_cited = quote.support["offsets"][-1] in line.support["offsets"]
    return is_cited and 2 * len(terms & set(_terms(line.text))) > len(terms)


def _best(lines: list[Line], count: int, weights: dict[str, float]) -> list[Line]:
    """Keep the first line, which introduces the topic, and those that add most to it. A
    quotation ranks after a written sentence, since it often leans on its context."""
    left = weights | {term: 0 for line in lines[:1] for term in _terms(line.text)}
    others = sorted(
        lines[1:], key=lambda line: ("stand_in" in line.support, -_salience(line.text, left))
    )
    return [*lines[:1], *others][:count]


def _written(
    topic: Utterances, room: int, weights: dict[str, float], describe: Describe
) -> tuple[str, list[Line]]:
    """A long topic gets the best sentence of each of its stretches, and the first one's heading."""
    places = np.cumsum([0, *(len(one.text.split()) for one in topic)])
    count = min(room, places[-1] // _STRETCH_WORDS)
    cuts = np.unique(np.searchsorted(places, np.linspace(0, places[-1], count + 1)))
    stretches = [topic[start:end] for start, end in pairwise(cuts)] if count > 1 else [topic]
    length = _STRETCH_SUMMARY_WORDS if len(stretches) > 1 else None
    parts = describe([span_of(talk) for talk in stretches], length)
    # "She explains" would seem to speak of someone else once the sentence before it is left out.
    groups = [
        [
            line
            for line in map(Line, part.summary, part.support)
            if len(_terms(line.text)) >= _MIN_TERMS
            and not (is_weak(line.support) or _OPENS_WITH_PRONOUN.match(line.text))
        ]
        for part in parts
    ]
    if len(parts) == 1:
        return parts[0].heading, groups[0]
    best = [max(own, key=lambda line: _salience(line.text, weights)) for own in groups if own]
    return parts[0].heading, best


def _topped_up(lines: list[Line], topic: Utterances, weights: dict[str, float]) -> list[Line]:
    """Fill up with quotations that hold the most uncovered terms, and sort by the source's
    order."""
    while len(lines) < _MIN_SENTENCES:
        left = weights | {term: 0 for line in lines for term in _terms(line.text)}
        cited = [span for line in lines for span in line.support["offsets"]]
        rest = [one for one in topic if list(one.span) not in cited]
        best = max(rest, key=lambda one: _salience(one.text, left), default=None)
        if not best or (lines and len(_terms(best.text)) < _MIN_TERMS):
            break
        lines = [*lines, _quoted([best])]
    # A written sentence may refer to the one before, so those keep their own order.
    ordered = [line for line in lines if not line.support.get("stand_in")]
    for quote in (line for line in lines if line.support.get("stand_in")):
        earlier = sum(line.support["offsets"] <= quote.support["offsets"] for line in ordered)
        ordered.insert(earlier, quote)
    return ordered
