"""The networks that a model folder can hold. Torch is imported only when one is built."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, NamedTuple

from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.control.sub_aspects import ASPECTS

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
        "extraction.numpy_models.bilstm_selector:BiLstmTwin",
    ),
    "feature_selector": Architecture(
        "extraction.networks.feature_selector",
        "FeatureSelector",
        "FeatureSelectorConfig",
        "extraction.numpy_models.feature_selector:FeatureTwin",
    ),
    "term_selector": Architecture(
        "extraction.networks.term_selector",
        "TermSelector",
        "TermSelectorConfig",
        "extraction.numpy_models.term_selector:TermTwin",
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
        "generation.onnx.backend:OnnxBackend",
    ),
}
CHECKERS = {
    "support_classifier": Architecture("checking.head", "", "CheckerConfig"),
}
"""`checking/folder.py` loads these, and builds no network in torch."""
TAGGERS = {"minutes_tagger": Architecture("inference.minutes.head", "", "TaggerConfig")}
"""`inference/minutes/tagger.py` loads these, and `examples/minutes` trains them."""
ARCHITECTURES = SELECTORS | WRITERS | CHECKERS | TAGGERS
CHECKER_TASK = "claim_checking"
SELECTOR_TASK, WRITER_TASK = "conditional_extraction", "multitask_summarization"

plugin_builders: list[Callable[[str, Mapping[str, Any], Any], Any]] = []
"""Each builds a plugin's model from its name, settings and task, or gives None for a name that it
does not know. `register()` adds fairseq's, which this layer may not import."""


def is_selector(manifest: Mapping[str, Any]) -> bool:
    task = manifest.get("plugin", {}).get("task")
    return manifest["architecture"] in SELECTORS or task == SELECTOR_TASK


def twin_of(manifest: Mapping[str, Any]) -> str:
    """A plugin's model has none."""
    kind = ARCHITECTURES.get(manifest["architecture"])
    return kind.twin if kind else ""


def torch_network(folder: Path, manifest: Mapping[str, Any], *sizes: Any) -> Any:
    """The folder's network, with its weights."""
    import torch
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    kind = ARCHITECTURES.get(manifest["architecture"])
    # Loading a model should not use up the caller's random numbers.
    with torch.random.fork_rng(devices=[]):
        if kind:
            network = kind.resolve(kind.network)(kind.configured(manifest["config"]), *sizes)
        else:
            network = _plugin_model(folder, manifest, *sizes)
    try:
        network.load_state_dict(load_file(folder / WEIGHTS))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise wrong_weights(folder) from error
    return network


def _plugin_model(
    folder: Path, manifest: Mapping[str, Any], data: Any, added: Sequence[str] = ()
) -> Any:
    """`data` is a selector's dimension or a generator's preprocessor. It replaces the task, of
    which docs/extending.md lets a model read only these names."""
    if is_selector(manifest):
        task = SimpleNamespace(dimension=data, sub_aspects=(*ASPECTS, *added))
    else:
        classes = {name: own for name, own in data.classes.items() if name in data.outputs}
        size = len(data.vocabulary)
        task = SimpleNamespace(outputs=data.outputs, classes=classes, vocabulary_size=size)
    name = manifest["architecture"]
    for build in plugin_builders:
        if (model := build(name, manifest["config"], task)) is not None:
            return model
    raise InputError(
        f"{folder}: its --arch {name} is in the plugin '{manifest['plugin']['name']}'; "
        "pass that folder as --user-dir, or import it in Python"
    )


def wrong_weights(folder: Path) -> InputError:
    return InputError(
        f"{folder / WEIGHTS}: missing, cut short or another model's; export the folder again"
    )
