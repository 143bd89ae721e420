"""The base class of our tasks."""

import argparse
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import torch
from fairseq.criterions import CRITERION_REGISTRY
from fairseq.dataclass import FairseqDataclass
from fairseq.models import ARCH_MODEL_NAME_REGISTRY
from fairseq.tasks import FairseqTask
from omegaconf import MISSING

from ctrlsum_plugin import compat
from ctrlsum_plugin.backends.hardware import has_bf16, pick_device
from ctrlsum_plugin.core.document import Passage
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.criterions.base import log_mean
from ctrlsum_plugin.generation.search import Candidate
from ctrlsum_plugin.models.base import Model
from ctrlsum_plugin.storage.checkpoints import STATE_KEY, Checkpoint
from ctrlsum_plugin.storage.folders import FORMAT_VERSION, manifest_errors
from ctrlsum_plugin.tasks.datasets import BatchedDataset
from ctrlsum_plugin.tasks.dictionary import OpenDictionary
from ctrlsum_plugin.tasks.finetuning import inherit_settings, inherit_weights, take_starting_folder
from ctrlsum_plugin.tasks.interactive import InteractiveLines

Sample = dict[str, Any]

logger = logging.getLogger(__name__)


@dataclass
class TaskConfig(FairseqDataclass):
    data: str = field(default=MISSING, metadata={"help": "the prepared folder"})
    autocast_bf16: bool = field(
        default=False, metadata={"help": "mixed precision with bfloat16, where the hardware has it"}
    )
    # The parser fills this in; see `compat.note_generation_flags`.
    given_flags: str = field(default="", metadata={"help": argparse.SUPPRESS})


class Generated(NamedTuple):
    """What is printed for a batch."""

    outputs: list[list[Candidate]]
    """Each document's hypotheses, best first."""
    sources: Sequence[Passage]
    references: Sequence[Passage] | None


