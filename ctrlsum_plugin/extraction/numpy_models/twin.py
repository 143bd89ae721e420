"""What the twins share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import Layers
from ctrlsum_plugin.extraction.codes import Code
from ctrlsum_plugin.extraction.store import EncodedDocument


class Twin(Layers, ABC):
    """Made from a model folder's `config` and weights. A test holds each to its torch network."""

    needs_code: bool
    redundancy: str
    no_preference_share: float

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray]) -> None:
        super().__init__(weights)
        self.config = config

    @abstractmethod
    def logits(self, document: EncodedDocument, code: Code | None, k: int) -> NDArray:
        """[N], for a summary of `k` sentences."""
