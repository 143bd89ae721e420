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
from ctrlsum_plugin.inference.conversation.utterances import Utterance
from ctrlsum_plugin.text.sentences import Span
from ctrlsum_plugin.text.words import words

_MIN_SENTENCES, _MAX_SENTENCES, _KEYWORDS = 2, 3, 3
_STRETCH_WORDS = 450
"""A topic gets one passage for each this many words, or the writer would cover only its opening."""
_MIN_TERMS, _USUAL_TERMS = 4, 15
"""A sentence needs the first number of terms. The second damps the length normalization."""
_OPENS_WITH_PRONOUN = re.compile(r"(He|She|His|Her|It|This|That)\b")

Utterances = Sequence[Utterance]
Describe = Callable[[Sequence[Span]], list[Description]]


class Line(NamedTuple):
    text: str
    support: Support


def quotation(said: Utterances) -> str:
    runs = groupby(said, lambda one: one.speaker)
    turns = ((speaker, " ".join(one.text for one in run)) for speaker, run in runs)
    return " ".join(f"{speaker}: “{text}”" if speaker else text for speaker, text in turns)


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
            term: log(1 + count) * log((len(topics) + 0.5) / spread[term]) * min(len(term), 7)
            for term, count in own.items()
        }
        start, end = span_of(topic)
        inside = (said for said in outcomes if start <= said[-1].span[0] < end)
        outcome = [_quoted(said) for said in inside if not said[-1].text.endswith("?")][:1]
        room = _MAX_SENTENCES - len(outcome)
        heading, lines = _written(topic, room, weights, describe) if describe else ("", [])
        lines += [quote for quote in outcome if not _is_covered(quote, lines)]
        lines = _topped_up(lines, topic, weights)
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
    return Line(quotation(said), Support(score=1.0, offsets=offsets, missing=[], stand_in=True))


def _is_covered(quote: Line, lines: Sequence[Line]) -> bool:
    """Whether a line has the quotation's words and cites it. The words alone are not enough, since
    a proposal has much the same words as the decision."""
    terms = set(_terms(quote.text))
    citing = (line for line in lines if quote.support["offsets"][-1] in line.support["offsets"])
    return any(2 * len(terms & set(_terms(line.text))) > len(terms) for line in citing)


def _written(
    topic: Utterances, room: int, weights: dict[str, float], describe: Describe
) -> tuple[str, list[Line]]:
    """A long topic gets the best sentence of each of its stretches, and the first one's heading."""
    places = np.cumsum([0, *(len(one.text.split()) for one in topic)])
    count = min(room, places[-1] // _STRETCH_WORDS)
    cuts = np.unique(np.searchsorted(places, np.linspace(0, places[-1], count + 1)))
    stretches = [topic[start:end] for start, end in pairwise(cuts)] if count > 1 else [topic]
    parts = describe([span_of(talk) for talk in stretches])

    def usable(described: Description) -> list[Line]:
        lines = map(Line, described.summary, described.support)
        telling = (one for one in lines if len(_terms(one.text)) >= _MIN_TERMS)
        return [one for one in telling if not is_weak(one.support)]

    if len(parts) == 1:
        return parts[0].heading, usable(parts[0])[:room]
    # Taken alone, "She explains" would seem to speak of someone in another stretch.
    alone = (
        [one for one in usable(part) if not _OPENS_WITH_PRONOUN.match(one.text)] for part in parts
    )
    groups = filter(None, alone)
    best = [max(lines, key=lambda line: _salience(line.text, weights)) for lines in groups]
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