class Task(FairseqTask):
    name: ClassVar[str]
    criterion_name: ClassVar[str]
    generation_flags: ClassVar[tuple[str, ...]] = ()
    """The fairseq generation settings that this task honours; any other is refused."""
    call_options: ClassVar[tuple[str, ...]] = ()
    """The task's own flags that each call of `from_pretrained(...).translate` may set."""

    def __init__(self, cfg: TaskConfig) -> None:
        super().__init__(cfg)
        self.run = compat.run_config(cfg)
        self.is_training = self.is_generating = False
        self.start: Checkpoint | None = None
        """The model folder that training starts from, with the weights that are taken from it."""
        self._dictionary = OpenDictionary()
        compat.refuse_tpu_bf16(self.run)
        compat.disable_flat_fp16_gradients(self.run)
        compat.read_checkpoints_on_every_rank(self.run)
        if cfg.autocast_bf16 and (self.run.common.fp16 or self.run.common.amp):
            raise InputError("--autocast-bf16 cannot be combined with --fp16 or --amp; choose one")
        # Without bf16 instructions, a CPU's LSTM kernel fails and everything else is slower.
        self._bf16 = cfg.autocast_bf16 and has_bf16(pick_device(self.run.common.cpu))
        if cfg.autocast_bf16 and not self._bf16:
            logger.warning("this hardware has no bf16, so --autocast-bf16 computes in fp32")

    @classmethod
    def add_args(cls, parser: argparse.ArgumentParser) -> None:
        super().add_args(parser)
        compat.note_generation_flags(parser)

    @classmethod
    def setup_task(cls, cfg: TaskConfig, from_checkpoint: bool = False, **kwargs: Any) -> "Task":
        task = cls(cfg)
        # fairseq-validate has a --path too, but builds its task from the checkpoint's settings.
        has_path = bool(task.run.common_eval.path)
        task.is_generating = has_path and not from_checkpoint
        task.is_training = not (has_path or from_checkpoint)
        if task.is_generating:
            # This must come before fairseq loads an --lm-path, which may name any task.
            flags = task.run.generation
            compat.refuse_ignored_generation_flags(flags, cls.name, cls.generation_flags)
        if task.is_training and (start := take_starting_folder(task.run.checkpoint)):
            start.require_task(cls.name)
            with manifest_errors(start.path):
                task.start = task.inherit(start)
        if has_path or not from_checkpoint:
            for path in compat.checkpoints_to_load(task.run):
                task.check_checkpoint(compat.read_own_checkpoint(path, cls.name))
        return task

    def trained_on(self) -> dict[str, Any]:
        """What a checkpoint records about the data, so that it works without the prepared
        folder."""
        raise NotImplementedError

    def check_checkpoint(self, checkpoint: Checkpoint) -> None:
        """Refuse a checkpoint that was trained on other kinds of data than the folder's."""
        raise NotImplementedError

    def inherit(self, start: Checkpoint) -> Checkpoint:
        """Check a model folder to fine-tune, and drop any weights that do not suit the data."""
        self.check_checkpoint(start)
        return start

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        if self.start:
            inherit_settings(cfg, self.start)
        model = super().build_model(cfg, from_checkpoint)
        if type(model).__module__.startswith("ctrlsum_plugin."):
            # The preset has been applied. With our model's name in its place, the checkpoint loads
            # without the plugin that defined the preset.
            cfg._name = ARCH_MODEL_NAME_REGISTRY[cfg._name]
        if self.start:
            inherit_weights(model.network if isinstance(model, Model) else model, self.start)
        return model

    def score_names(self) -> list[str]:
        """The keys of `valid_scores`."""
        return []

    def build_criterion(self, cfg: Any, **kwargs: Any) -> Any:
        metric = self.run.checkpoint.best_checkpoint_metric
        if metric in self.score_names():
            # Higher is better for each of them, and forgetting the flag would keep the worst.
            self.run.checkpoint.maximize_best_checkpoint_metric = True
        elif not metric.endswith("loss"):
            self._refuse_metric(metric, ["loss"])
        if cfg._name not in CRITERION_REGISTRY:
            raise InputError(f"--criterion {cfg._name} is unknown; pass the --user-dir that has it")
        if compat.is_fairseq_builtin(CRITERION_REGISTRY[cfg._name]):
            raise InputError(
                f"--task {self.name} needs --criterion {self.criterion_name}; "
                f"fairseq's own {cfg._name} cannot read its batches"
            )
        return super().build_criterion(cfg, **kwargs)

    def _refuse_metric(self, metric: str, losses: Sequence[str]) -> None:
        names = ", ".join([*losses, *self.score_names()])
        raise InputError(f"--best-checkpoint-metric {metric} is not logged; use one of {names}")

    def post_validate(self, model: Any, stats: Mapping[str, Any], meters: Any) -> None:
        # Which losses a criterion logs is known only once it has run.
        metric = self.run.checkpoint.best_checkpoint_metric
        if metric not in stats and metric not in self.score_names():
            self._refuse_metric(metric, [name for name in stats if name.endswith("loss")])
        if metric not in stats:
            raise InputError(f"--best-checkpoint-metric {metric}: no reference gave that score")

    def state_dict(self) -> dict[str, Any]:
        ours = {"format_version": FORMAT_VERSION, "task": self.name}
        return {**super().state_dict(), STATE_KEY: {**ours, "trained_on": self.trained_on()}}

    @property
    def source_dictionary(self) -> OpenDictionary:
        return self._dictionary

    @property
    def target_dictionary(self) -> OpenDictionary:
        return self._dictionary

    def is_scored(self, split: str) -> bool:
        """Whether outputs are generated for a split, in which case its batches need their texts."""
        return self.is_generating or split in self.run.dataset.valid_subset.split(",")

    def has_sharded_data(self, split: str) -> bool:
        return False

    def get_batch_iterator(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        # fairseq-generate accepts --num-shards and --shard-id, then ignores them.
        shards = self.run.dataset
        if self.is_generating and shards.num_shards > 1:
            if not 0 <= shards.shard_id < shards.num_shards:
                raise InputError(f"--shard-id must be from 0 to {shards.num_shards - 1}")
            kwargs.update(num_shards=shards.num_shards, shard_id=shards.shard_id)
        return super().get_batch_iterator(dataset, *args, **kwargs)

    @contextmanager
    def precision(self, model: torch.nn.Module) -> Iterator[None]:
        """Autocast as --autocast-bf16 or --amp asks."""
        device = next(model.parameters()).device.type
        dtype = torch.bfloat16 if self._bf16 else torch.float16
        enabled = self._bf16 or (self.run.common.amp and device == "cuda")
        with torch.autocast(device, dtype) if enabled else nullcontext():
            yield

    def train_step(
        self,
        sample: Sample,
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> tuple[torch.Tensor, int, dict[str, Any]]:
        model.train()
        model.set_num_updates(update_num)
        with self.precision(model):
            loss, size, log = criterion(model, sample)
        optimizer.backward(loss * 0 if ignore_grad else loss)
        return loss, size, log

    def valid_step(
        self, sample: Sample, model: Any, criterion: Any
    ) -> tuple[torch.Tensor, int, dict[str, Any]]:
        with self.precision(model):
            loss, size, log = super().valid_step(sample, model, criterion)
            scores = self.valid_scores(sample, compat.unwrap_model(model))
        for name, values in scores.items():
            log[f"score_{name}"], log[f"count_{name}"] = sum(values), len(values)
        return loss, size, log

    def valid_scores(self, sample: Sample, model: Any) -> Mapping[str, Sequence[float]]:
        """Per-document scores of a validation batch; their means are logged by these names."""
        return {}

    def reduce_metrics(self, logging_outputs: Sequence[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        for key in logging_outputs[0] if logging_outputs else ():
            if key.startswith("score_"):
                name = key.removeprefix("score_")
                log_mean(logging_outputs, name, key, f"count_{name}", digits=2)

    def build_generator(self, models: Sequence[Any], args: Any, **kwargs: Any) -> Any:
        compat.refuse_ignored_generation_flags(args, self.name, self.generation_flags)
        # fairseq-generate asks the generator for nothing but `eos`; the task does the work.
        return argparse.Namespace(eos=self._dictionary.eos())

    def ensemble(self, models: Sequence[Any]) -> Any:
        """Combine the checkpoints in --path into the one model that `generate` is given."""
        if len(models) > 1:
            raise InputError(
                f"{self.name} takes one checkpoint; remove the '{os.pathsep}' in --path"
            )
        return models[0]

    def inference_step(
        self, generator: Any, models: Sequence[Any], sample: Sample, **kwargs: Any
    ) -> list[list[dict[str, Any]]]:
        self._dictionary.forget_sentences()
        if "id" not in sample:
            lines = sample["net_input"]["src_tokens"]
            sample = self.sample_of([str(self._dictionary.string(line)) for line in lines])
        outputs, sources, references = self.generate_with(models, sample)
        # fairseq-generate reads the S- and T- lines from the sample after this step.
        sample["net_input"] = {"src_tokens": self._dictionary.encode_batch(sources)}
        sample["target"] = None if references is None else self._dictionary.encode_batch(references)
        return [[self.hypothesis(output) for output in ranked] for ranked in outputs]

    def generate_with(self, models: Sequence[Any], sample: Sample) -> Generated:
        with torch.no_grad(), self.precision(models[0]):
            return self.generate(self.ensemble(models), sample)

    def get_interactive_tokens_and_lengths(
        self, lines: Sequence[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[torch.Tensor], list[int]]:
        tokens = [self._dictionary.encode(encode_fn(line)) for line in lines]
        return tokens, list(map(len, tokens))

    def build_dataset_for_inference(
        self, src_tokens: Sequence[torch.Tensor], *args: Any, **kwargs: Any
    ) -> BatchedDataset:
        return BatchedDataset(InteractiveLines(src_tokens))

    def sample_of(self, texts: Sequence[str]) -> Sample:
        """Build the batch that `generate` needs from raw texts."""
        return {}

    def with_references(
        self, sample: Sample, texts: Sequence[str], wanted: Sequence[str]
    ) -> Sample:
        """Add to `sample` an output to score for each text. Only `score_reference` needs this."""
        raise NotImplementedError

    def generate(self, model: Any, sample: Sample) -> Generated:
        raise InputError(f"{self.name} generates nothing; only training uses it")

    def hypothesis(self, output: Candidate) -> dict[str, Any]:
        return {
            "tokens": self._dictionary.encode(output.text),
            "score": output.score,
            "positional_scores": torch.tensor(output.positional_scores, dtype=torch.float32),
            "alignment": output.alignment,
        }
