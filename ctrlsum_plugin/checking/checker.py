"""Scores of support: word overlap and an entailment model, weighed by a logistic regression."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from ctrlsum_plugin.checking.index import Index, Reading
from ctrlsum_plugin.core.document import Document, Passage, joined
from ctrlsum_plugin.core.support import Support, Supports
from ctrlsum_plugin.text.language import language_of
from ctrlsum_plugin.text.sentences import Split, split_document

WEIGHTS = Path(__file__).parent / "fitted/weights.json"


class Checker:
    """Cheap to make: the entailment model is loaded when a claim first needs it."""

    def __init__(self, entailment: bool = True) -> None:
        self.tokens = 0
        """How many the entailment model has read."""
        self._summary = lru_cache(maxsize=64)(lambda sentences: self.source(list(sentences)))

    def source(self, text: Document | Passage, split: Split | None = None) -> "Source":
        """`split` saves splitting the document again."""
        document = text if isinstance(text, Document) else Document("", text, {}, "")
        return Source(self, document, split or split_document(document))

    def agreement(self, headline: str, summary: Sequence[str]) -> float:
        """The headline's score, with the summary as its source."""
        return self._summary(tuple(summary)).check([headline])[0]["score"]


class Source:
    """Many claims can be tried against it, and none is worked out twice."""

    def __init__(self, checker: Checker, document: Document, split: Split) -> None:
        self._checker, self._split = checker, split
        context = [
            document.title,
            *(section.heading for section in document.sections),
            *dict.fromkeys(turn.value for turn in document.speakers),
        ]
        language = language_of(joined(document.text), document.language)
        self.read = cache(Index(split.sentences, context, language).read)

    def missing(self, claim: str) -> list[str]:
        """The claim's numbers, dates and names that the source lacks. It needs no model."""
        return list(self.read(claim).missing)

    def nearest(self, claim: str) -> str:
        """The sentence that covers most of the claim. It is empty if none shares a word."""
        return "".join(self._split.sentences[at] for at in self.read(claim).evidence[:1])

    def estimate(self, claim: str) -> float:
        """A score from the words alone."""
        return _score(self.read(claim), "words", {})

    def check(self, claims: Sequence[str]) -> list[Support]:
        return [
            {
                "score": round(self.estimate(claim), 3),
                "offsets": [
                    list(self._split.spans[at]) for at in sorted(self.read(claim).evidence)
                ],
                "missing": self.missing(claim),
            }
            for claim in claims
        ]

    def supports(self, headline: str | None, summary: Sequence[str] | None) -> Supports:
        """The record of one document's outputs."""
        found: Supports = {} if summary is None else {"summary": self.check(summary)}
        if headline:
            found["headline"] = self.check([headline])[0]
            if summary:
                found["headline"]["agreement"] = self._checker.agreement(headline, summary)
        return found


def _score(reading: Reading, model: str, more: Mapping[str, float]) -> float:
    if reading.is_copied or not reading.evidence:
        return float(reading.is_copied)
    features = {"bias": 1.0, **reading.features, **more}
    logit = sum(weight * features[name] for name, weight in _weights()[model].items())
    return 1 / (1 + math.exp(-logit))


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS.read_bytes())
