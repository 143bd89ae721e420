"""Score how well a source supports a claim.

The first stage is a small classifier over lexical features. Claims that it is unsure of go to the
second stage, an entailment model.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.checking.folder import CheckerFolder, checker_folder
from ctrlsum_plugin.checking.head import full_logit, quick_logit
from ctrlsum_plugin.checking.index import RetrievedClaim, SourceIndex
from ctrlsum_plugin.checking.scope import MAX_TOKENS, NOT_ENGLISH, TOO_LONG, why_unjudged
from ctrlsum_plugin.core.document import Document, Passage, joined
from ctrlsum_plugin.core.summary import NO_TEXT
from ctrlsum_plugin.core.support import Support, Supports
from ctrlsum_plugin.text.language import language_of

UNJUDGED = "{}, so it passes nothing here"
_MAX_CACHED = 1 << 14


class Checker:
    """The model folder and the backbone are loaded only when a claim first needs them."""

    def __init__(self, folder: str | None = None, entailment: bool = True) -> None:
        """Without `entailment` it has no backbone, and only the first stage judges."""
        self._name, self.entailment = folder, entailment
        self._scores: dict[tuple[object, ...], float | None] = {}
        self._summary = lru_cache(maxsize=16)(self._as_source)
        self.tokens = 0
        """The number of tokens that the backbone has read."""

    @cached_property
    def folder(self) -> CheckerFolder:
        return CheckerFolder(checker_folder(self._name))

    def source(self, text: Document | Passage) -> "Source":
        document = text if isinstance(text, Document) else Document("", text, {}, "")
        return Source(self, document)

    def summary(self, sentences: Sequence[str], language: str = "") -> "Source":
        """Treat a summary as a source, to check its headline against it."""
        return self._summary(tuple(sentences), language)

    def clear_cache(self) -> None:
        """Empty the caches, which hold the text of claims, evidence and summaries."""
        self._scores.clear()
        self._summary.cache_clear()

    def estimate(self, case: RetrievedClaim) -> float:
        """Return the first stage's score."""
        return _probability(quick_logit(self.folder.head, np.array(case.features)))

    def scores(self, cases: Sequence[RetrievedClaim]) -> list[float | None]:
        """Score the claims. The backbone reads only those that the first stage is unsure of, and
        each only once. A claim that is too long for it gets None."""
        if len(self._scores) > _MAX_CACHED:
            self._scores.clear()
        config, keys = self.folder.config, [(c.claim, c.premise, c.features) for c in cases]
        unsure = {}
        for key, case in zip(keys, cases, strict=True):
            if key not in self._scores:
                score = self.estimate(case)
                is_passed = score > config.sure_above and not case.may_be_denied
                if self.entailment and not (is_passed or score < config.sure_below):
                    unsure[key] = case
                else:
                    self._scores[key] = score
        if unsure:
            self._scores.update(zip(unsure, self._second_stage([*unsure.values()]), strict=True))
        return [self._scores[key] for key in keys]

    def _second_stage(self, cases: Sequence[RetrievedClaim]) -> list[float | None]:
        backbone, head = self.folder.backbone, self.folder.head
        pairs = {at: backbone.encode(case.premise, case.claim) for at, case in enumerate(cases)}
        pairs = {at: pair for at, pair in pairs.items() if len(pair.ids) <= MAX_TOKENS}
        self.tokens += sum(len(pair.ids) for pair in pairs.values())
        scores: list[float | None] = [None] * len(cases)
        finals = backbone.final_states([*pairs.values()], self.folder.adapters)
        for at, states in zip(pairs, finals, strict=True):
            features, verdicts = np.array(cases[at].features), backbone.verdicts(states[0])
            scores[at] = _probability(full_logit(head, features, verdicts, states, 1))
        return scores

    def _as_source(self, sentences: tuple[str, ...], language: str) -> "Source":
        return self.source(Document("", list(sentences), {}, "", language=language))


class Source:
    """An indexed document to check claims against. Each claim's evidence is cached."""

    def __init__(self, checker: Checker, document: Document) -> None:
        self._checker = checker
        self.language = language_of(joined(document.text), document.language)
        index = SourceIndex(document, self.language, self._word_vectors)
        self.notes = [UNJUDGED.format(NOT_ENGLISH)] if self.language != "en" else []
        self.notes += [] if joined(document.text).strip() else [NO_TEXT]
        self._retrieve, self._missing = cache(index.retrieve), cache(index.missing)

    def missing(self, claim: str) -> list[str]:
        """List the claim's quantities, dates, names and quotations that the source lacks."""
        return list(self._missing(claim))

    def nearest(self, claim: str) -> str:
        """Return the sentence that covers most of the claim, or else a heading, or else ""."""
        case = self._retrieve(claim)
        return min(case.evidence, key=lambda line: line.is_heading).text if case else ""

    def estimate(self, claim: str) -> float:
        """Return the first stage's score, which is cheap and can rank claims in any language."""
        case = self._retrieve(claim)
        return self._checker.estimate(case) if case else 0.0

    def check(self, claims: Sequence[str]) -> list[Support]:
        reasons = {one: why_unjudged(one, self.nearest(one), self.language) for one in claims}
        cases = {one: case for one in claims if not reasons[one] and (case := self._retrieve(one))}
        scores = dict(zip(cases, self._checker.scores([*cases.values()]), strict=True))
        reasons |= {claim: TOO_LONG for claim, score in scores.items() if score is None}
        return [self._record(claim, scores.get(claim) or 0.0, reasons[claim]) for claim in claims]

    def supports(self, headline: str | None, summary: Sequence[str] | None) -> Supports:
        """Return the records of support for one document's headline and summary."""
        records = self.check([*(summary or ()), *([headline] if headline else ())])
        found: Supports = {} if summary is None else {"summary": records[: len(summary)]}
        if headline:
            found["headline"] = records[-1]
            if summary:
                (against,) = self._checker.summary(summary, self.language).check([headline])
                found["headline"]["agreement"] = against["score"]
        return found

    def _record(self, claim: str, score: float, reason: str) -> Support:
        case = self._retrieve(claim)
        spans = sorted({line.span for line in case.evidence}) if case else []
        record: Support = {
            "score": round(score, 3),
            "offsets": list(map(list, spans)),
            "missing": self.missing(claim),
        }
        if reason:
            record["unjudged"] = reason
        return record

    def _word_vectors(self, words: Sequence[str]) -> NDArray:
        """The backbone knows only English words, so another language does not download it."""
        if self._checker.entailment and self.language == "en":
            return self._checker.folder.backbone.word_vectors(words)
        return np.zeros((len(words), 1), np.float32)


def _probability(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
