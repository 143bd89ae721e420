"""A model folder: weights in safetensors, and settings and checksums in its manifest."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.storage.checksums import verify_checksums
from ctrlsum_plugin.storage.folders import (
    MANIFEST,
    FolderKind,
    manifest_errors,
    read_manifest,
)

MODEL = FolderKind("model", "ctrlsum export", r"model\.safetensors|encoder|mecab")
WEIGHTS, ENCODER_FOLDER, MECAB_FOLDER = "model.safetensors", "encoder", "mecab"
BUNDLED = Path(__file__).parents[1] / "bundled"
_BUNDLED_BY_NAME = {
    "selector": BUNDLED,
    "writer": BUNDLED / "writer",
    "checker": BUNDLED / "checker",
    "minutes": BUNDLED / "minutes",
}


def model_path(name: str) -> Path:
    """Resolve a path or a bundled model's name. A local model of the same name comes first."""
    if Path(name, MANIFEST).is_file():
        return Path(name)
    return _BUNDLED_BY_NAME.get(name, Path(name))


class ModelFolder:
    """Opening it reads the manifest and verifies the checksums. It loads no network."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = read_manifest(path, MODEL)
        with manifest_errors(path):
            self.architecture = str(self.manifest["architecture"])
            # Folders of format 1 have no checksums.
            verify_checksums(path, self.manifest.get("sha256", {}))

    def weights(self) -> dict[str, NDArray]:
        with self.weight_errors(OSError, SafetensorError, TypeError):
            return load_file(self.path / WEIGHTS)

    @contextmanager
    def weight_errors(self, *kinds: type[Exception]) -> Iterator[None]:
        """Report errors of these kinds as a weights file that does not fit the manifest."""
        try:
            yield
        except InputError:
            raise
        except kinds as error:
            raise InputError(
                f"{self.path / WEIGHTS}: missing, cut short or another model's; "
                "export the folder again"
            ) from error
