"""Load a selector, and the sentence encoder that it was trained with."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.backends.engines import open_encoder, precision_for
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.control.sub_aspects import rules_of
from ctrlsum_plugin.extraction.preparation.annotation import annotate
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.scoring import log_probabilities
from ctrlsum_plugin.extraction.terms.numpy_network import NumpyTermSelector
from ctrlsum_plugin.inference.architectures import SELECTOR_TASK, task_of, torch_network
from ctrlsum_plugin.inference.extractor import Extractor
from ctrlsum_plugin.inference.loading.options import LoadOptions
from ctrlsum_plugin.inference.summarizer import Summarizer
from ctrlsum_plugin.storage.folders import manifest_errors
from ctrlsum_plugin.storage.model_folder import ENCODER_FOLDER, WEIGHTS, ModelFolder

_ENCODER_FILES = (WEIGHTS, "config.json", "tokenizer.json", "tokenizer_config.json")


def load_selector(
    folder: ModelFolder,
    options: LoadOptions,
    load_minutes: Callable[[], Summarizer] | None = None,
) -> Extractor:
    with manifest_errors(folder.path):
        dimension = int(folder.manifest["dimension"])
        added = list(folder.manifest.get("sub_aspects", ()))
    # Refuse a model whose plugin is missing before its encoder is opened.
    rules_of(added)
    encoder = cache(partial(load_encoder, folder, options))
    if folder.architecture == "term_selector":
        # Most requests to this network need no encoder, so that is opened at its first use.
        # One that the caller names is checked at once.
        if options.encoder or options.precision not in ("auto", "int8"):
            encoder()
        return Extractor(_numpy_term_selector(folder, dimension), encoder, load_minutes)

    device = encoder().device
    with manifest_errors(folder.path):
        # Only the architectures that take added sub-aspects have the argument.
        network = torch_network(folder, dimension, *([added] if added else []))
    if "plugin" in folder.manifest:
        from ctrlsum_plugin.extraction.networks.scoring import PlainSelector

        network = PlainSelector(network, added)
    return Extractor(network.to(device).eval(), encoder, load_minutes)


def load_encoder(folder: ModelFolder, options: LoadOptions) -> SentenceEncoder:
    """Open the caller's copy of the encoder, else the folder's copy, else the one it names."""
    if task_of(folder) != SELECTOR_TASK:
        raise InputError(
            f"{folder.path}: a multi-task model has no sentence encoder; name a selector"
        )
    with manifest_errors(folder.path):
        identity = {key: str(folder.manifest[key]) for key in ("encoder", "fingerprint")}
    encoder = open_encoder(
        options.encoder or _copied_encoder(folder.path / ENCODER_FOLDER) or identity["encoder"],
        cpu=options.cpu,
        precision=precision_for(folder.manifest, options.precision, options.cpu),
        batch_size=options.batch_size,
    )
    encoder.require(folder.manifest, folder.path)
    return encoder


def _numpy_term_selector(folder: ModelFolder, dimension: int) -> NumpyTermSelector:
    """The bundled architecture runs in numpy, because importing torch takes longer than a run."""
    with manifest_errors(folder.path):
        config = dict(folder.manifest["config"])
    with folder.weight_errors(LookupError, ValueError):
        network = NumpyTermSelector(config, folder.weights())
        # Scoring one sentence finds a weight that is missing or has the wrong shape.
        trial = annotate(["A trial."], np.ones((1, dimension), np.float16))
        trial = replace(trial, sentences=["A trial."])
        log_probabilities(network, [trial], Request())
    return network


def _copied_encoder(path: Path) -> str | None:
    """The encoder that `ctrlsum export` copied into the model folder, if there is one.

    Its files are checked here. If one were missing, transformers would fall back on a pickle, or
    on a tokenizer with no vocabulary.
    """
    if not path.is_dir():
        return None
    for file in map(path.joinpath, _ENCODER_FILES):
        try:
            if file.name == WEIGHTS:
                safe_open(file, "numpy")
            else:
                json.loads(file.read_bytes())
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(
                f"{file}: missing or cut short; copy or export the folder again"
            ) from error
    return str(path)
