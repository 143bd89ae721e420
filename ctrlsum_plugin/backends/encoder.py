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

from ctrlsum_plugin.backends.pooling import PoolingConfig
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.text.script_coverage import MULTILINGUAL_ENCODER, is_barely_covered

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Encoding:
    vectors: NDArray[np.float32]
    """[sentences, D]: each sentence's last-layer states, pooled."""
    states: Any
    """[tokens, D], if kept: the state of every token of the text, sentence by sentence, scaled to
    length 1. In the engine's own kind of array, so it can stay on a GPU."""
    lengths: NDArray[np.intp]
    """[sentences]: how many rows of `states` each sentence has."""

    def cosines(self, rows: slice, columns: slice) -> NDArray[np.float32]:
        """Between two runs of tokens."""
        product = self.states[rows] @ self.states[columns].T
        return product if isinstance(product, np.ndarray) else product.cpu().numpy()


class TokenWindows(NamedTuple):
    """Sentences as tokens. One longer than the model's window is several pieces."""

    ids: NDArray[np.int64]
    """[tokens]"""
    is_text: NDArray[np.bool_]
    """[tokens]: false for a prompt, [CLS] and the like."""
    sizes: NDArray[np.intp]
    """[pieces]: its tokens."""
    owners: NDArray[np.intp]
    """[pieces]: its sentence."""
    pooling: str
    weights: NDArray[np.float32]
    """[tokens]: its part in the pooling."""

    def longest_first(self) -> NDArray[np.intp]:
        """The pieces that have any token."""
        return np.argsort(-self.sizes, kind="stable")[: np.count_nonzero(self.sizes)]

    def pooled(self, hidden: NDArray[np.float32], tokens: slice) -> NDArray[np.float32]:
        """[D] from one piece's states [T, D]: their weighted sum, or their maximum."""
        weights = self.weights[tokens]
        return hidden[weights > 0].max(axis=0) if self.pooling == "max" else weights @ hidden

    def encoding(self, pooled: NDArray[np.float32], sentences: int, states: Any) -> Encoding:
        """From what `pooled` gives for each piece, [pieces, D]."""
        owners = self.owners.repeat(self.sizes)
        lengths = np.bincount(owners[self.is_text], minlength=sentences)
        is_first = np.diff(self.owners, prepend=-1) > 0
        vectors, combine = pooled[is_first], np.maximum if self.pooling == "max" else np.add
        combine.at(vectors, self.owners[~is_first], pooled[~is_first])
        if self.pooling != "max":
            totals = np.bincount(owners, self.weights, sentences).clip(min=1).astype(np.float32)
            vectors /= (np.sqrt(totals) if "sqrt" in self.pooling else totals)[:, None]
        return Encoding(vectors, states, lengths)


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
        self._window: int = (self.tokenizer.truncation or {}).get("max_length", 0)
        self.pooling = PoolingConfig()
        self._lead, self._prompt_ids = 0, {"": list[int]()}

    def set_pooling(self, config: PoolingConfig) -> None:
        """From now on. Each piece of a long sentence gets the prompt, so it needs room for it."""
        if config == self.pooling:
            return
        self.pooling = config
        self.tokenizer.no_truncation()
        # Stored folders were cut into pieces that have room for the query's prompt too.
        for prompt in (config.prompt, config.query_prompt):
            alone = self.tokenizer.encode(self._cased(prompt).rstrip())
            places = np.flatnonzero(np.equal(alone.special_tokens_mask, 0)).tolist()
            self._prompt_ids[prompt] = [alone.ids[place] for place in places]
            self._lead = min(places, default=self._lead)
        longest = max(len(self._prompt_ids[key]) for key in (config.prompt, config.query_prompt))
        room = min(self._window, config.window or self._window) - longest
        if room <= self.tokenizer.num_special_tokens_to_add(False):
            raise InputError(
                f"the prompt of '{self.name}' fills its window; choose another encoder"
            )
        self.tokenizer.enable_truncation(room)

    def identity(self) -> dict[str, Any]:
        """What folders and checkpoints record of the encoder."""
        return {
            "encoder": self.name,
            "dimension": self.dimension,
            "fingerprint": self.fingerprint,
            "precision": self.precision,
            **self.pooling.to_manifest(),
        }

    def require(self, identity: Mapping[str, Any], user: Path) -> None:
        """Refuse to stand in for another encoder; and from now on read as that one did."""
        if identity["fingerprint"] != self.fingerprint:
            raise InputError(
                f"{user}: needs the encoder '{identity['encoder']}' as it was in training, but "
                f"'{self.name}' has other weights; give a copy of that one"
            )
        self.set_pooling(PoolingConfig.from_manifest(identity, user))

    def encode(self, sentences: Sequence[str], *, keep_states: bool = False) -> Encoding:
        return self.start(sentences, keep_states=keep_states)()

    def start(
        self, sentences: Sequence[str], *, keep_states: bool = False
    ) -> Callable[[], Encoding]:
        """Begin to encode, in the background if the engine can. Call the result to wait."""
        self._warn_of_coverage(sentences)
        return self._start(self.tokenize(sentences), len(sentences), keep_states)

    def tokenize(self, sentences: Sequence[str]) -> TokenWindows:
        config = self.pooling
        prompt = config.prompt
        prompt_ids = self._prompt_ids[prompt]
        # Many tokenizers join a space to the word that follows it.
        space = prompt[len(prompt.rstrip()) :]
        tokenized = self.tokenizer.encode_batch_fast([self._cased(space + s) for s in sentences])
        groups = [[first, *first.overflowing] for first in tokenized]
        pieces = list(chain.from_iterable(groups))
        ids = np.fromiter(chain.from_iterable(piece.ids for piece in pieces), np.int64)
        special = chain.from_iterable(piece.special_tokens_mask for piece in pieces)
        is_text, sizes = ~np.fromiter(special, bool), np.fromiter(map(len, pieces), np.intp)
        if prompt_ids:
            places = (sizes.cumsum() - sizes + self._lead).repeat(len(prompt_ids))
            ids = np.insert(ids, places, prompt_ids * len(pieces))
            is_text, sizes = np.insert(is_text, places, False), sizes + len(prompt_ids)
        owners = np.arange(len(groups)).repeat(np.fromiter(map(len, groups), np.intp))
        skipped = 0 if config.pools_prompt or not prompt_ids else self._lead + len(prompt_ids)
        weights = _pooling_weights(config.pooling, sizes, skipped)
        return TokenWindows(ids, is_text, sizes, owners, config.pooling, weights)

    def _cased(self, text: str) -> str:
        return text.lower() if self.pooling.lowercase else text

    @abstractmethod
    def _start(
        self, pieces: TokenWindows, sentences: int, keep_states: bool
    ) -> Callable[[], Encoding]:
        """Run the model."""

    def _warn_of_coverage(self, sentences: Sequence[str]) -> None:
        if not self._has_warned and is_barely_covered(self.tokenizer, self.unknown_id, sentences):
            self._has_warned = True
            logger.warning(
                f"the vocabulary of '{self.name}' barely covers some of this text, so its picks "
                f"there mean little; prepare and train with --encoder {MULTILINGUAL_ENCODER} "
                "or another multilingual encoder"
            )


def _pooling_weights(pooling: str, sizes: NDArray[np.intp], skipped: int) -> NDArray[np.float32]:
    """[tokens]. The first `skipped` of each piece have none."""
    places = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    # A piece that is all prompt keeps its last token.
    last = sizes.repeat(sizes) - 1
    first = np.minimum(skipped, last)
    weights = {"cls": places == first, "lasttoken": places == last, "weightedmean": places + 1}
    return (weights.get(pooling, 1) * (places >= first)).astype(np.float32)
