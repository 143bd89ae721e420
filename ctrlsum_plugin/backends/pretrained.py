"""Find or download a Hugging Face model's files. Files that are on disk cost no request."""

import json
import sys
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from ctrlsum_plugin.backends.hub import download_file, unknown_model
from ctrlsum_plugin.core.errors import InputError

REVISIONS = {
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "facebook/bart-large-cnn": "37f520fa929c961707657b28798b30c003dd100b",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}
"""The pinned commit of each model that we name. Any other model is used at the revision that was
first downloaded."""

_CONFIG, _TOKENIZER = "config.json", "tokenizer.json"
_WEIGHTS, _SHARDS = "model.safetensors", "model.safetensors.index.json"
_OPTIONAL = ("generation_config.json", "tokenizer_config.json", _SHARDS)


def local_folder(name: str, revision: str = "") -> Path | None:
    """The folder `name`, or the cached snapshot of the Hub's model of that name, if any.

    The cache is read directly, because importing the Hub's own look-up takes as long as a summary.
    """
    if Path(name).is_dir():
        return Path(name)
    model = _model_folder(name)
    try:
        commit = revision or REVISIONS.get(name) or (model / "refs/main").read_text()
    except OSError:
        return None
    folder = model / "snapshots" / commit
    return folder if folder.is_dir() else None


def fetch(name: str, revision: str = "", weights: bool = True) -> Path:
    """Return a model's folder, after downloading any files that it lacks.

    With `weights=False`, only the configuration and the tokenizer are needed.
    """
    if Path(name).is_dir():
        return Path(name)
    if Path(name).is_absolute():
        raise InputError(f"{name}: the backbone's folder is not there; put it back")
    folder = local_folder(name, revision)
    if folder and is_whole(folder, weights):
        return folder
    commit = folder.name if folder else revision or REVISIONS.get(name)
    if (config := download_file(name, _CONFIG, commit)) is None:
        raise unknown_model(name)
    folder = config.parent
    # The optional files are fetched first, so a folder with all the required ones is complete.
    for file in _OPTIONAL:
        download_file(name, file, folder.name)
    if weights:
        print(f"ctrlsum: downloading {name}, once", file=sys.stderr)
    for file in _required_files(folder, weights):
        if not (folder / file).is_file() and not download_file(name, file, folder.name):
            raise InputError(
                f"'{name}' has no {file}; load it with transformers, `save_pretrained` the "
                "model and its tokenizer, and name that folder"
            )
    return folder


def is_snapshot(folder: Path) -> bool:
    """Whether the folder is one revision of a model in Hugging Face's cache."""
    return folder.resolve().parent.parent.parent == Path(HF_HUB_CACHE).resolve()


def is_whole(folder: Path, weights: bool) -> bool:
    return all((folder / file).is_file() for file in _required_files(folder, weights))


def weight_files(folder: Path) -> list[str]:
    """The names of a model's safetensors files, which may be shards."""
    if (folder / _WEIGHTS).exists() or not (folder / _SHARDS).exists():
        return [_WEIGHTS]
    shards = json.loads((folder / _SHARDS).read_bytes())["weight_map"].values()
    return sorted({Path(shard).name for shard in shards})


def _required_files(folder: Path, weights: bool) -> list[str]:
    return [_CONFIG, _TOKENIZER, *(weight_files(folder) if weights else ())]


def _model_folder(name: str) -> Path:
    return Path(HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
