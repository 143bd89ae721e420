"""From a model folder to a `Summarizer`.

`load_model` opens the folder, and hands it to the loader for its task. Each loader is imported
only when it is needed, so that a selector does not wait for the writer's libraries.
"""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.inference.architectures import (
    CHECKER_TASK,
    MINUTES_TASK,
    SELECTOR_TASK,
    task_of,
)
from ctrlsum_plugin.inference.loading.options import LoadOptions
from ctrlsum_plugin.inference.summarizer import Summarizer
from ctrlsum_plugin.storage.model_folder import BUNDLED, ModelFolder, model_path


def load_model(path: Path, options: LoadOptions) -> Summarizer:
    folder = ModelFolder(path)
    task = task_of(folder)
    if task == CHECKER_TASK:
        raise InputError(f"{path}: is a checker; name it to `ctrlsum check --model`")
    if task == MINUTES_TASK:
        from ctrlsum_plugin.inference.minutes.taker import MinuteTaker

        options = replace(options, encoder=None)
        return MinuteTaker(folder, partial(load_model, BUNDLED / "conversation", options))

    # The bundled selector and writer pass a request for minutes on to the bundled minutes model.
    load_minutes = None
    if path in (BUNDLED, BUNDLED / "writer"):
        load_minutes = cache(partial(load_model, BUNDLED / "minutes", options))
    if task == SELECTOR_TASK:
        from ctrlsum_plugin.inference.loading.selector import load_selector

        return load_selector(folder, options, load_minutes)
    from ctrlsum_plugin.inference.loading.writer import load_writer

    return load_writer(folder, options, load_minutes)


def is_abstractive(name: str) -> bool:
    """Whether a model writes its own sentences. Only its folder is read; nothing is downloaded."""
    return task_of(ModelFolder(model_path(name))) != SELECTOR_TASK
