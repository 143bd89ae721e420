"""The networks that a model folder can hold. Torch is imported only when one is built."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.core.errors import InputError

WEIGHTS = "model.safetensors"


class Architecture(NamedTuple):
    module: str
    network: str
    config: str
    twin: str = ""
    """What runs it without torch, as `module:class`: a selector in numpy, a generator in int8."""

    def configured(self, settings: Mapping[str, Any]) -> Any:
        return config_from(self.resolve(self.config), settings)

    def resolve(self, name: str) -> Any:
        return resolve_name(f"ctrlsum_plugin.{self.module}:{name}")


SELECTORS = {
    "bilstm_selector": Architecture(
        "extraction.networks.bilstm_selector",
        "BiLstmSelector",
        "BiLstmSelectorConfig",
        "extraction.twins.bilstm_selector:BiLstmTwin",
    ),
    "feature_selector": Architecture(
        "extraction.networks.feature_selector",
        "FeatureSelector",
        "FeatureSelectorConfig",
        "extraction.twins.feature_selector:FeatureTwin",
    ),
    "term_selector": Architecture(
        "extraction.networks.term_selector",
        "TermSelector",
        "TermSelectorConfig",
        "extraction.twins.term_selector:TermTwin",
    ),
}
WRITERS = {
    "multitask_pointer_generator": Architecture(
        "generation.pointer.network", "MultitaskPointerGenerator", "MultitaskConfig"
    ),
    "multitask_pretrained": Architecture(
        "generation.pretrained.network",
        "MultitaskPretrained",
        "PretrainedConfig",
        "generation.light.drafter:Int8Drafter",
    ),
}
ARCHITECTURES = SELECTORS | WRITERS


def torch_network(folder: Path, manifest: Mapping[str, Any], *sizes: Any) -> Any:
    """The folder's network, with its weights."""
    import torch
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    kind = ARCHITECTURES[manifest["architecture"]]
    # Loading a model should not use up the caller's random numbers.
    with torch.random.fork_rng(devices=[]):
        network = kind.resolve(kind.network)(kind.configured(manifest["config"]), *sizes)
    try:
        network.load_state_dict(load_file(folder / WEIGHTS))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise wrong_weights(folder) from error
    return network


def wrong_weights(folder: Path) -> InputError:
    return InputError(
        f"{folder / WEIGHTS}: missing, cut short or another model's; export the folder again"
    )
