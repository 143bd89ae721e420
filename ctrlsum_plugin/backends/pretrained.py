"""Where a Hugging Face model's files are, found without a request."""

from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

REVISIONS = {
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}
"""Every model that we name. Any other is taken as it is when it is first downloaded."""


def local_folder(name: str) -> Path | None:
    """The folder `name`, or the Hub's model of that name if it has been downloaded.

    The Hub's own look-up takes as long to import as a summary takes to make.
    """
    if Path(name).is_dir():
        return Path(name)
    model = Path(HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
    try:
        folder = model / "snapshots" / (REVISIONS.get(name) or (model / "refs/main").read_text())
    except OSError:
        return None
    return folder if folder.is_dir() else None
