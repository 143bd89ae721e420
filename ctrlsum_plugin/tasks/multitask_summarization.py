"""`--task multitask_summarization`: a category and texts from one encoder."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from fairseq.tasks import register_task

from ctrlsum_plugin import compat
from ctrlsum_plugin.backends.process import reuse_freed_memory
from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import LABELS, parse_fields
from ctrlsum_plugin.criterions.consistency_coverage import ConsistencyCoverage
from ctrlsum_plugin.criterions.coverage_phase import CoveragePhase
from ctrlsum_plugin.evaluation.metrics.rouge import Rouge, rouge
from ctrlsum_plugin.generation.batches import MultitaskExamples
from ctrlsum_plugin.generation.ensemble import Ensemble
from ctrlsum_plugin.generation.generate import generate_outputs
from ctrlsum_plugin.generation.generator import LossWeights
from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.generation.preprocessor import Preprocessor
from ctrlsum_plugin.generation.schedule import EpochClock
from ctrlsum_plugin.generation.search import default_search
from ctrlsum_plugin.generation.store.folder import MultitaskFolder
from ctrlsum_plugin.generation.store.preprocessed import (
    PreprocessedFolder,
    PreprocessedSplit,
    language_pairs,
)
from ctrlsum_plugin.generation.store.preprocessors import load_preprocessor, model_preprocessor
from ctrlsum_plugin.models.generators import generator_of, group_of
from ctrlsum_plugin.storage.checkpoints import Checkpoint
from ctrlsum_plugin.tasks.base import Generated, Sample, Task, TaskConfig
from ctrlsum_plugin.tasks.consistent import consistent_nbest
from ctrlsum_plugin.tasks.datasets import BatchedDataset
from ctrlsum_plugin.tasks.searching import GENERATION_FLAGS, constraints_from, search_config

logger = logging.getLogger(__name__)


@dataclass
class MultitaskTaskConfig(TaskConfig):
    outputs: str = setting("", "train only these, as headline,summary (default: all the folder's)")
    output_field: str = setting("", "the output to generate (default: the longest)")
    consistent: bool = setting(False, "search for every output, and choose them together")
    max_text_tokens: int = setting(0, "where a fairseq-preprocess folder's sources are cut (400)")
    hierarchical_search: bool = setting(
        False, "search for all outputs together, so that they tell one story"
    )
    embedding_file: str = setting("", "a fastText .vec file to start the embedding from")
    task_clip_norm: float = setting(2.0, "for each task's own gradient and the shared one; 0: none")


@register_task("multitask_summarization", dataclass=MultitaskTaskConfig)
class MultitaskSummarizationTask(Task):
    name = "multitask_summarization"
    criterion_name = "consistency_coverage"
    generation_flags = GENERATION_FLAGS
    call_options = ("output_field", "consistent", "hierarchical_search")

    def __init__(self, cfg: MultitaskTaskConfig) -> None:
        super().__init__(cfg)
        reuse_freed_memory()
        path = Path(cfg.data)
        self.folder = PreprocessedFolder(path) if language_pairs(path) else MultitaskFolder(path)
        self.preprocessor = self.folder.preprocessor
        if cfg.max_text_tokens:
            self._limit_sources(cfg.max_text_tokens)
        if cfg.outputs:
            self._keep_outputs(parse_fields(cfg.outputs, "--outputs"))
        self.updates, self._updates_per_epoch = 0, 1
        self._clock: EpochClock | None = None
        self._first_checkpoint: Path | None = None
        self._phase = CoveragePhase(self.run)

    # These three are public: other plugins build their models from them.

    @property
    def outputs(self) -> list[str]:
        return self.preprocessor.outputs

    @property
    def classes(self) -> dict[str, list[str]]:
        return {name: self.preprocessor.classes[name] for name in self.outputs if name in LABELS}

    @property
    def vocabulary_size(self) -> int:
        if not isinstance(self.preprocessor, WordPreprocessor):
            raise InputError(f"{self.cfg.data}: for this --arch, prepare it without --backbone")
        return len(self.preprocessor.vocabulary)

    @property
    def clock(self) -> EpochClock:
        """The run's clock. A new run, or a checkpoint of format 1, gets one that starts at 0."""
        return self._clock or EpochClock(self._updates_per_epoch)

    def trained_on(self) -> dict[str, Any]:
        progress = {"clock": self.clock._asdict(), "in_coverage_phase": self._phase.has_begun}
        return self.preprocessor.to_dict() | progress

    def check_checkpoint(self, checkpoint: Checkpoint) -> None:
        theirs = load_preprocessor(checkpoint.trained_on)
        if isinstance(self.folder, PreprocessedFolder) and not self.cfg.max_text_tokens:
            self._limit_sources(theirs.limits["text"])
        if self.is_generating and not self._first_checkpoint:
            self._keep_outputs(theirs.outputs)
        self._require_alike(theirs, checkpoint.path, "use the folder it was trained with")
        classes = f"set of {' or '.join(label.plural for label in LABELS.values())}"
        for part, name in (("classes", classes), ("outputs", "set of --outputs")):
            if getattr(theirs, part) != getattr(self.preprocessor, part):
                raise InputError(
                    f"{checkpoint.path}: was trained with another {name} than {self.folder.path} "
                    "gives; use the folder and outputs it was trained with"
                )
        if not self.is_training:
            # The checkpoint names the backbone that was trained on, which may not be the folder's.
            theirs = replace(theirs, limits=self.preprocessor.limits)
            if self._first_checkpoint and theirs != self.preprocessor:
                raise InputError(
                    f"{checkpoint.path}: has another backbone than "
                    f"{self._first_checkpoint}; an ensemble's members must share one"
                )
            self.preprocessor, self._first_checkpoint = theirs, checkpoint.path
        if "clock" in checkpoint.trained_on:
            self._clock = EpochClock(**checkpoint.trained_on["clock"])
        self._phase.has_begun = checkpoint.trained_on.get("in_coverage_phase", False)

    def inherit(self, start: Checkpoint) -> Checkpoint:
        """The weights to fine-tune from. The outputs and a label's classes may be new."""
        theirs, ours = model_preprocessor(start.trained_on, start.path), self.preprocessor
        self._require_alike(theirs, start.path, "prepare the corpus --like that model")
        self.preprocessor = replace(
            theirs, outputs=ours.outputs, classes=ours.classes, limits=ours.limits
        )
        anew = {name for name in LABELS if theirs.classes.get(name) != ours.classes.get(name)}
        kept = {name: own for name, own in start.weights.items() if not anew & {*name.split(".")}}
        return replace(start, weights=kept)

    def _require_alike(self, theirs: Preprocessor, place: Path, remedy: str) -> None:
        for name, part in theirs.identity().items():
            if part != self.preprocessor.identity().get(name):
                raise InputError(
                    f"{place}: was trained with another {name} than {self.folder.path} "
                    f"gives; {remedy}"
                )

    def _limit_sources(self, tokens: int) -> None:
        if not isinstance(self.folder, PreprocessedFolder) or tokens < 1:
            raise InputError(
                "--max-text-tokens must be 1 or more, and is for a folder of fairseq-preprocess; "
                "ours are cut by `ctrlsum prepare multitask`"
            )
        self.folder.limit_sources(tokens)
        self.preprocessor = replace(self.preprocessor, limits=self.folder.preprocessor.limits)

    def _keep_outputs(self, outputs: list[str]) -> None:
        if missing := set(outputs).difference(self.folder.preprocessor.outputs):
            raise InputError(
                f"{self.folder.path}: was prepared without the output '{min(missing)}'; "
                "prepare it with that in --outputs"
            )
        self.preprocessor = replace(self.preprocessor, outputs=outputs)

    def load_dataset(self, split: str, combine: bool = False, **kwargs: Any) -> None:
        stored = self.folder.split(split)
        if not (self.is_generating or stored.referenced.intersection(self.preprocessor.outputs)):
            raise InputError(f"{self.folder.path}: split '{split}' has no references; use another")
        if isinstance(stored, PreprocessedSplit) and self.is_scored(split):
            stored.load_references()
        examples = MultitaskExamples(
            stored, self.preprocessor.outputs, with_text=self.is_scored(split)
        )
        self.datasets[split] = BatchedDataset(examples)

    def get_batch_iterator(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        batches = super().get_batch_iterator(dataset, *args, **kwargs)
        if dataset is self.datasets.get(self.run.dataset.train_subset):
            self._updates_per_epoch = math.ceil(len(batches) / self.run.optimization.update_freq[0])
        return batches

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        model = super().build_model(cfg, from_checkpoint)
        if self.cfg.embedding_file and not from_checkpoint:
            if self.start or not hasattr(model, "read_embedding"):
                raise InputError(
                    "--embedding-file is only for a new pointer-generator; leave it out"
                )
            model.read_embedding(Path(self.cfg.embedding_file), self.preprocessor)
        return model

    def train_step(
        self,
        sample: Sample,
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> tuple[torch.Tensor, int, dict[str, Any]]:
        self._clock = self.clock.paced(update_num, self._updates_per_epoch)
        self.updates, every = update_num, dict.fromkeys(self.outputs, 1.0)
        # Under another plugin's loss, no weight is idle.
        self._loss_weights = LossWeights(every, every)
        if isinstance(criterion, ConsistencyCoverage):
            self._loss_weights = criterion.schedule.training(update_num, self._clock)
            start, is_in_phase = criterion.cfg.coverage_start, bool(self._loss_weights.coverage)
            self._phase.before_update(start, is_in_phase, self._clock)
        return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        inner, groups = compat.unwrap_model(model), defaultdict(list)
        for name, weight in compat.stepped_parameters(optimizer, model).items():
            groups[group_of(inner, name, self._loss_weights)].append(weight)
        for weight in groups.pop(None, ()):
            # Given a gradient of zeros, momentum and weight decay would still move it.
            weight.grad = None
        if self.cfg.task_clip_norm > 0:
            for weights in groups.values():
                torch.nn.utils.clip_grad_norm_(weights, self.cfg.task_clip_norm, foreach=True)
        optimizer.step()
        self.updates = update_num + 1

    def score_names(self) -> list[str]:
        return ["mean_score"] + [
            f"{name}_{metric}"
            for name in self.preprocessor.outputs
            for metric in (("accuracy",) if name in LABELS else Rouge._fields)
        ]

    def valid_scores(self, sample: Sample, model: Any) -> dict[str, Sequence[float]]:
        """Accuracy and ROUGE under the default search, and their mean."""
        searches = {
            name: default_search(self.preprocessor.limits.get(name)) for name in self.outputs
        }
        outputs = generate_outputs(
            generator_of(model), self.preprocessor, sample["examples"], searches
        )
        scores: dict[str, Sequence[float]] = {}
        main_scores: list[float] = []
        for name, found in outputs.items():
            documents = zip(found, sample["outputs"], strict=True)
            pairs = [(best.text, wanted[name]) for (best,), wanted in documents if wanted.get(name)]
            if name in LABELS:
                scores[f"{name}_accuracy"] = [100.0 * (ours == theirs) for ours, theirs in pairs]
            else:
                rouges = [rouge(*pair) for pair in pairs]
                for column, metric in enumerate(Rouge._fields):
                    scores[f"{name}_{metric}"] = [row[column] for row in rouges]
            main_scores += scores.get(f"{name}_rouge1", scores.get(f"{name}_accuracy", []))
        return {**scores, "mean_score": main_scores}

    def build_generator(self, models: Sequence[Any], args: Any, **kwargs: Any) -> Any:
        field = self.cfg.output_field.lower() or self.preprocessor.outputs[-1]
        if field not in self.preprocessor.outputs:
            raise InputError(
                f"--output-field {field}: the model has no such output; "
                f"use {', '.join(self.preprocessor.outputs)}"
            )
        self._field = field
        self._searches = {
            name: search_config(args, self.cfg, self.preprocessor.limits.get(name))
            for name in (self.outputs if self.cfg.hierarchical_search else [field])
        }
        self._constraints = constraints_from(args, field)
        if self.cfg.consistent and self.cfg.hierarchical_search:
            raise InputError("--hierarchical-search cannot be combined with --consistent; drop one")
        for flag in ("consistent", "hierarchical_search"):
            if getattr(self.cfg, flag) and (args.prefix_size or args.score_reference):
                raise InputError(
                    f"--{flag.replace('_', '-')} cannot be combined with --prefix-size or "
                    "--score-reference; drop one"
                )
        return super().build_generator(models, args, **kwargs)

    def ensemble(self, models: Sequence[Any]) -> Ensemble:
        return Ensemble(list(map(generator_of, models)), self.run.generation.temperature)

    def sample_of(self, texts: Sequence[str]) -> Sample:
        examples = [self.preprocessor.encode(text, {}) for text in texts]
        if any(example.truncated for example in examples):
            logger.warning(
                f"only a line's first {self.preprocessor.limits['text']} tokens are read"
            )
        return {"examples": examples, "outputs": [], "referenced": ()}

    def with_references(
        self, sample: Sample, texts: Sequence[str], wanted: Sequence[str]
    ) -> Sample:
        outputs = [{self._field: reference} for reference in wanted]
        examples = list(map(self.preprocessor.encode, texts, outputs))
        for example, reference in zip(examples, wanted, strict=True):
            if self._field not in example.targets:
                raise InputError(f"the model knows no {self._field} '{reference}' to score")
        return sample | {"examples": examples, "outputs": outputs, "referenced": {self._field}}

    def generate(self, model: Any, sample: Sample) -> Generated:
        examples, field, constraints = sample["examples"], self._field, self._constraints
        if (constraints.prefix_size or constraints.score_reference) and field not in sample[
            "referenced"
        ]:
            raise InputError(
                f"--prefix-size and --score-reference need references for the {field}, and this "
                "input has none; leave them out"
            )
        write = partial(generate_outputs, model, self.preprocessor, constraints=constraints)
        if self.cfg.consistent:
            outputs = consistent_nbest(
                write, self.preprocessor, examples, field, self._searches[field]
            )
        else:
            outputs = write(examples, self._searches)[field]
        sources = [self.preprocessor.decode("text", item.source, item.unknown) for item in examples]
        references = [wanted.get(field, "") for wanted in sample["outputs"]]
        is_scored = field in sample["referenced"] and None not in references
        return Generated(outputs, sources, references if is_scored else None)
