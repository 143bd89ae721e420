"""`--arch multitask_pretrained`."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model

from ctrlsum_plugin.backends.hardware import has_bf16, pick_device
from ctrlsum_plugin.core.config import config_from, setting
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.pretrained.config import PretrainedConfig
from ctrlsum_plugin.generation.pretrained.preprocessor import BackbonePreprocessor
from ctrlsum_plugin.generation.store.folder import MultitaskFolder
from ctrlsum_plugin.models.base import Model

logger = logging.getLogger(__name__)


@dataclass
class PretrainedFlags(PretrainedConfig, FairseqDataclass):
    backbone: str = setting("", "a BART or T5 with the folder's tokenizer (default: the folder's)")
    bag_data: str = setting("", "a prepared folder for the bag to learn from (default: this one)")


@register_model("multitask_pretrained", dataclass=PretrainedFlags)
class PretrainedModel(Model):
    task_name = "multitask_summarization"

    @classmethod
    def build_network(cls, cfg: PretrainedFlags, task: Any) -> torch.nn.Module:
        # Every fairseq command imports this file, and transformers and peft take seconds.
        from ctrlsum_plugin.generation.pretrained.network import MultitaskPretrained

        _check(cfg, task)
        if cfg.backbone and task.is_training:
            task.preprocessor = _on_backbone(task.preprocessor, cfg.backbone)
        network = MultitaskPretrained(config_from(PretrainedConfig, cfg), task.preprocessor)
        # Otherwise these are the settings of the run that made a checkpoint.
        if task.run.common.amp and (task.is_training or task.is_generating):
            _require_fp16(network)
        # Fine-tuning keeps a model's tf-idf classifiers, unless --bag-data gives new data.
        has_tfidf = task.start and any(".bag." in name for name in task.start.weights)
        if cfg.bag_share and task.is_training and (cfg.bag_data or not has_tfidf):
            _fit_tfidf_classifiers(
                network, MultitaskFolder(Path(cfg.bag_data or task.cfg.data)), task
            )
        device = pick_device(task.run.common.cpu)
        if task.cfg.autocast_bf16 and has_bf16(device):
            network.keep_frozen_in_bf16(device)
        return network

    def half(self) -> Any:
        """fairseq's commands call this for --fp16, so it is where a T5 is refused."""
        _require_fp16(self.network)
        return super().half()

    def read_embedding(self, path: Path, preprocessor: BackbonePreprocessor) -> None:
        raise InputError("--embedding-file: a backbone has its own embedding; leave it out")


def _check(cfg: PretrainedFlags, task: Any) -> None:
    if not isinstance(task.preprocessor, BackbonePreprocessor):
        raise InputError(
            f"{task.cfg.data}: has a vocabulary of its own; for --arch multitask_pretrained, "
            "prepare it with --backbone"
        )
    if cfg.rank < 1:
        raise InputError("--rank must be at least 1; to have no adapters, pass --untuned")
    if not 0 <= cfg.bag_share <= 1 or (cfg.bag_data and not cfg.bag_share):
        raise InputError("--bag-share must be from 0 to 1, and above 0 with --bag-data")
    has_own = set(task.preprocessor.outputs).difference(
        cfg.untuned.replace(",", " ").lower().split()
    )
    if not (has_own or cfg.train_backbone):
        raise InputError("--untuned names every output, which leaves nothing to train")


def _require_fp16(network: Any) -> None:
    if "t5" in network.backbone.config.model_type:
        raise InputError(
            f"{network.preprocessor.backbone}: a T5 overflows to NaN in fp16, so --fp16 and --amp "
            "are not supported; use --autocast-bf16 or neither"
        )


def _on_backbone(preprocessor: BackbonePreprocessor, name: str) -> BackbonePreprocessor:
    """The checkpoint's preprocessor names the backbone that was trained on."""
    other = BackbonePreprocessor.of_backbone(
        name, preprocessor.outputs, preprocessor.classes, preprocessor.limits
    )
    if (other.digest, other.opening, other.end) != (
        preprocessor.digest,
        preprocessor.opening,
        preprocessor.end,
    ):
        raise InputError(
            f"--backbone {name}: tokenizes otherwise than {preprocessor.backbone}; "
            "prepare the folder with it"
        )
    return other


def _fit_tfidf_classifiers(network: Any, folder: MultitaskFolder, task: Any) -> None:
    split = folder.split(task.run.dataset.train_subset)
    for name, head in network.heads.items():
        theirs, classes = folder.preprocessor, task.preprocessor.classes[name]
        if (theirs.identity(), theirs.classes[name]) != (task.preprocessor.identity(), classes):
            raise InputError(
                f"{folder.path}: has another tokenizer or other classes than {task.cfg.data}; "
                "prepare the two alike"
            )
        if len(classes) < 2:
            raise InputError(f"--bag-share: there is only one {name} to tell; leave it out")
        examples = map(split.example, range(len(split.sizes["text"])))
        labelled = [(np.array(x.source), x.targets[name][0]) for x in examples if name in x.targets]
        if len({label for _, label in labelled}) < len(classes):
            raise InputError(f"{folder.path}: lacks a {name} that the bag must learn; use another")
        head.bag.fit(*zip(*labelled, strict=True))
        logger.info(f"fitted the bag of tokens to the {name} of {len(labelled)} documents")
