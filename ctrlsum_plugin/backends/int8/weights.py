"""A Hugging Face model's weights, read one at a time and with no torch."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from ctrlsum_plugin.backends.pretrained import weight_files


class Weights(Mapping[str, NDArray]):
    """Maps names to float32 arrays. The `prefix` that some files put before a name is removed."""

    def __init__(self, source: Path, prefix: str) -> None:
        self._places: dict[str, tuple[Path, str]] = {}
        for path in map(source.joinpath, weight_files(source)):
            with safe_open(path, "numpy") as file:
                names = file.keys()
            self._places |= {name.removeprefix(prefix): (path, name) for name in names}

    def __getitem__(self, key: str) -> NDArray:
        return self.stored(key).astype(np.float32, copy=False)

    def stored(self, key: str) -> NDArray:
        """A weight in the dtype that the file has."""
        path, name = self._places[key]
        # The file is reopened each time, since an open mapping keeps all that was read resident.
        with safe_open(path, "numpy") as file:
            weight: NDArray = file.get_tensor(name)
        return weight

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
