"""A checker's model folder: its weights, and the backbone that they were trained on."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from numpy.typing import NDArray

from ctrlsum_plugin.backends.pretrained import fetch, is_whole
from ctrlsum_plugin.checking.features import ClaimFeatures
from ctrlsum_plugin.checking.head import ARCHITECTURE, CheckerConfig
from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.storage.folders import MANIFEST, manifest_errors
from ctrlsum_plugin.storage.model_folder import BUNDLED, WEIGHTS, ModelFolder, model_path

if TYPE_CHECKING:
    from ctrlsum_plugin.backends.int8.entailment.runtime import EntailmentModel

BACKBONE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_VARIABLE = "CTRLSUM_CHECKER"
_open: WeakValueDictionary[Path, "EntailmentModel"] = WeakValueDictionary()


def checker_folder(name: str | None) -> Path:
    """Return the named folder, or else that of `CTRLSUM_CHECKER`, or else the bundled one."""
    if name is None and (given := os.environ.get(_VARIABLE)) and Path(given, MANIFEST).is_file():
        return Path(given)
    return BUNDLED / "checker" if name is None else model_path(name)


def open_backbone(name: str) -> "EntailmentModel":
    """Open the backbone, or share the copy that is already open."""
    from ctrlsum_plugin.backends.int8.entailment.runtime import open_entailment

    folder = backbone_folder(name).resolve()
    backbone = _open[folder] = _open.get(folder) or open_entailment(folder, name)
    return backbone


def trained_backbone(folder: Path, name: str, fingerprint: str) -> "EntailmentModel":
    """Open the backbone of a model folder, and refuse other weights than it was trained on."""
    backbone = open_backbone(name)
    if backbone.fingerprint != fingerprint:
        raise InputError(
            f"{folder}: was trained on other weights than those now found for {name}; "
            "put those back, or train it again"
        )
    return backbone


def backbone_folder(name: str) -> Path:
    """Locate the backbone. For offline use, `CTRLSUM_CHECKER` may name a copy of the default
    one."""
    copy = os.environ.get(_VARIABLE)
    if name != BACKBONE or not copy or Path(copy, MANIFEST).is_file():
        return fetch(name)
    config = Path(copy, "config.json")
    if not is_whole(Path(copy), weights=True) or b"deberta" not in config.read_bytes():
        raise InputError(
            f"{_VARIABLE}: {copy} holds neither a checker nor its backbone; fill a new folder "
            f"with `hf download {name} --local-dir FOLDER`"
        )
    return Path(copy)


class CheckerFolder:
    def __init__(self, path: Path) -> None:
        folder = ModelFolder(path)
        self.path, manifest = path, folder.manifest
        with manifest_errors(path):
            if manifest["architecture"] != ARCHITECTURE:
                raise InputError(f"{path}: is a {manifest['architecture']}; name a checker")
            if manifest["features"] != list(ClaimFeatures._fields):
                raise InputError(
                    f"{path}: reads other features than this version's; train it again"
                )
            self.config = config_from(CheckerConfig, manifest["config"])
            self.backbone_name, self._fingerprint = manifest["backbone"], manifest["fingerprint"]
            tuned_layers: int = manifest["tuned_layers"]
            self.signature = f"{Path(self.backbone_name).name},{manifest['sha256'][WEIGHTS][:8]}"
        weights = folder.weights()
        self.head = _under(weights, "head.")
        self.adapters = [_under(weights, f"layers.{at}.") for at in range(tuned_layers)]

    @cached_property
    def backbone(self) -> "EntailmentModel":
        """The backbone is downloaded on first use."""
        return trained_backbone(self.path, self.backbone_name, self._fingerprint)


def _under(weights: dict[str, NDArray], prefix: str) -> dict[str, NDArray]:
    return {key.removeprefix(prefix): x for key, x in weights.items() if key.startswith(prefix)}
