"""Which metrics apply to a system, and the signature of how they were measured."""

import logging
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import isnan

from ctrlsum_plugin import __version__
from ctrlsum_plugin.core.document import Passage
from ctrlsum_plugin.core.outputs import OUTPUT_FIELDS
from ctrlsum_plugin.evaluation.inputs.references import References
from ctrlsum_plugin.evaluation.inputs.systems import System
from ctrlsum_plugin.evaluation.metrics import quality, style
from ctrlsum_plugin.evaluation.metrics.consistency import Classifier, Fields, consistency_measures
from ctrlsum_plugin.evaluation.metrics.measures import Measure
from ctrlsum_plugin.evaluation.metrics.selection import Picks, Selection
from ctrlsum_plugin.evaluation.settings import Settings

SELECTION = "selection"
PROXIES = "consistency_proxies"

Measures = dict[tuple[str, str], Measure]
"""By section (a field, `SELECTION` or `PROXIES`) and metric."""

logger = logging.getLogger(__name__)


class Scorer:
    """Holds the work that systems share: tokenized documents, membership, the classifier."""

    def __init__(self, references: References, settings: Settings) -> None:
        self._references, self._settings = references, settings
        self.selection = Selection(references, settings.sentences)
        self.wanted: dict[str, list[Passage]] = {
            name: [document.references.get(name, "") for document in references.documents]
            for name in OUTPUT_FIELDS
        }
        self._sacrebleu: dict[tuple[str, str], quality.Sacrebleu] = {}

    def measure_system(self, system: System, picks: Picks | None) -> Measures:
        sections = {name: self._quality(name, texts) for name, texts in system.fields.items()}
        if picks is not None:
            sections[SELECTION] = self.selection.measures(picks)
        return _defined(sections) | self._without_references(system.fields)

    def measure_references(self, fields: Sequence[str]) -> Measures:
        """The references' own values, for the metrics that read outputs alone."""
        texts = {name: [text or None for text in self.wanted[name]] for name in fields}
        return self._without_references(texts)

    def signature(self, measures: Measures) -> str:
        settings, metrics = self._settings, {metric for _, metric in measures}
        parts = [f"ctrlsum:{__version__}", f"documents:{len(self._references.documents)}"]
        if "rouge1" in metrics:
            parts.append("rouge:f,porter,unicode-words,summary-level-l")
        parts += [
            f"{'.'.join(key)}:({metric.signature})"
            for key, metric in self._sacrebleu.items()
            if key in measures
        ]
        if "adherence_position" in metrics:
            parts.append(f"k:{settings.sentences}")
        if any(name.startswith("category_fits") for name in metrics) and self._classifier:
            parts.append(f"classifier:tfidf-svm,{len(self._classifier)}-documents")
        parts += [f"bootstrap:{settings.resamples}", f"randomization:{settings.samples}"]
        return "|".join([*parts, f"seed:{settings.seed}"])

    def _quality(self, field: str, outputs: Sequence[Passage]) -> dict[str, Measure]:
        wanted = self.wanted[field]
        if not any(wanted):
            return {}
        if field == "category":
            return quality.category_measures(outputs, wanted)
        measures = quality.rouge_measures(outputs, wanted)
        for name in ("bleu", "chrf"):
            if name in self._settings.metrics:
                if (field, name) not in self._sacrebleu:
                    self._sacrebleu[field, name] = quality.Sacrebleu(name, wanted)
                measures[name] = self._sacrebleu[field, name].measure(outputs)
        return measures

    def _without_references(self, fields: Fields) -> Measures:
        sections = {name: self._style(fields[name]) for name in fields if name != "category"}
        if "consistency" in self._settings.metrics and len(fields) > 1:
            classifier = self._classifier if "category" in fields else None
            sections[PROXIES] = consistency_measures(fields, classifier)
        return _defined(sections)

    def _style(self, texts: Sequence[Passage | None]) -> dict[str, Measure]:
        metrics, measures = self._settings.metrics, {}
        if "length" in metrics:
            measures.update(style.length_measures(texts))
        if "repetition" in metrics:
            measures.update(style.repetition_measures(texts))
        if "novelty" in metrics:
            measures.update(style.novelty_measures(texts, self._sources))
        return measures

    @cached_property
    def _sources(self) -> list[str]:
        sources = [style.searchable(document.text) for document in self._references.documents]
        if all(source.isspace() for source in sources):
            logger.warning("%s: has no 'text', so novelty is not measured", self._references.path)
        return sources

    @cached_property
    def _classifier(self) -> Classifier | None:
        prepared = self._references.prepared
        corpus = self._settings.train or (prepared.train_path if prepared else None)
        if corpus is None:
            logger.warning("pass --train CORPUS to also check each category against its texts")
            return None
        return Classifier(corpus, self._settings.seed)


def _defined(sections: Mapping[str, Mapping[str, Measure]]) -> Measures:
    """Drop what no document counts towards, such as the trigrams of two-word phrases."""
    return {
        (section, name): measure
        for section, measures in sections.items()
        for name, measure in measures.items()
        if not isnan(measure.value)
    }
