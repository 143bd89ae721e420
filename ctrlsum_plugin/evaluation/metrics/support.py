"""The checker's view of a system: what its sources support, and whether its outputs agree."""

from collections import defaultdict
from functools import cached_property
from statistics import fmean
from typing import ClassVar

from tqdm import tqdm

from ctrlsum_plugin.checking.arguments import claims_in
from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.core.document import Document, Passage, joined
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.core.support import WEAK, is_weak
from ctrlsum_plugin.evaluation.inputs.systems import System
from ctrlsum_plugin.evaluation.metrics.base import Measures, Metric, mean

_FIELDS = ("summary", "headline")


class Support(Metric):
    tables: ClassVar = {
        f"{name} against the source, %": {
            f"{name}_support": "mean score",
            f"{name}_weak": "weak",
            f"{name}_missing": "adds a name or number",
        }
        for name in _FIELDS
    } | {"headline against the summary, %": {"agreement": "mean score", "disagreement": "weak"}}
    reads_outputs_alone = True
    section = "support"

    def of_system(self, system: System) -> dict[str, Measures]:
        documents = self.references.documents
        if not any(document.text for document in documents):
            raise InputError(
                f"{self.references.path}: has no 'text' to check against; add it, or leave support "
                "out of --metrics"
            )
        summaries, headlines = (
            system.fields.get(name, [None] * len(documents)) for name in _FIELDS
        )
        shares = defaultdict[str, list[float | None]](lambda: [None] * len(documents))
        title = f"checking {system.name or 'the references'}"
        for at, document in enumerate(tqdm(documents, title, unit="doc", delay=5, disable=None)):
            for key, share in self._shares(document, summaries[at], headlines[at]).items():
                shares[key][at] = 100 * share
        signature = f"checker:{self._checker.folder.signature}"
        keys = (key for table in self.tables.values() for key in table if key in shares)
        return {self.section: {key: mean(shares[key], signature) for key in keys}}

    def _shares(
        self, document: Document, summary: Passage | None, headline: Passage | None
    ) -> dict[str, float]:
        """An empty output is one claim with no support, so that saying nothing gains nothing."""
        claims = {} if headline is None else {"headline": [joined(headline)]}
        if summary is not None:
            claims["summary"] = claims_in(summary, document.language) or [""]
        if not claims:
            return {}
        source, shares = self._checker.source(document), {}
        for note in source.notes:
            warn_once(f"{self.references.path}: for some documents, {note}")
        for name, texts in claims.items():
            supports = source.check(texts)
            # A source in another language has no scores, which is not the same as scores of 0.
            if source.language == "en":
                shares[f"{name}_support"] = fmean(each["score"] for each in supports)
                shares[f"{name}_weak"] = fmean(map(is_weak, supports))
            shares[f"{name}_missing"] = float(any(each["missing"] for each in supports))
        if len(claims) == len(_FIELDS) and source.language == "en":
            (against,) = self._checker.summary(claims["summary"], source.language).check(
                claims["headline"]
            )
            score = against["score"]
            shares |= {"agreement": score, "disagreement": float(score < WEAK)}
        return shares

    @cached_property
    def _checker(self) -> Checker:
        return Checker()
