"""How an encoder is meant to read a sentence, by the files that sentence-transformers leaves."""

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

# Each way to pool, and the switch that older files have for it.
_POOLINGS = {
    "mean": "pooling_mode_mean_tokens",
    "cls": "pooling_mode_cls_token",
    "max": "pooling_mode_max_tokens",
    "lasttoken": "pooling_mode_lasttoken",
    "weightedmean": "pooling_mode_weightedmean_tokens",
    "mean_sqrt_len_tokens": "pooling_mode_mean_sqrt_len_tokens",
}
# Only their model cards say so: "query: " for features, and for sentences compared with sentences.
_E5, _E5_PROMPT = re.compile(r"(multilingual-)?e5-(small|base|large)(-v2)?"), "query: "


@dataclass(frozen=True)
class PoolingConfig:
    """The defaults are for a model with no such files, and for folders that record no reading."""

    pooling: str = "mean"
    prompt: str = ""
    query_prompt: str = ""
    """In its place, before a topic."""
    pools_prompt: bool = True
    lowercase: bool = False
    window: int | None = None
    """In tokens, where that is less than the model can take."""

    def __post_init__(self) -> None:
        if self.pooling not in _POOLINGS:
            raise ValueError(f"its pooling is {self.pooling}, not one of {', '.join(_POOLINGS)}")
        if not isinstance(self.prompt, str) or not isinstance(self.query_prompt, str):
            raise ValueError("a prompt is not text")
        if self.window is not None and not (isinstance(self.window, int) and self.window > 2):
            raise ValueError(f"its max_seq_length is {self.window!r}")

    @classmethod
    def from_manifest(cls, identity: Mapping[str, Any], place: Path) -> "PoolingConfig":
        try:
            return cls(**identity.get("reading", {}))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{place}: its encoder's 'reading' is damaged ({error}); copy or make it again"
            ) from error

    def to_manifest(self) -> dict[str, Any]:
        """What an identity holds of it: only what differs from the defaults."""
        plain = asdict(PoolingConfig())
        stated = {key: value for key, value in asdict(self).items() if value != plain[key]}
        return {"reading": stated} if stated else {}

    def comparable(self) -> dict[str, Any]:
        """What two sets of vectors must share. A window only cuts the rare long sentence."""
        return replace(self, window=None).to_manifest().get("reading", {})


def load_pooling_config(name: str) -> PoolingConfig:
    try:
        return _reading(name, partial(_settings, name))
    except ConnectionError as error:
        # With no weights either, loading them gives the error that matters.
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


def _reading(name: str, settings: Callable[[str], Any]) -> PoolingConfig:
    unstated = _E5_PROMPT if _E5.fullmatch(Path(name).name) else ""
    modules = {item["type"].rpartition(".")[2]: item["path"] for item in settings("modules.json")}
    if "Pooling" not in modules:
        return PoolingConfig(prompt=unstated, query_prompt=unstated)
    # The selectors see only directions, or learn the scale, so Normalize is left out unsaid.
    if left_out := modules.keys() - {"Transformer", "Pooling", "Normalize"}:
        logger.warning(f"the vectors of '{name}' are taken before its {min(left_out)} layer")
    pooling = settings(f"{modules['Pooling']}/config.json")
    modes = pooling.get("pooling_mode") or [
        mode for mode, on in _POOLINGS.items() if pooling.get(on)
    ]
    model, usage = map(settings, ("sentence_bert_config.json", "config_sentence_transformers.json"))
    prompts = usage.get("prompts") or {}
    default = prompts.get(usage.get("default_prompt_name")) or unstated
    for_documents = filter(None, map(prompts.get, ("document", "passage", "corpus")))
    return PoolingConfig(
        pooling=modes if isinstance(modes, str) else " with ".join(modes) or "mean",
        prompt=next(for_documents, default),
        query_prompt=prompts.get("query") or default,
        pools_prompt=bool(pooling.get("include_prompt", True)),
        lowercase=bool(model.get("do_lower_case")),
        window=model.get("max_seq_length"),
    )


def _settings(name: str, file: str) -> Any:
    """One of a model's JSON files; empty if it has none."""
    path = Path(name, file) if Path(name).is_dir() else _fetched(name, file)
    return json.loads(path.read_bytes()) if path and path.is_file() else {}


def _fetched(name: str, file: str) -> Path | None:
    """The Hub's cache also remembers that a file does not exist, so each is asked for once."""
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
