"""Network settings that double as fairseq flags."""

from collections.abc import Mapping
from dataclasses import field, fields
from typing import Any, TypeVar

Config = TypeVar("Config")
Value = TypeVar("Value")


def setting(default: Value, description: str) -> Value:
    return field(default=default, metadata={"help": description})


def config_from(kind: type[Config], settings: Mapping[str, Any]) -> Config:
    """Build a config from a checkpoint's or a model folder's settings. Other keys are ignored."""
    names = [item.name for item in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: settings[name] for name in names if name in settings})
