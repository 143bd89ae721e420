"""The settings of `multitask_pretrained` that a model folder keeps. It needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass

from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import LABELS, TEXTS, parse_fields


@dataclass
class PretrainedConfig:
    rank: int = setting(8, "of each output's adapters")
    alpha: float = setting(16.0, "an adapter's change is multiplied by alpha / rank")
    untuned: str = setting("", "texts that get no adapters, as summary: the backbone's own")
    train_backbone: bool = setting(False, "tune every weight, which wants a GPU")
    bag_share: float = setting(0.0, "of a label's logits, what a bag of tokens gives; 0 to 1")

    def tuned(self, outputs: Sequence[str]) -> list[str]:
        """The texts that have adapters and a length embedding."""
        untuned = parse_fields(self.untuned, "--untuned") if self.untuned else []
        if labels := LABELS.keys() & untuned:
            raise InputError(f"--untuned: a backbone gives no {min(labels)}; name only texts")
        return [name for name in outputs if name in TEXTS and name not in untuned]
