"""A run's settings, and the flags that fairseq accepts but would mishandle."""

from collections.abc import Iterable
from typing import Any

from fairseq.dataclass.configs import FairseqConfig, GenerationConfig
from omegaconf import DictConfig

from ctrlsum_plugin.core.errors import InputError


def run_config(task_config: Any) -> Any:
    """The whole run's settings: fairseq hands a task only its own part."""
    root = task_config._get_root() if isinstance(task_config, DictConfig) else None
    return root if root is not None and "common" in root else FairseqConfig()


def refuse_tpu_bf16(run: Any) -> None:
    """fairseq's --bf16 means "on a TPU", and crashes anywhere else."""
    if run.common.bf16 or run.common.memory_efficient_bf16:
        raise InputError("fairseq's --bf16 is for TPUs; use --autocast-bf16 on a CPU or GPU")


def refuse_ignored_generation_flags(run: Any, task: str, honoured: Iterable[str]) -> None:
    """fairseq accepts every generation flag, whether or not a task's generator reads it."""
    defaults = GenerationConfig()
    allowed = {"_name", "no_seed_provided", *honoured}
    changed = [
        name
        for name in GenerationConfig.__dataclass_fields__
        if name not in allowed and getattr(run.generation, name) != getattr(defaults, name)
    ]
    if changed:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in changed)
        raise InputError(f"{task} does not support {flags}; leave that out")
