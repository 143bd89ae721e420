"""Treat alike our generators, which a `Model` wraps, and other plugins', which are the model."""

from typing import Any

from ctrlsum_plugin.core.outputs import OUTPUTS
from ctrlsum_plugin.generation.generator import Generator, LossWeights


def generator_of(model: Any) -> Generator:
    return model if hasattr(model, "start") else model.network


def group_of(model: Any, parameter: str, loss_weights: LossWeights) -> str | None:
    """As `Generator.group_of`. Another plugin's weight belongs to the output in its name."""
    if (network := generator_of(model)) is not model:
        return network.group_of(parameter.removeprefix("network."), loss_weights)
    output = next(filter(OUTPUTS.__contains__, parameter.split(".")), None)
    return "shared" if output is None else output if output in loss_weights.tasks else None
