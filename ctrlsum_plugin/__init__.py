"""Controllable extraction and consistent generation for fairseq.

The names in `__all__` are the public interface. Every submodule is private.
"""

import os
from pathlib import Path

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.inference.summarizer import Summarizer

__version__ = "0.1.0"
__all__ = ["InputError", "Summarizer", "Summary", "__version__", "load", "register"]


def load(
    folder: str | os.PathLike[str] | None = None,
    *,
    encoder: str | None = None,
    cpu: bool = False,
    precision: str = "auto",
) -> Summarizer:
    """Load the bundled selector, or a folder written by `ctrlsum export`.

    `encoder` is a local copy of a selector's encoder, for use with no network. `precision` is
    the encoder's: `int8`, `fp32` or `bf16`. On a CPU, `auto` is int8 for the bundled selector and
    any trained on int8; otherwise it is bf16 where the hardware has it.
    """
    from ctrlsum_plugin.inference.model_folder import BUNDLED, load_model

    return load_model(BUNDLED if folder is None else Path(folder), encoder, cpu, precision)


def register() -> None:
    """Add our tasks, models, criterions, optimizers and scorer to fairseq.

    `--user-dir` does this by itself. Call it from a plugin of your own, or before using
    fairseq from Python. Calling it again does nothing.
    """
    from ctrlsum_plugin.registry import register_all

    register_all()
