"""A run's settings, and the flags that fairseq accepts but would mishandle."""

import argparse
from collections.abc import Iterable
from typing import Any

from fairseq.dataclass.configs import FairseqConfig, GenerationConfig
from omegaconf import DictConfig

from ctrlsum_plugin.core.errors import InputError


def run_config(task_config: Any) -> Any:
    """The configuration of the whole run. fairseq gives a task only its own part."""
    root = task_config._get_root() if isinstance(task_config, DictConfig) else None
    return root if root is not None and "common" in root else FairseqConfig()


def refuse_tpu_bf16(run: Any) -> None:
    """fairseq's --bf16 means "on a TPU", and crashes anywhere else."""
    if run.common.bf16 or run.common.memory_efficient_bf16:
        raise InputError("fairseq's --bf16 is for TPUs; use --autocast-bf16 on a CPU or GPU")


class _RecordedFlag(argparse._StoreAction):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        super().__call__(parser, namespace, values, option_string)
        namespace.given_flags += f" {self.dest}"


def note_generation_flags(parser: argparse.ArgumentParser) -> None:
    """fairseq cannot tell `--beam 5` from no `--beam`, and our defaults are not its own. So each
    generation flag on the command line adds its name to the task's `given_flags`."""
    for action in parser._actions:
        is_plain = type(action) is argparse._StoreAction
        if is_plain and action.dest in GenerationConfig.__dataclass_fields__:
            action.__class__ = _RecordedFlag


def given_generation_flags(flags: Any, noted: str = "") -> dict[str, Any]:
    """The generation flags that are named in `noted`, or that differ from fairseq's defaults."""
    defaults = vars(GenerationConfig())
    values = {name: getattr(flags, name, default) for name, default in defaults.items()}
    return {
        name: value
        for name, value in values.items()
        if name in noted.split() or value != defaults[name]
    }


def refuse_ignored_generation_flags(flags: Any, task: str, honoured: Iterable[str]) -> None:
    """fairseq accepts every generation flag, whether or not a task's generator reads it."""
    allowed = {"_name", "no_seed_provided", *honoured}
    if ignored := [name for name in given_generation_flags(flags) if name not in allowed]:
        names = ", ".join(f"--{name.replace('_', '-')}" for name in ignored)
        raise InputError(f"{task} does not support {names}; leave that out")
