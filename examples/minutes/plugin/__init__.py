"""The fairseq plugin that trains the tagger of minutes, on a folder from `prepare_tagger.py`."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from fairseq.tasks import register_task
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

import ctrlsum_plugin
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.criterions.base import Criterion
from ctrlsum_plugin.inference.minutes import head
from ctrlsum_plugin.inference.minutes.features import (
    BUCKETS,
    CONTEXTS,
    MEASURES,
    OWN_MEASURES,
    Features,
)
from ctrlsum_plugin.models.base import Model
from ctrlsum_plugin.storage.checkpoints import Checkpoint
from ctrlsum_plugin.tasks.base import Task, TaskConfig
from ctrlsum_plugin.tasks.datasets import BatchedDataset

TASK = "minutes_tagging"
Example = dict[str, Any]

ctrlsum_plugin.register()


class Conversations:
    def __init__(self, path: Path) -> None:
        self.examples = defaultdict[int, Example](dict)
        for key, array in np.load(path).items():
            number, name = key.split(".")
            self.examples[int(number)][name] = torch.from_numpy(array)
        self.sizes = np.array([len(own["openings"]) for own in self.examples.values()])

    def order(self) -> np.ndarray:
        return np.random.permutation(len(self.sizes))

    def batch(self, indices: Sequence[int]) -> dict[str, Any]:
        return {"nsentences": len(indices), "examples": [self.examples[at] for at in indices]}


@register_task(TASK, dataclass=TaskConfig)
class MinutesTagging(Task):
    name, criterion_name = TASK, "minutes_tags"

    def __init__(self, cfg: TaskConfig) -> None:
        super().__init__(cfg)
        self.train = Conversations(Path(cfg.data, "train.npz"))

    def trained_on(self) -> dict[str, Any]:
        return json.loads(Path(self.cfg.data, "backbone.json").read_bytes())

    def check_checkpoint(self, checkpoint: Checkpoint) -> None:
        if checkpoint.trained_on != self.trained_on():
            raise InputError(f"{checkpoint.path}: is of another backbone; use a new --save-dir")

    def load_dataset(self, split: str, **kwargs: Any) -> None:
        self.datasets[split] = BatchedDataset(self.train)


class Network(nn.Module):
    def __init__(self, config: head.TaggerConfig, states: Tensor) -> None:
        super().__init__()
        self.word_dropout, tags, size = config.word_dropout, len(head.TAGS), config.hidden_size
        weights = {
            "boundary_words": torch.zeros(BUCKETS, CONTEXTS),
            "boundary_measures": 0.05 * torch.randn(MEASURES, 1 + size),
            "boundary_bias": torch.zeros(1 + size),
            "boundary_output": 0.1 * torch.randn(size),
            "full_states": torch.zeros(states.shape[1], tags),
        }
        for stage in ("quick", "full"):
            weights[f"{stage}_words"] = torch.zeros(BUCKETS, tags)
            weights[f"{stage}_measures"] = torch.zeros(OWN_MEASURES, tags)
            weights[f"{stage}_bias"] = torch.zeros(tags)
        for name, weight in weights.items():
            self.register_parameter(name, nn.Parameter(weight))
        self.register_buffer("state_mean", states.mean(0))
        self.register_buffer("state_deviation", states.std(0) + 1e-3)

    def forward(self, example: Example) -> dict[str, Tensor]:
        weights = self.state_dict(keep_vars=True)
        features = Features._make(map(example.get, Features._fields))
        ones = example["measures"].new_ones(len(features.ngrams), 1)
        kept = torch.dropout(ones, self.word_dropout, self.training)
        logits = {"boundary": head.boundary_logits(weights, features, kept)}
        if "tags" in example:
            logits["quick"] = head.word_logits(weights, "quick", features, kept)
            words = head.word_logits(weights, "full", features, kept)[example["rows"]]
            logits["full"] = words + head.state_logits(weights, example["states"])
        return logits


@dataclass
class TaggerFlags(head.TaggerConfig, FairseqDataclass):
    pass


@register_model(head.ARCHITECTURE, dataclass=TaggerFlags)
class TaggerModel(Model):
    task_name = TASK

    @classmethod
    def build_network(cls, cfg: head.TaggerConfig, task: Any) -> Network:
        examples = task.train.examples.values()
        return Network(cfg, torch.cat([own["states"] for own in examples if "states" in own]))


@register_criterion("minutes_tags", dataclass=FairseqDataclass)
class MinutesTags(Criterion):
    """The cross-entropy of the boundaries, and that of the tags at each stage."""

    task_name = TASK

    def loss(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Any]]:
        boundary = quick = full = torch.zeros(())
        for own in sample["examples"]:
            logits = model(own)
            each = binary_cross_entropy_with_logits(
                logits["boundary"], own["openings"], reduction="sum"
            )
            boundary = boundary + each
            if "tags" in own:
                each = cross_entropy(logits["quick"], own["tags"], reduction="none")
                quick = quick + own["weights"] @ each
                full = full + cross_entropy(
                    logits["full"], own["tags"][own["rows"]], reduction="sum"
                )
        log = {"boundary_loss": boundary, "quick_loss": quick, "full_loss": full}
        return boundary + quick + full, {name: loss.detach() for name, loss in log.items()}
