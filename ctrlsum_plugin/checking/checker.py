"""Scores of support: word overlap and an entailment model, weighed by a logistic regression."""

import hashlib
import json
import math
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ctrlsum_plugin.checking.index import Index
from ctrlsum_plugin.core.document import Document, Passage, joined
from ctrlsum_plugin.core.summary import NO_TEXT
from ctrlsum_plugin.core.support import Support, Supports
from ctrlsum_plugin.text.language import language_of
from ctrlsum_plugin.text.sentences import on_one_line, split_document

if TYPE_CHECKING:
    from ctrlsum_plugin.backends.int8.entailment.runtime import Entailment

WEIGHTS = Path(__file__).parent / "fitted/weights.json"
NOT_ENGLISH = "the checker's model reads only English, so support rests on word overlap alone"
_MOST_VERDICTS = 1 << 16
_ENTAILED, _CONTRADICTED = 0, 2

Features = dict[str, float]


class Checker:
    """Cheap to make: the entailment model is loaded when a claim first needs it."""

    def __init__(self, entailment: bool = True) -> None:
        self.entailment = entailment
        self._model: Entailment | None = None
        self._verdicts: dict[tuple[str, str], list[float]] = {}
        self._summary = lru_cache(maxsize=16)(self._as_source)

    @property
    def tokens(self) -> int:
        """How many the entailment model has read."""
        return self._model.tokens if self._model else 0

    @property
    def signature(self) -> str:
        from ctrlsum_plugin.backends.int8.entailment.runtime import model_name

        return f"{Path(model_name()).name},{hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:8]}"

    def source(self, text: Document | Passage) -> "Source":
        document = text if isinstance(text, Document) else Document("", text, {}, "")
        return Source(self, document)

    def agreement(self, headline: str, summary: Sequence[str], language: str = "") -> float:
        """The headline's score, with the summary as its source."""
        return self._summary(tuple(summary), language).check([headline])[0]["score"]

    def verdicts(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        """The log-probabilities that each premise entails its claim, neither, or contradicts it."""
        if len(self._verdicts) > _MOST_VERDICTS:
            self._verdicts.clear()
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._verdicts]:
            from ctrlsum_plugin.backends.int8.entailment.runtime import Entailment, model_name

            self._model = self._model or Entailment(model_name())
            self._verdicts.update(zip(new, self._model.judge(new).tolist(), strict=True))
        return [self._verdicts[pair] for pair in pairs]

    def _as_source(self, sentences: tuple[str, ...], language: str) -> "Source":
        return self.source(Document("", list(sentences), {}, "", language=language))


class Source:
    """Many claims can be tried against it, and none is worked out twice."""

    def __init__(self, checker: Checker, document: Document) -> None:
        self._checker = checker
        self._split = split = split_document(document)
        self.language = language_of(joined(document.text), document.language)
        self.notes = [NOT_ENGLISH] if self.language != "en" else []
        self.notes += [] if split.sentences else [NO_TEXT]
        context = [
            document.title,
            *(section.heading for section in document.sections),
            *dict.fromkeys(turn.value for turn in document.speakers),
        ]
        self._read = cache(Index(split.sentences, context, self.language).read)

    def missing(self, claim: str) -> list[str]:
        """The claim's numbers, dates and names that the source lacks. It needs no model."""
        return list(self._read(claim).missing)

    def nearest(self, claim: str) -> str:
        """The sentence that covers most of the claim. It is empty if none shares a word."""
        return "".join(self._split.sentences[at] for at in self._read(claim).evidence[:1])

    def estimate(self, claim: str) -> float:
        """A score from the words alone."""
        plain = self.plain_score(claim)
        return probability(self._read(claim).features, "overlap") if plain is None else plain

    def check(self, claims: Sequence[str]) -> list[Support]:
        scores = {claim: self.estimate(claim) for claim in claims}
        if self._checker.entailment and self.language == "en":
            doubtful = [claim for claim in scores if self.plain_score(claim) is None]
            for claim, features in zip(doubtful, self.features(doubtful), strict=True):
                scores[claim] = probability(features, "entailment")
        return [
            {
                "score": round(scores[claim], 3),
                "offsets": [list(self._split.spans[at]) for at in self._evidence(claim)],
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
                agreement = self._checker.agreement(headline, summary, self.language)
                found["headline"]["agreement"] = agreement
        return found

    def plain_score(self, claim: str) -> float | None:
        """1 for a sentence copied whole, and 0 for one with no evidence: these need no weights."""
        reading = self._read(claim)
        return float(reading.is_copied) if reading.is_copied or not reading.evidence else None

    def features(self, claims: Sequence[str]) -> list[Features]:
        """Those of overlap, and the model's verdicts on each claim: by all of its evidence, and
        by the nearest sentence alone."""
        pairs = [
            (_for_model(premise), _for_model(claim))
            for claim in claims
            for premise in (self._premise(claim), self.nearest(claim))
        ]
        verdicts = self._checker.verdicts(pairs)
        return [
            _with_verdicts(self._read(claim).features, *both)
            for claim, *both in zip(claims, verdicts[::2], verdicts[1::2], strict=True)
        ]

    def _premise(self, claim: str) -> str:
        return " ".join(self._split.sentences[at] for at in self._evidence(claim))

    def _evidence(self, claim: str) -> list[int]:
        return sorted(self._read(claim).evidence)


def probability(features: Mapping[str, float], model: str) -> float:
    weights = _weights()[model]
    logit = weights["bias"] + sum(weights.get(name, 0) * value for name, value in features.items())
    return 1 / (1 + math.exp(-logit))


def _for_model(text: str) -> str:
    return unicodedata.normalize("NFC", on_one_line(text))


def _with_verdicts(
    overlap: Features, by_all: Sequence[float], by_nearest: Sequence[float]
) -> Features:
    return overlap | {
        "entailed": _log_odds(by_all, _ENTAILED),
        "contradicted": _log_odds(by_all, _CONTRADICTED),
        # Copying counts only where the nearest sentence agrees. Pieces of two sentences, wrongly
        # joined, look true beside both but not beside one.
        "copied_and_contradicted": overlap["triples"] ** 2 * _log_odds(by_nearest, _CONTRADICTED),
    }


def _log_odds(verdict: Sequence[float], which: int) -> float:
    others = (math.exp(log) for at, log in enumerate(verdict) if at != which)
    return verdict[which] - math.log(sum(others))


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS.read_bytes())
