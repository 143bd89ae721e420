"""The preprocessor that a prepared folder, a checkpoint or a model folder describes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.generation.preprocessor import Preprocessor
from ctrlsum_plugin.generation.pretrained.preprocessor import BackbonePreprocessor
from ctrlsum_plugin.storage.model_folder import MECAB_FOLDER


def load_preprocessor(stored: Mapping[str, Any]) -> Preprocessor:
    return (BackbonePreprocessor if "backbone" in stored else WordPreprocessor).from_dict(stored)


def model_preprocessor(stored: Mapping[str, Any], folder: Path) -> Preprocessor:
    """A model folder's, which names its MeCab dictionary by a path inside the folder."""
    preprocessor = load_preprocessor(stored)
    if isinstance(preprocessor, WordPreprocessor) and preprocessor.spec.mecab_dict:
        place = str((folder / MECAB_FOLDER).resolve())
        return replace(preprocessor, spec=replace(preprocessor.spec, mecab_dict=place))
    return preprocessor
