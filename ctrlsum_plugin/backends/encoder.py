"""The frozen sentence encoder: any Hugging Face model with a fast tokenizer."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from torch import Tensor

from ctrlsum_plugin.backends.hardware import pack_frozen_weights, pick_device, pick_dtype
from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.text.coverage import MULTILINGUAL_ENCODER, is_barely_covered

# Small batches keep a CPU's activations in cache; a GPU needs large ones to be busy.
_BATCH_TOKENS = {"cpu": 1024, "cuda": 65536}
_DEFAULT_WINDOW = 512

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Encoding:
    vectors: Tensor
    """[sentences, D], float32: the mean of each sentence's last-layer states."""
    states: Tensor | None
    """[tokens, D]: the state of every token but [CLS] and the like, sentence by sentence."""
    lengths: np.ndarray
    """[sentences]: how many rows of `states` each sentence has."""


class SentenceEncoder:
    """Encodes each sentence on its own, a longer one than the model's window in pieces."""

    def __init__(self, name: str, *, cpu: bool = False, precision: str = "auto") -> None:
        # A folder is recorded by its whole path, so that it is found from anywhere.
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self.device = pick_device(cpu)
        self._tokenizer, model = _load(self.name, pick_dtype(precision, self.device))
        self.fingerprint = _fingerprint(model)
        # Fused attention pays on long inputs of one shape. Sentences are short, and vary.
        model.set_attn_implementation("eager")
        self._model = model.to(self.device).eval()
        pack_frozen_weights(self._model)
        self.dimension: int = model.config.hidden_size
        window = self._tokenizer.model_max_length
        positions = getattr(model.config, "max_position_embeddings", _DEFAULT_WINDOW)
        # Where the tokenizer states no window, allow for RoBERTa's two reserved positions.
        self._window: int = window if window <= positions else positions - 2
        self._has_warned = False

    def identity(self) -> dict[str, Any]:
        """What folders and checkpoints record of the encoder."""
        return {"encoder": self.name, "dimension": self.dimension, "fingerprint": self.fingerprint}

    def require(self, identity: Mapping[str, Any], user: Path) -> None:
        """Refuse to stand in for another encoder."""
        if identity["fingerprint"] != self.fingerprint:
            raise InputError(
                f"{user}: needs the encoder '{identity['encoder']}' as it was in training, but "
                f"'{self.name}' has other weights; give a copy of that one"
            )

    def save(self, folder: Path) -> None:
        self._model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    @torch.inference_mode()
    def encode(self, sentences: Sequence[str], *, keep_states: bool = False) -> Encoding:
        sums = torch.zeros(len(sentences), self.dimension, device=self.device)
        if not sentences:
            return Encoding(sums, sums if keep_states else None, np.zeros(0, dtype=np.int64))
        self._warn_of_coverage(sentences)
        ids, is_word, sizes, owners = self._tokenize(sentences)
        starts = sizes.cumsum() - sizes
        states = None
        if keep_states:
            states = sums.new_empty(len(ids) + 1, self.dimension, dtype=self._model.dtype)
        for pieces in _by_length(sizes, _BATCH_TOKENS[self.device.type]):
            steps = np.arange(sizes[pieces[0]])
            present = steps < sizes[pieces, None]
            # Padding reads token 0 and writes to a spare last row.
            rows = np.where(present, starts[pieces, None] + steps, len(ids))
            mask = self._tensor(present)
            hidden = self._model(
                input_ids=self._tensor(ids.take(rows, mode="wrap")),
                attention_mask=None if present.all() else mask,
            ).last_hidden_state
            totals = (hidden * mask[..., None]).sum(dim=1, dtype=torch.float32)
            sums.index_add_(0, self._tensor(owners[pieces]), totals)
            if states is not None:
                states[self._tensor(rows)] = hidden
        counts = np.bincount(owners, sizes, len(sentences)).clip(min=1).astype(np.float32)
        return Encoding(
            vectors=sums / self._tensor(counts)[:, None],
            states=None if states is None else states[self._tensor(is_word.nonzero()[0])],
            lengths=np.bincount(owners.repeat(sizes)[is_word], minlength=len(sentences)),
        )

    def _warn_of_coverage(self, sentences: Sequence[str]) -> None:
        if not self._has_warned and is_barely_covered(self._tokenizer, sentences):
            self._has_warned = True
            logger.warning(
                f"the vocabulary of '{self.name}' barely covers some of this text, so its picks "
                f"there mean little; prepare and train with --encoder {MULTILINGUAL_ENCODER} "
                "or another multilingual encoder"
            )

    def _tokenize(self, sentences: Sequence[str]) -> tuple[np.ndarray, ...]:
        """Every token's id and whether it is text; every piece's size and sentence."""
        pieces = self._tokenizer(
            list(sentences),
            truncation=True,
            max_length=self._window,
            return_overflowing_tokens=True,
            return_special_tokens_mask=True,
            return_attention_mask=False,
            return_token_type_ids=False,
            split_special_tokens=True,
        )
        return (
            np.concatenate(pieces["input_ids"]).astype(np.int64),
            np.concatenate(pieces["special_tokens_mask"]) == 0,
            np.array([len(piece) for piece in pieces["input_ids"]]),
            np.array(pieces["overflow_to_sample_mapping"]),
        )

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)


def _by_length(sizes: np.ndarray, batch_tokens: int) -> Iterator[np.ndarray]:
    """Batches of pieces, longest first, so that little of a batch is padding."""
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    while len(order):
        count = max(1, batch_tokens // sizes[order[0]])
        yield order[:count]
        order = order[count:]


def _fingerprint(model: torch.nn.Module) -> str:
    """Tells encoders apart by their weights, whatever their name, folder or precision."""
    # The pooler is unused, and random in a checkpoint that lacks one.
    weights = [value for name, value in model.named_parameters() if "pooler" not in name]
    sample = torch.cat([value.detach().flatten()[-64:] for value in weights])
    return hashlib.sha256(sample.bfloat16().float().sort().values.numpy().tobytes()).hexdigest()[
        :16
    ]


def _load(name: str, dtype: torch.dtype) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        # Once downloaded, the encoder is used as it is, with no request to the Hub.
        with suppress(OSError):
            if Path(name).is_dir() or isinstance(
                try_to_load_from_cache(name, "tokenizer.json"), str
            ):
                return _from_pretrained(name, dtype, local_files_only=True)
        return _from_pretrained(name, dtype, local_files_only=False)
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(
            f"cannot load the encoder '{name}' ({one_line(error).split('. ')[0]}); check the name "
            "and the network, or fetch it elsewhere with `hf download NAME --local-dir FOLDER` "
            "and pass --encoder FOLDER"
        ) from error


def _from_pretrained(name: str, dtype: torch.dtype, *, local_files_only: bool) -> tuple[Any, Any]:
    options = {"local_files_only": local_files_only, "trust_remote_code": False}
    model = transformers.AutoModel.from_pretrained(name, dtype=dtype, **options)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    if not tokenizer.is_fast:
        raise InputError(f"the encoder '{name}' has no fast tokenizer; choose one that has")
    # Given a folder with no tokenizer, transformers makes one that reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(f"the encoder '{name}' has no vocabulary; add its tokenizer's files")
    return tokenizer, model.get_encoder() if model.config.is_encoder_decoder else model
