"""`--task conditional_extraction`: pick sentences under a control code."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from fairseq.tasks import register_task

from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.evaluation.metrics.rouge import Rouge, rouge
from ctrlsum_plugin.extraction.batches import SelectorExamples
from ctrlsum_plugin.extraction.codes import parse_control
from ctrlsum_plugin.extraction.control.adherence import adherence
from ctrlsum_plugin.extraction.control.sub_aspects import ASPECTS, rules_of
from ctrlsum_plugin.extraction.ensemble import ensemble
from ctrlsum_plugin.extraction.labels.oracles import ORACLES
from ctrlsum_plugin.extraction.networks.scoring import PlainSelector
from ctrlsum_plugin.extraction.networks.term_selector import TermSelector
from ctrlsum_plugin.extraction.query.focusing import focuses_of
from ctrlsum_plugin.extraction.request import DEFAULT_SENTENCES, Request
from ctrlsum_plugin.extraction.selection import extract
from ctrlsum_plugin.extraction.store import RELABELLED, ExtractiveFolder, ExtractiveSplit
from ctrlsum_plugin.extraction.terms.batches import TermExamples
from ctrlsum_plugin.extraction.terms.prediction import ADDED_LAYERS
from ctrlsum_plugin.generation.search import Candidate
from ctrlsum_plugin.models.base import Model
from ctrlsum_plugin.storage.checkpoints import Checkpoint
from ctrlsum_plugin.tasks.base import Generated, Sample, TaskConfig
from ctrlsum_plugin.tasks.datasets import BatchedDataset
from ctrlsum_plugin.tasks.encoded import EncodedTask

_LABELS = (*ORACLES, RELABELLED.name)
_ARCHITECTURE_OF = {"selection_soft_bce": "feature_selector", "term_bce": "term_selector"}
_WITH_SOFT_LABELS = ("selection_sampled_bce", *_ARCHITECTURE_OF)

logger = logging.getLogger(__name__)


@dataclass
class ExtractionConfig(TaskConfig):
    labels: str = setting("", "semantic, rouge or relabelled (default: the folder's --oracle)")
    sub_aspects: str = setting("", "those of a plugin to add to the paper's, joined by commas")
    unencoded_data: str = setting("", "for term_selector: a folder of more training documents")
    control: str = setting("any", "names (importance,position), none, any, or bits (1,0,1)")
    enforce_control: bool = setting(False, "pick only summaries that meet the code, where one can")
    sentences: int = setting(DEFAULT_SENTENCES, "how many sentences a summary has")
    about: str = setting("", "a topic or question to keep to, in place of each document's own")
    redundancy: str = setting("", "trigram (blocking), overlap or none (default: the model's own)")
    encoder_precision: str = setting("auto", "int8, fp32, bf16 or auto, for fairseq-interactive")


@register_task("conditional_extraction", dataclass=ExtractionConfig)
class ConditionalExtractionTask(EncodedTask):
    name = "conditional_extraction"
    criterion_name = "selection_bce"
    call_options = ("control", "enforce_control", "sentences", "about", "redundancy")

    def __init__(self, cfg: ExtractionConfig) -> None:
        super().__init__(cfg)
        self.request = _request(cfg)
        self.labels = cfg.labels or self.folder.oracle
        if self.labels not in _LABELS:
            raise InputError(f"--labels must be one of {', '.join(_LABELS)}, not '{self.labels}'")
        self.added_aspects = rules_of(cfg.sub_aspects.replace(",", " ").split())
        self._takes_checkpoints_aspects = not self.added_aspects
        self._known_languages, self._is_frozen = "", False

    @property
    def sub_aspects(self) -> tuple[str, ...]:
        """The names of a code's bits, in the order of `members`. Public, for other plugins."""
        return (*ASPECTS, *self.added_aspects)

    def trained_on(self) -> dict[str, Any]:
        added = list(self.added_aspects)
        own = {"sub_aspects": added, "frozen_layers": self._is_frozen}
        return super().trained_on() | {name: value for name, value in own.items() if value}

    def check_checkpoint(self, checkpoint: Checkpoint) -> None:
        super().check_checkpoint(checkpoint)
        theirs = list(checkpoint.trained_on.get("sub_aspects", ()))
        if self._takes_checkpoints_aspects and not self.is_training:
            self.added_aspects, self._takes_checkpoints_aspects = rules_of(theirs), False
        if theirs != list(self.added_aspects):
            raise InputError(
                f"{checkpoint.path}: was trained with --sub-aspects '{','.join(theirs)}', but "
                f"this run has '{','.join(self.added_aspects)}'; the two must be the same"
            )
        saving = self.run.checkpoint
        is_fresh = checkpoint.path.is_dir() or saving.finetune_from_model == str(checkpoint.path)
        if self.is_training and not (is_fresh or saving.reset_optimizer):
            # A run goes on with the weights that its optimizer's state is for.
            lacks = checkpoint.model["_name"] == "term_selector" and not any(
                ADDED_LAYERS in name for name in checkpoint.weights
            )
            self._is_frozen = lacks or "frozen_layers" in checkpoint.trained_on

    def load_dataset(self, split: str, combine: bool = False, **kwargs: Any) -> None:
        stored, k = self.stored_split(split), self.cfg.sentences
        if self._criterion == "term_bce" and not self.is_generating:
            words = TermExamples(stored, self._unencoded(split), k, self._known_languages)
            self.datasets[split] = BatchedDataset(words)
            return
        examples = SelectorExamples(
            stored,
            self.labels,
            k,
            self.added_aspects,
            with_text=self.is_scored(split),
            with_soft_labels=self._criterion in _WITH_SOFT_LABELS and not self.is_generating,
        )
        self.datasets[split] = BatchedDataset(examples)

    def _unencoded(self, split: str) -> ExtractiveSplit | None:
        if self.cfg.unencoded_data and split == self.run.dataset.train_subset:
            return ExtractiveFolder(Path(self.cfg.unencoded_data)).split("train")
        return None

    @property
    def _criterion(self) -> str:
        return getattr(self.run.criterion, "_name", "")

    def _check_training(self, architecture: str) -> None:
        criterion = self._criterion
        if architecture == "term_selector" and criterion != "term_bce":
            raise InputError("--arch term_selector needs --criterion term_bce")
        if (needed := _ARCHITECTURE_OF.get(criterion, architecture)) != architecture:
            raise InputError(f"--criterion {criterion} needs --arch {needed}")
        if criterion in _WITH_SOFT_LABELS and self.cfg.labels:
            raise InputError(
                f"--criterion {criterion} has labels of its own; "
                "remove --labels, or use --criterion selection_bce"
            )
        if self.cfg.unencoded_data and architecture != "term_selector":
            raise InputError("--unencoded-data needs --arch term_selector")
        if self.added_aspects and architecture in _ARCHITECTURE_OF.values():
            raise InputError(
                f"--arch {architecture} has an output for each of the paper's codes, so it takes "
                "no --sub-aspects; use --arch bilstm_selector, or a selector of your own"
            )

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        model = super().build_model(cfg, from_checkpoint)
        if not (from_checkpoint or self.is_generating):
            self._check_training(cfg._name)
        if isinstance(network := self._network(model), TermSelector):
            self._known_languages = network.languages
            network.added.requires_grad_(not self._is_frozen)
        if self.request.control is None and network.needs_code:
            logger.info("this architecture needs a code, so summaries use --control position")
        return model

    def score_names(self) -> list[str]:
        return [*Rouge._fields, *(f"{name}_on" for name in self.sub_aspects)]

    def valid_scores(self, sample: Sample, model: Any) -> dict[str, Sequence[float]]:
        """Each bit's adherence, and ROUGE under --control: the oracle's code would leak the
        reference."""
        network = self._network(model)
        outputs = self.generate(network, sample).outputs
        pairs = zip(outputs, sample["references"], strict=True)
        scores = [rouge(best.text, reference) for (best,), reference in pairs if reference]
        return {
            **{name: [getattr(score, name) for score in scores] for name in Rouge._fields},
            **adherence(network, sample["documents"], self.request, list(self.added_aspects)),
        }

    def sample_of(self, texts: Sequence[str]) -> Sample:
        from ctrlsum_plugin.extraction.preparation.encoding import encode_documents

        documents = [Document("", text, {}, "") for text in texts]
        items, encoded = zip(*encode_documents(documents, self._encoder), strict=True)
        sources = [item.sentences for item in items]
        return {
            "id": torch.arange(len(texts)),
            "documents": encoded,
            "sources": sources,
            "references": None,
        }

    @cached_property
    def _encoder(self) -> Any:
        # Training never runs the encoder, nor does fairseq-generate without a topic.
        from ctrlsum_plugin.backends.engines import open_encoder, precision_for

        cpu = self.run.common.cpu
        precision = precision_for(self.folder.encoding(), self.cfg.encoder_precision, cpu)
        encoder = open_encoder(self.folder.encoder, cpu=cpu, precision=precision)
        encoder.require(self.folder.encoding(), self.folder.path)
        return encoder

    def build_generator(self, models: Sequence[Any], args: Any, **kwargs: Any) -> Any:
        self.request = _request(self.cfg)
        return super().build_generator(models, args, **kwargs)

    def ensemble(self, models: Sequence[Any]) -> Any:
        return ensemble(list(map(self._network, models)))

    def _network(self, model: Any) -> Any:
        if isinstance(model, Model):
            return model.network
        return PlainSelector(model, list(self.added_aspects))

    def generate(self, model: Any, sample: Sample) -> Generated:
        texts, documents, topics = sample["sources"], sample["documents"], None
        if self.is_generating and (self.request.about or any(d.layout.about for d in documents)):
            (topics,) = focuses_of(documents, [self.request], self._encoder)
        extracts = extract(model, documents, self.request, topics)
        outputs = []
        for number, sentences, found in zip(sample["id"].tolist(), texts, extracts, strict=True):
            for note in found.notes if self.is_generating else ():
                logger.warning(f"document {number}: {note}")
            picks, scores = [sentences[i] for i in found.indices], found.log_probabilities
            outputs.append([Candidate(picks, fmean(scores or [0]), scores)])
        return Generated(outputs, texts, sample["references"])


def _request(cfg: ExtractionConfig) -> Request:
    return Request(
        parse_control(cfg.control),
        cfg.sentences,
        enforce=cfg.enforce_control,
        redundancy=cfg.redundancy,
        about=cfg.about,
    )
