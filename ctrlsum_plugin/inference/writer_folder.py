"""A multi-task model's folder, with its words and its search settings."""

import logging
import shutil
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load_file

from ctrlsum_plugin.backends.engines import precision_for
from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.backend import GenerationBackend
from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.generation.preprocessor import Preprocessor
from ctrlsum_plugin.generation.pretrained.config import PretrainedConfig
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.generation.store.preprocessors import load_preprocessor
from ctrlsum_plugin.inference.architectures import WEIGHTS, torch_network, twin_of, wrong_weights
from ctrlsum_plugin.inference.summarizer import Summarizer
from ctrlsum_plugin.inference.writer import BATCH, DOCUMENTS, Specialists, Writer
from ctrlsum_plugin.inference.writing.options import InferenceDefaults
from ctrlsum_plugin.inference.writing.reranking import Features
from ctrlsum_plugin.inference.writing.routing import KindClassifier
from ctrlsum_plugin.storage.checksums import verify_checksums
from ctrlsum_plugin.storage.folders import FolderKind, manifest_faults_named, read_manifest

logger = logging.getLogger(__name__)

_MECAB = "mecab"
_BUNDLED = Path(__file__).parents[1] / "bundled"
_MODEL = FolderKind("model", "ctrlsum export", files="")

SearchFor = Callable[[str, int | None], SearchConfig]
"""Gives the search of an output, from its name and its limit in training."""


def load_writer(
    folder: Path,
    manifest: Mapping[str, Any],
    load_selector: Callable[[], Summarizer],
    cpu: bool,
    precision: str,
    batch_size: int | None,
) -> Writer:
    checker, load_selector = Checker(), cache(load_selector)

    def load(folder: Path, manifest: Mapping[str, Any]) -> Writer:
        with manifest_faults_named(folder):
            preprocessor = _with_dictionary(load_preprocessor(manifest["codec"]), folder)
            searches = {
                name: SearchConfig(**manifest["search"][name]) for name in preprocessor.outputs
            }
            defaults = InferenceDefaults(**manifest.get("style", {}))
            for weights in defaults.ranking.values():
                Features(**{name: float(weight) for name, weight in weights.items()})
            # It comes first, since it goes on loading in the background.
            backend = _backend(folder, manifest, preprocessor, cpu, precision)
            selector = load_selector() if defaults.brief_words else None
        specialists = (
            Specialists(_kind_classifier(preprocessor), specialist)
            if defaults.specialists
            else None
        )
        return Writer(
            backend, searches, defaults, selector, batch_size or BATCH, checker, specialists
        )

    @cache
    def specialist(name: str) -> Writer | None:
        return (
            load(_BUNDLED / name, _bundled_manifest(name))
            if (_BUNDLED / name / WEIGHTS).exists()
            else None
        )

    return load(folder, manifest)


def _bundled_manifest(name: str) -> dict[str, Any]:
    manifest = read_manifest(_BUNDLED / name, _MODEL)
    verify_checksums(_BUNDLED / name, manifest["sha256"])
    return manifest


def _kind_classifier(preprocessor: Preprocessor) -> KindClassifier:
    """The category of the model for long documents is a text's kind, told by its tokens alone."""
    theirs = load_preprocessor(_bundled_manifest(DOCUMENTS)["codec"])
    weights = load_file(_BUNDLED / DOCUMENTS / WEIGHTS)
    bag = {part: weights[f"heads.category.bag.{part}"] for part in ("idf", "weight", "bias")}
    # Reading a tokenizer takes a tenth of a second.
    tokenize = (preprocessor if preprocessor.identity() == theirs.identity() else theirs).whole_ids
    return KindClassifier(theirs.classes["category"], bag, tokenize)


def _backend(
    folder: Path, manifest: Mapping[str, Any], preprocessor: Preprocessor, cpu: bool, precision: str
) -> GenerationBackend:
    """A network with no twin is small, and always runs in fp32."""
    twin = twin_of(manifest)
    # The int8 decoder has no diverse beam search.
    needs_torch = any(search.get("hierarchical") for search in manifest["search"].values())
    if needs_torch and twin and precision == "int8":
        raise InputError(f"{folder}: its hierarchical search cannot run in int8; use fp32 or bf16")
    if twin and not needs_torch and precision_for({"precision": "int8"}, precision, cpu) == "int8":
        if backend := _in_int8(folder, manifest, preprocessor, twin):
            return backend
        precision = "auto"
    import torch

    from ctrlsum_plugin.backends.hardware import pick_device, pick_dtype
    from ctrlsum_plugin.generation.torch_backend import TorchBackend

    device = pick_device(cpu)
    network = torch_network(folder, manifest, preprocessor).eval()
    if bf16 := bool(twin) and pick_dtype(precision, device) == torch.bfloat16:
        network.keep_frozen_in_bf16(device)
    return TorchBackend(network.to(device), preprocessor, bf16)


def _in_int8(
    folder: Path, manifest: Mapping[str, Any], preprocessor: Preprocessor, twin: str
) -> GenerationBackend | None:
    from ctrlsum_plugin.backends.int8.encoder import Unsupported

    try:
        weights = load_file(folder / WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise wrong_weights(folder) from error
    try:
        backend: GenerationBackend = resolve_name(f"ctrlsum_plugin.{twin}")(
            config_from(PretrainedConfig, manifest["config"]), preprocessor, weights
        )
    except Unsupported as reason:
        logger.warning(f"{folder} cannot run in int8 ({reason}), so torch runs it, more slowly")
        return None
    except InputError:
        raise
    except (KeyError, ValueError) as error:
        raise wrong_weights(folder) from error
    return backend


def _with_dictionary(preprocessor: Preprocessor, folder: Path) -> Preprocessor:
    if isinstance(preprocessor, WordPreprocessor) and preprocessor.spec.mecab_dict:
        preprocessor = replace(
            preprocessor, spec=replace(preprocessor.spec, mecab_dict=str(folder / _MECAB))
        )
        try:
            preprocessor.tokenizer.tokenize("")
        except RuntimeError as error:
            raise InputError(
                f"{folder / _MECAB}: a file is missing or cut short; export the folder again"
            ) from error
    return preprocessor


def export_preprocessor(
    trained_on: dict[str, Any], folder: Path, search_for: SearchFor
) -> dict[str, Any]:
    """The manifest's fields. A MeCab dictionary of the user's is copied in."""
    preprocessor = load_preprocessor(trained_on)
    if isinstance(preprocessor, WordPreprocessor) and preprocessor.spec.mecab_dict:
        shutil.copytree(preprocessor.spec.mecab_dict, folder / _MECAB)
        preprocessor = replace(preprocessor, spec=replace(preprocessor.spec, mecab_dict=_MECAB))
    search = {
        name: asdict(search_for(name, preprocessor.limits.get(name)))
        for name in preprocessor.outputs
    }
    return {"search": search, "codec": preprocessor.to_dict()}
