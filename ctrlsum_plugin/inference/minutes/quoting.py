"""A topic in the source's own words, for where none can be written."""

from collections import Counter
from collections.abc import Sequence
from math import log

from ctrlsum_plugin.checking.facts.tokens import FUNCTION_WORDS
from ctrlsum_plugin.core.support import Support
from ctrlsum_plugin.inference.conversation.describing import Description
from ctrlsum_plugin.inference.conversation.utterances import Utterance
from ctrlsum_plugin.text.words import words

_SENTENCES, _KEYWORDS = 2, 3
_USUAL_WORDS = 15
"""Longer sentences gain little by holding more terms."""


def quoted(topics: Sequence[Sequence[Utterance]]) -> list[Description]:
    """A topic's heading is its keywords, and its summary the sentences that hold most of them."""
    counts = [Counter(term for one in topic for term in _terms(one)) for topic in topics]
    spread = Counter(term for own in counts for term in own)
    described = []
    for topic, own in zip(topics, counts, strict=True):
        # In any language, the words that carry the grammar are short and in every topic.
        weights = {
            term: log(1 + count) * log((len(topics) + 0.2) / spread[term]) * min(len(term), 7)
            for term, count in own.items()
        }
        keywords = sorted(weights, key=weights.__getitem__, reverse=True)[:_KEYWORDS]
        picks = sorted(_best(topic, weights), key=lambda one: one.span)
        sentences = [f"{one.speaker}: {one.text}" if one.speaker else one.text for one in picks]
        support = [
            Support(score=1.0, offsets=[[*one.span]], missing=[], stand_in=True) for one in picks
        ]
        described.append(Description(", ".join(keywords).capitalize(), sentences, support))
    return described


def _terms(utterance: Utterance) -> list[str]:
    return [word for word in dict.fromkeys(words(utterance.text)) if word not in FUNCTION_WORDS]


def _best(topic: Sequence[Utterance], weights: dict[str, float]) -> list[Utterance]:
    left, picks = dict(weights), list[Utterance]()

    def worth(one: Utterance) -> float:
        terms = _terms(one)
        return sum(left.get(term, 0) for term in terms) / (len(terms) + _USUAL_WORDS)

    for _ in range(min(_SENTENCES, len(topic))):
        picks.append(max((one for one in topic if one not in picks), key=worth))
        left |= dict.fromkeys(_terms(picks[-1]), 0)
    return picks
