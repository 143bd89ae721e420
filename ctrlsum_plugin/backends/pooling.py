"""An encoder's pooling and prompt, read from its sentence-transformers configuration."""

import json
import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ctrlsum_plugin.backends.hub import download_file
from ctrlsum_plugin.backends.pretrained import REVISIONS, local_folder
from ctrlsum_plugin.core.errors import InputError, one_line

logger = logging.getLogger(__name__)

# Each pooling mode, with the boolean key that older sentence-transformers files use for it.
_POOLINGS = {
    "mean": "pooling_mode_mean_tokens",
    "cls": "pooling_mode_cls_token",
    "max": "pooling_mode_max_tokens",
    "lasttoken": "pooling_mode_lasttoken",
    "weightedmean": "pooling_mode_weightedmean_tokens",
    "mean_sqrt_len_tokens": "pooling_mode_mean_sqrt_len_tokens",
}
# E5 models need this prompt for sentence features, but only their model cards say so.
_E5, _E5_PROMPT = re.compile(r"(multilingual-)?e5-(small|base|large)(-v2)?"), "query: "


@dataclass(frozen=True)
class PoolingConfig:
    """The defaults suit a model with no such files, and a stored folder that records none.

    Manifests and checkpoints store these fields under the key `reading`.
    """

    pooling: str = "mean"
    prompt: str = ""
    query_prompt: str = ""
    """The prompt that the model has for queries."""
    pools_prompt: bool = True
    lowercase: bool = False
    window: int | None = None
    """The longest input in tokens, if that is shorter than the model allows."""

    def __post_init__(self) -> None:
        if self.pooling not in _POOLINGS:
            raise ValueError(f"its pooling is {self.pooling}, not one of {', '.join(_POOLINGS)}")
        if not isinstance(self.prompt, str) or not isinstance(self.query_prompt, str):
            raise ValueError("a prompt is not text")
        if self.window is not None and not (isinstance(self.window, int) and self.window > 2):
            raise ValueError(f"its max_seq_length is {self.window!r}")

    @classmethod
    def from_manifest(cls, identity: Mapping[str, Any], path: Path) -> "PoolingConfig":
        try:
            return cls(**identity.get("reading", {}))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{path}: its encoder's 'reading' is damaged ({error}); copy or make it again"
            ) from error

    def to_manifest(self) -> dict[str, Any]:
        """The entry for a manifest. It holds only the fields that differ from the defaults."""
        defaults = asdict(PoolingConfig())
        changed = {key: value for key, value in asdict(self).items() if value != defaults[key]}
        return {"reading": changed} if changed else {}

    def comparable(self) -> dict[str, Any]:
        """The fields on which two sets of vectors must agree. The window affects few sentences."""
        return replace(self, window=None).to_manifest().get("reading", {})


def load_pooling_config(name: str) -> PoolingConfig:
    try:
        return _parse(name, partial(_read_json, name))
    except ConnectionError as error:
        # If the weights are missing too, loading them will report the error.
        if local_folder(name):
            logger.warning(
                f"'{name}' is read with mean pooling and no prompt, since its own settings could "
                f"not be fetched ({error}); prepare again with a network to follow them"
            )
        return PoolingConfig()
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"cannot follow the sentence-transformers settings of '{name}' ({one_line(error)}); "
            "choose another encoder, or a copy of this one without modules.json"
        ) from error


def _parse(name: str, read_json: Callable[[str], Any]) -> PoolingConfig:
    e5_prompt = _E5_PROMPT if _E5.fullmatch(Path(name).name) else ""
    modules = {item["type"].rpartition(".")[2]: item["path"] for item in read_json("modules.json")}
    if "Pooling" not in modules:
        return PoolingConfig(prompt=e5_prompt, query_prompt=e5_prompt)
    # Normalize is skipped without a warning, since the selectors do not depend on the scale.
    if left_out := modules.keys() - {"Transformer", "Pooling", "Normalize"}:
        logger.warning(f"the vectors of '{name}' are taken before its {min(left_out)} layer")
    pooling = read_json(f"{modules['Pooling']}/config.json")
    modes = pooling.get("pooling_mode") or [
        mode for mode, on in _POOLINGS.items() if pooling.get(on)
    ]
    model, usage = map(
        read_json, ("sentence_bert_config.json", "config_sentence_transformers.json")
    )
    prompts = usage.get("prompts") or {}
    default = prompts.get(usage.get("default_prompt_name")) or e5_prompt
    for_documents = filter(None, map(prompts.get, ("document", "passage", "corpus")))
    return PoolingConfig(
        pooling=modes if isinstance(modes, str) else " with ".join(modes) or "mean",
        prompt=next(for_documents, default),
        query_prompt=prompts.get("query") or default,
        pools_prompt=bool(pooling.get("include_prompt", True)),
        lowercase=bool(model.get("do_lower_case")),
        window=model.get("max_seq_length"),
    )


def _read_json(name: str, file: str) -> Any:
    """One of a model's JSON files, or an empty dict if it has no such file."""
    path = Path(name, file) if Path(name).is_dir() else _cached_or_downloaded(name, file)
    return json.loads(path.read_bytes()) if path and path.is_file() else {}


def _cached_or_downloaded(name: str, file: str) -> Path | None:
    """The Hub's cache also records missing files, so each file is requested at most once."""
    from huggingface_hub import try_to_load_from_cache

    folder = local_folder(name)
    revision = folder.name if folder else REVISIONS.get(name)
    try:
        found = try_to_load_from_cache(name, file, revision=revision)
        if found is None:
            return download_file(name, file, revision)
    except ValueError as error:
        raise ConnectionError(one_line(error).split("; ")[0]) from error
    return Path(found) if isinstance(found, str) else None
