"""The networks that a model folder can hold. Torch is imported only when one is built."""

from collections.abc import Callable, Mapping, Sequence
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, NamedTuple

from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.control.sub_aspects import ASPECTS
from ctrlsum_plugin.storage.folders import manifest_errors
from ctrlsum_plugin.storage.model_folder import ModelFolder

SELECTOR_TASK = "conditional_extraction"
WRITER_TASK = "multitask_summarization"
CHECKER_TASK = "claim_checking"
MINUTES_TASK = "minutes_tagging"


class Architecture(NamedTuple):
    task: str
    """The fairseq task that trains it."""
    module: str
    config: str
    network: str = ""
    """The torch class. It is empty for a model that runs only in numpy once it is exported."""

    def configured(self, settings: Mapping[str, Any]) -> Any:
        return config_from(self.resolve(self.config), settings)

    def resolve(self, name: str) -> Any:
        return resolve_name(f"ctrlsum_plugin.{self.module}:{name}")


ARCHITECTURES = {
    "bilstm_selector": Architecture(
        SELECTOR_TASK,
        "extraction.networks.bilstm_selector",
        "BiLstmSelectorConfig",
        "BiLstmSelector",
    ),
    "feature_selector": Architecture(
        SELECTOR_TASK,
        "extraction.networks.feature_selector",
        "FeatureSelectorConfig",
        "FeatureSelector",
    ),
    "term_selector": Architecture(
        SELECTOR_TASK, "extraction.networks.term_selector", "TermSelectorConfig", "TermSelector"
    ),
    "multitask_pointer_generator": Architecture(
        WRITER_TASK, "generation.pointer.network", "MultitaskConfig", "MultitaskPointerGenerator"
    ),
    "multitask_pretrained": Architecture(
        WRITER_TASK, "generation.pretrained.network", "PretrainedConfig", "MultitaskPretrained"
    ),
    "support_classifier": Architecture(CHECKER_TASK, "checking.head", "CheckerConfig"),
    "minutes_tagger": Architecture(MINUTES_TASK, "inference.minutes.head", "TaggerConfig"),
}

plugin_builders: list[Callable[[str, Mapping[str, Any], Any], Any]] = []
"""Functions that build a plugin's model from its name, settings and task, or return None for an
unknown name. `register()` adds one that asks fairseq, which this layer may not import."""


def task_of(folder: ModelFolder) -> str:
    """The task that the folder's model was trained for, which tells what kind of model it is."""
    if folder.architecture in ARCHITECTURES:
        return ARCHITECTURES[folder.architecture].task
    if "plugin" not in folder.manifest:
        raise InputError(
            f"{folder.path}: has the unknown --arch {folder.architecture}; upgrade ctrlsum"
        )
    with manifest_errors(folder.path):
        return str(folder.manifest["plugin"]["task"])


def torch_network(folder: ModelFolder, *data: Any) -> Any:
    """Build the folder's network in torch, and load its weights.

    `data` is what the constructor takes after its config: a selector's dimension and any added
    sub-aspects, or a generator's preprocessor.
    """
    import torch

    # Loading a model should not use up the caller's random numbers.
    with torch.random.fork_rng(devices=[]):
        if kind := ARCHITECTURES.get(folder.architecture):
            network = kind.resolve(kind.network)(kind.configured(folder.manifest["config"]), *data)
        else:
            network = _plugin_model(folder, *data)
    weights = {name: torch.from_numpy(array) for name, array in folder.weights().items()}
    with folder.weight_errors(RuntimeError):
        network.load_state_dict(weights)
    return network


def _plugin_model(folder: ModelFolder, data: Any, added: Sequence[str] = ()) -> Any:
    # There is no fairseq task here, so a stub offers the attributes that a plugin may read.
    if task_of(folder) == SELECTOR_TASK:
        task = SimpleNamespace(dimension=data, sub_aspects=(*ASPECTS, *added))
    else:
        classes = {name: own for name, own in data.classes.items() if name in data.outputs}
        size = len(data.vocabulary)
        task = SimpleNamespace(outputs=data.outputs, classes=classes, vocabulary_size=size)
    for build in plugin_builders:
        if (model := build(folder.architecture, folder.manifest["config"], task)) is not None:
            return model
    raise InputError(
        f"{folder.path}: its --arch {folder.architecture} is in the plugin "
        f"'{folder.manifest['plugin']['name']}'; pass that folder as --user-dir, or import it in "
        "Python"
    )
