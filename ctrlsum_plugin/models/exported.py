"""Build another plugin's architecture from the settings in a model folder."""

import argparse
from collections.abc import Mapping
from typing import Any

from fairseq import models
from omegaconf import OmegaConf

from ctrlsum_plugin import compat
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.inference.architectures import plugin_builders


def build_exported(name: str, settings: Mapping[str, Any], task: Any) -> Any:
    if name not in models.ARCH_MODEL_REGISTRY:
        return None
    if compat.is_fairseq_builtin(models.ARCH_MODEL_REGISTRY[name]):
        raise InputError(
            f"--arch {name} is fairseq's own, and could run code from the folder's settings; "
            "it is not loaded"
        )
    named = {**settings, "_name": name}
    has_dataclass = name in models.MODEL_DATACLASS_REGISTRY
    cfg = OmegaConf.create(named) if has_dataclass else argparse.Namespace(**named)
    return models.build_model(cfg, task, from_checkpoint=True)


plugin_builders.append(build_exported)
