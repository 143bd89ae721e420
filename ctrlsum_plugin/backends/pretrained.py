"""Where a Hugging Face model's files are. If they are on this machine, no request is made."""

from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from ctrlsum_plugin.backends.download import download, is_whole
from ctrlsum_plugin.core.errors import InputError

REVISIONS = {
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "facebook/bart-large-cnn": "37f520fa929c961707657b28798b30c003dd100b",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}
"""Every model that we name. Any other is taken as it is when it is first downloaded."""


def local_folder(name: str, revision: str = "") -> Path | None:
    """The folder `name`, or the Hub's model of that name if it has been downloaded.

    The Hub's own look-up takes as long to import as a summary takes to make.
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
    """The folder of a backbone. Only what it lacks is downloaded, so a whole one costs no request.

    Without `weights`, that is its settings and its tokenizer.
    """
    if Path(name).is_dir():
        return Path(name)
    if Path(name).is_absolute():
        raise InputError(f"{name}: the backbone's folder is not there; put it back")
    folder = local_folder(name, revision)
    if folder and is_whole(folder, weights):
        return folder
    commit = folder.name if folder else revision or REVISIONS.get(name)
    return download(name, commit, weights, _model_folder(name))


def _model_folder(name: str) -> Path:
    return Path(HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
