"""From a Hugging Face folder to the files that `Int8Backbone` runs, a weight at a time."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from ctrlsum_plugin.backends.download import weight_files
from ctrlsum_plugin.backends.int8.backbone.families import FAMILIES
from ctrlsum_plugin.backends.int8.backbone.runtime import DECODER, ENCODER, FACTS, WORDS
from ctrlsum_plugin.backends.int8.encoder import Unsupported
from ctrlsum_plugin.core.errors import InputError, one_line


def convert(name: str, folder: Path, next_step: Callable[[], object]) -> None:
    """Fill `folder`, calling `next_step` after each of three steps."""
    source = Path(name)
    try:
        config = json.loads((source / "config.json").read_bytes())
        if (kind := config.get("model_type")) not in FAMILIES:
            raise Unsupported(f"it is of type {kind}, not {' or '.join(FAMILIES)}")
        weights = _Weights(source)
    except (OSError, ValueError, SafetensorError) as error:
        if not any(source.glob("*.safetensors")):
            raise Unsupported("its weights are not in safetensors") from error
        raise InputError(
            f"{source}: is damaged ({one_line(error)}); delete it, and copy or download it again"
        ) from error
    try:
        encoder, decoder = (FAMILIES[kind](config, weights, folder / f) for f in (ENCODER, DECODER))
        np.save(folder / WORDS, encoder.words().astype(np.float16))
        next_step()
        encoder.write_encoder()
        next_step()
        decoder.write_decoder()
    except KeyError as error:
        raise Unsupported(f"it lacks {error}") from error
    facts = {"adaptable": decoder.adaptable, "positions": config.get("max_position_embeddings")}
    (folder / FACTS).write_text(json.dumps(facts), encoding="utf-8")
    next_step()


class _Weights(Mapping[str, NDArray]):
    """In float32, and without the `model.` that some files put before a name."""

    def __init__(self, source: Path) -> None:
        self._places = {}
        for path in map(source.joinpath, weight_files(source)):
            with safe_open(path, "numpy") as file:
                names = file.keys()
            self._places |= {name.removeprefix("model."): (path, name) for name in names}

    def __getitem__(self, key: str) -> NDArray:
        path, name = self._places[key]
        # Left open, all that was ever read of the file would count as memory in use.
        with safe_open(path, "numpy") as file:
            weight: NDArray = file.get_tensor(name).astype(np.float32, copy=False)
        return weight

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
