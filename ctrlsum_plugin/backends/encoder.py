"""The frozen sentence encoder: tokenization and pooling, which both engines share."""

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
    """[tokens, D], if requested: the unit-length state of every text token, sentence by sentence.
    It is the engine's own kind of array, so it can stay on a GPU."""
    lengths: NDArray[np.intp]
    """[sentences]: how many rows of `states` each sentence has."""

    def cosines(self, rows: slice, columns: slice) -> NDArray[np.float32]:
        """The cosine similarities between two ranges of tokens."""
        product = self.states[rows] @ self.states[columns].T
        return product if isinstance(product, np.ndarray) else product.cpu().numpy()


class TokenWindows(NamedTuple):
    """Tokenized sentences. A sentence that is too long for the model takes several windows."""

    ids: NDArray[np.int64]
    """[tokens]"""
    is_text: NDArray[np.bool_]
    """[tokens]: false for a prompt and for special tokens such as [CLS]."""
    sizes: NDArray[np.intp]
    """[windows]: the number of tokens in each."""
    sentence_ids: NDArray[np.intp]
    """[windows]: the sentence that each belongs to."""
    pooling: str
    weights: NDArray[np.float32]
    """[tokens]: each token's weight in the pooling."""

    def longest_first(self) -> NDArray[np.intp]:
        """The indices of the windows that are not empty, longest first."""
        return np.argsort(-self.sizes, kind="stable")[: np.count_nonzero(self.sizes)]

    def pooled(self, hidden: NDArray[np.float32], tokens: slice) -> NDArray[np.float32]:
        """Pool one window's states [T, D] into [D], by a weighted sum or by the maximum."""
        weights = self.weights[tokens]
        return hidden[weights > 0].max(axis=0) if self.pooling == "max" else weights @ hidden

    def encoding(self, pooled: NDArray[np.float32], sentences: int, states: Any) -> Encoding:
        """Combine the pooled windows [windows, D] into one vector for each sentence."""
        sentence_ids = self.sentence_ids.repeat(self.sizes)
        lengths = np.bincount(sentence_ids[self.is_text], minlength=sentences)
        is_first = np.diff(self.sentence_ids, prepend=-1) > 0
        vectors, combine = pooled[is_first], np.maximum if self.pooling == "max" else np.add
        combine.at(vectors, self.sentence_ids[~is_first], pooled[~is_first])
        if self.pooling != "max":
            totals = (
                np.bincount(sentence_ids, self.weights, sentences).clip(min=1).astype(np.float32)
            )
            vectors /= (np.sqrt(totals) if "sqrt" in self.pooling else totals)[:, None]
        return Encoding(vectors, states, lengths)


@dataclass
class SentenceEncoder(ABC):
    """Encodes each sentence separately. `engines.open_encoder` creates it."""

    name: str
    dimension: int
    fingerprint: str
    """A hash of the original weights, which is the same under any name, folder or precision."""
    precision: str
    device: str
    tokenizer: Tokenizer
    """It is configured to split a long text into windows that fit the model."""
    unknown_id: int | None

    def __post_init__(self) -> None:
        # A literal "[SEP]" is text. The tokenizer's file does not keep this setting.
        self.tokenizer.encode_special_tokens = True
        self._has_warned = False
        self._max_length: int = (self.tokenizer.truncation or {}).get("max_length", 0)
        self.pooling = PoolingConfig()
        self._prompt_position, self._prompt_ids = 0, {"": list[int]()}

    def set_pooling(self, config: PoolingConfig) -> None:
        """Each window of a long sentence gets the prompt, so the windows shrink to make room."""
        if config == self.pooling:
            return
        self.pooling = config
        self.tokenizer.no_truncation()
        # Prepared folders leave room for the query's prompt too, and the windows must match.
        for prompt in (config.prompt, config.query_prompt):
            alone = self.tokenizer.encode(self._cased(prompt).rstrip())
            places = np.flatnonzero(np.equal(alone.special_tokens_mask, 0)).tolist()
            self._prompt_ids[prompt] = [alone.ids[place] for place in places]
            self._prompt_position = min(places, default=self._prompt_position)
        longest = max(len(self._prompt_ids[key]) for key in (config.prompt, config.query_prompt))
        room = min(self._max_length, config.window or self._max_length) - longest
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
        """Check that this is the encoder that `user` was made with, and adopt its pooling."""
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
        """Start encoding, in the background if the engine can. Call the result to wait for it."""
        self._warn_if_out_of_vocabulary(sentences)
        return self._start(self.tokenize(sentences), len(sentences), keep_states)

    def tokenize(self, sentences: Sequence[str]) -> TokenWindows:
        config = self.pooling
        prompt = config.prompt
        prompt_ids = self._prompt_ids[prompt]
        # Many tokenizers join a space to the word that follows it.
        space = prompt[len(prompt.rstrip()) :]
        tokenized = self.tokenizer.encode_batch_fast([self._cased(space + s) for s in sentences])
        groups = [[first, *first.overflowing] for first in tokenized]
        windows = list(chain.from_iterable(groups))
        ids = np.fromiter(chain.from_iterable(window.ids for window in windows), np.int64)
        special = chain.from_iterable(window.special_tokens_mask for window in windows)
        is_text, sizes = ~np.fromiter(special, bool), np.fromiter(map(len, windows), np.intp)
        if prompt_ids:
            places = (sizes.cumsum() - sizes + self._prompt_position).repeat(len(prompt_ids))
            ids = np.insert(ids, places, prompt_ids * len(windows))
            is_text, sizes = np.insert(is_text, places, False), sizes + len(prompt_ids)
        sentence_ids = np.arange(len(groups)).repeat(np.fromiter(map(len, groups), np.intp))
        skipped = (
            0 if config.pools_prompt or not prompt_ids else self._prompt_position + len(prompt_ids)
        )
        weights = _pooling_weights(config.pooling, sizes, skipped)
        return TokenWindows(ids, is_text, sizes, sentence_ids, config.pooling, weights)

    def _cased(self, text: str) -> str:
        return text.lower() if self.pooling.lowercase else text

    @abstractmethod
    def _start(
        self, windows: TokenWindows, sentences: int, keep_states: bool
    ) -> Callable[[], Encoding]:
        """Start the model on these windows, and return a function that waits for the result."""

    def _warn_if_out_of_vocabulary(self, sentences: Sequence[str]) -> None:
        if not self._has_warned and is_barely_covered(self.tokenizer, self.unknown_id, sentences):
            self._has_warned = True
            logger.warning(
                f"the vocabulary of '{self.name}' barely covers some of this text, so its picks "
                f"there mean little; prepare and train with --encoder {MULTILINGUAL_ENCODER} "
                "or another multilingual encoder"
            )


def _pooling_weights(pooling: str, sizes: NDArray[np.intp], skipped: int) -> NDArray[np.float32]:
    """Each token's weight, [tokens]. The first `skipped` tokens of each window get 0."""
    places = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    # A window that holds only the prompt keeps its last token.
    last = sizes.repeat(sizes) - 1
    first = np.minimum(skipped, last)
    weights = {"cls": places == first, "lasttoken": places == last, "weightedmean": places + 1}
    return (weights.get(pooling, 1) * (places >= first)).astype(np.float32)
