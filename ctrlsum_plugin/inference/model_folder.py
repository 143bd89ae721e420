"""Model folders: weights in safetensors and settings in JSON; docs/formats.md describes them."""

from functools import partial
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.inference.architectures import ARCHITECTURES, CHECKERS, TAGGERS, is_selector
from ctrlsum_plugin.inference.summarizer import Summarizer
from ctrlsum_plugin.storage.checksums import verify_checksums
from ctrlsum_plugin.storage.folders import (
    MANIFEST,
    FolderKind,
    manifest_faults_named,
    read_manifest,
)

MODEL = FolderKind("model", "ctrlsum export", r"model\.safetensors|encoder|mecab")
BUNDLED = Path(__file__).parents[1] / "bundled"


def folder_named(name: str) -> Path:
    """These four names are the bundled models, unless a model's folder has that name."""
    bundled = {name: BUNDLED / name for name in ("writer", "checker", "minutes")}
    bundled["selector"] = BUNDLED
    return Path(name) if Path(name, MANIFEST).is_file() else bundled.get(name, Path(name))


def model_manifest(folder: Path) -> dict[str, Any]:
    """That of a folder whose architecture is known, and whose files are whole."""
    manifest = read_manifest(folder, MODEL)
    with manifest_faults_named(folder):
        architecture = manifest["architecture"]
        if architecture not in ARCHITECTURES and "plugin" not in manifest:
            raise InputError(f"{folder}: has the unknown --arch {architecture}; upgrade ctrlsum")
        # Folders of format 1 have none.
        verify_checksums(folder, manifest.get("sha256", {}))
    return manifest


def writes(name: str) -> bool:
    """It loads nothing, so it downloads nothing."""
    return not is_selector(model_manifest(folder_named(name)))


def takes_minutes(folder: Path) -> bool:
    return str(read_manifest(folder, MODEL).get("architecture")) in TAGGERS


def load_model(
    folder: Path, encoder: str | None, cpu: bool, precision: str, batch_size: int | None = None
) -> Summarizer:
    """Each method's libraries are imported only for a model of its own."""
    if precision not in ("auto", "int8", "fp32", "bf16"):
        raise InputError(f"precision must be auto, int8, fp32 or bf16, not '{precision}'")
    if batch_size is not None and not (isinstance(batch_size, int) and batch_size >= 1):
        raise InputError(f"batch_size must be 1 or more, not {batch_size!r}")
    manifest = model_manifest(folder)
    if manifest["architecture"] in CHECKERS:
        raise InputError(f"{folder}: is a checker; name it to `ctrlsum check --model`")
    if is_selector(manifest):
        from ctrlsum_plugin.inference.selector_folder import load_selector

        return load_selector(folder, manifest, encoder, cpu, precision, batch_size)
    with manifest_faults_named(folder):
        if encoder and not manifest.get("style", {}).get("brief_words"):
            raise InputError(f"{folder}: this model uses no --encoder; leave it out")
    from ctrlsum_plugin.inference.writer_folder import load_writer

    selector = partial(load_model, BUNDLED, encoder, cpu, "auto")
    return load_writer(folder, manifest, selector, cpu, precision, batch_size)
