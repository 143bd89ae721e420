"""The frozen sentence encoder, whichever engine runs it."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.text.coverage import MULTILINGUAL_ENCODER, is_barely_covered

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Encoding:
    vectors: NDArray[np.float32]
    """[sentences, D]: the mean of each sentence's last-layer states."""
    states: Any
    """[tokens, D], if kept: the state of every token but [CLS] and the like, sentence by
    sentence, scaled to length 1. In the engine's own kind of array, so it can stay on a GPU."""
    lengths: NDArray[np.intp]
    """[sentences]: how many rows of `states` each sentence has."""

    def cosines(self, rows: slice, columns: slice) -> NDArray[np.float32]:
        """Between two runs of tokens."""
        product = self.states[rows] @ self.states[columns].T
        return product if isinstance(product, np.ndarray) else product.cpu().numpy()


class Pieces(NamedTuple):
    """Sentences as tokens. One longer than the model's window is several pieces."""

    ids: NDArray[np.int64]
    """[tokens]"""
    is_text: NDArray[np.bool_]
    """[tokens]: false for [CLS] and the like."""
    sizes: NDArray[np.intp]
    """[pieces]: its tokens."""
    owners: NDArray[np.intp]
    """[pieces]: its sentence."""

    def longest_first(self) -> NDArray[np.intp]:
        """The pieces that have any token."""
        return np.argsort(-self.sizes, kind="stable")[: np.count_nonzero(self.sizes)]

    def encoding(self, sums: NDArray[np.float32], states: Any) -> Encoding:
        """From the sum [sentences, D] of each sentence's states."""
        counts = np.bincount(self.owners, self.sizes, len(sums)).clip(min=1).astype(np.float32)
        lengths = np.bincount(self.owners.repeat(self.sizes)[self.is_text], minlength=len(sums))
        return Encoding(sums / counts[:, None], states, lengths)


@dataclass
class SentenceEncoder(ABC):
    """Encodes each sentence on its own. Made by `engines.open_encoder`."""

    name: str
    dimension: int
    fingerprint: str
    """Of the original weights, whatever the name, folder or precision."""
    precision: str
    device: str
    tokenizer: Tokenizer
    """Set to cut a text into pieces that fit the model's window."""
    unknown_id: int | None

    def __post_init__(self) -> None:
        # A literal "[SEP]" is text. The tokenizer's file does not keep this setting.
        self.tokenizer.encode_special_tokens = True
        self._has_warned = False

    def identity(self) -> dict[str, Any]:
        """What folders and checkpoints record of the encoder."""
        return {
            "encoder": self.name,
            "dimension": self.dimension,
            "fingerprint": self.fingerprint,
            "precision": self.precision,
        }

    def require(self, identity: Mapping[str, Any], user: Path) -> None:
        """Refuse to stand in for another encoder."""
        if identity["fingerprint"] != self.fingerprint:
            raise InputError(
                f"{user}: needs the encoder '{identity['encoder']}' as it was in training, but "
                f"'{self.name}' has other weights; give a copy of that one"
            )

    def encode(self, sentences: Sequence[str], *, keep_states: bool = False) -> Encoding:
        return self.start(sentences, keep_states=keep_states)()

    def start(
        self, sentences: Sequence[str], *, keep_states: bool = False
    ) -> Callable[[], Encoding]:
        """Begin to encode, in the background if the engine can. Call the result to wait."""
        self._warn_of_coverage(sentences)
        return self._start(self.pieces(sentences), len(sentences), keep_states)

    def pieces(self, sentences: Sequence[str]) -> Pieces:
        tokenized = self.tokenizer.encode_batch_fast(list(sentences))
        groups = [[first, *first.overflowing] for first in tokenized]
        pieces = list(chain.from_iterable(groups))
        special = chain.from_iterable(piece.special_tokens_mask for piece in pieces)
        return Pieces(
            ids=np.fromiter(chain.from_iterable(piece.ids for piece in pieces), np.int64),
            is_text=~np.fromiter(special, bool),
            sizes=np.fromiter(map(len, pieces), np.intp),
            owners=np.arange(len(groups)).repeat(np.fromiter(map(len, groups), np.intp)),
        )

    @abstractmethod
    def _start(self, pieces: Pieces, sentences: int, keep_states: bool) -> Callable[[], Encoding]:
        """Run the model."""

    def _warn_of_coverage(self, sentences: Sequence[str]) -> None:
        if not self._has_warned and is_barely_covered(self.tokenizer, self.unknown_id, sentences):
            self._has_warned = True
            logger.warning(
                f"the vocabulary of '{self.name}' barely covers some of this text, so its picks "
                f"there mean little; prepare and train with --encoder {MULTILINGUAL_ENCODER} "
                "or another multilingual encoder"
            )
