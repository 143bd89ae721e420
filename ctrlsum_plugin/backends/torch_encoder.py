"""The sentence encoder in torch: any Hugging Face model with a fast tokenizer, on any device."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor
from torch.nn.functional import normalize

from ctrlsum_plugin.backends.encoder import Encoding, Pieces, SentenceEncoder
from ctrlsum_plugin.backends.hardware import pack_frozen_weights, pick_device, pick_dtype
from ctrlsum_plugin.backends.pretrained import REVISIONS, local_folder
from ctrlsum_plugin.core.errors import InputError, one_line

# Small batches keep a CPU's activations in cache; a GPU needs large ones to be busy.
_BATCH_TOKENS = {"cpu": 1024, "cuda": 65536}
_DEFAULT_WINDOW = 512


class TorchEncoder(SentenceEncoder):
    def __init__(self, name: str, *, cpu: bool = False, precision: str = "auto") -> None:
        device = pick_device(cpu)
        dtype = pick_dtype(precision, device)
        self._tokenizer, self.model = _load(name, dtype)
        super().__init__(
            name=name,
            dimension=self.model.config.hidden_size,
            fingerprint=_fingerprint(self.model),
            precision="bf16" if dtype == torch.bfloat16 else "fp32",
            device=device.type,
            tokenizer=deepcopy(self._tokenizer.backend_tokenizer),
            unknown_id=self._tokenizer.unk_token_id,
        )
        window = self._tokenizer.model_max_length
        positions = getattr(self.model.config, "max_position_embeddings", _DEFAULT_WINDOW)
        # Where the tokenizer states no window, allow for RoBERTa's two reserved positions.
        self.tokenizer.enable_truncation(window if window <= positions else positions - 2)
        self.tokenizer.no_padding()
        # Fused attention pays on long inputs of one shape. Sentences are short, and vary.
        self.model.set_attn_implementation("eager")
        pack_frozen_weights(self.model.to(device).eval())

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def _start(self, pieces: Pieces, sentences: int, keep_states: bool) -> Callable[[], Encoding]:
        return partial(self._run, pieces, sentences, keep_states)

    @torch.inference_mode()
    def _run(self, pieces: Pieces, sentences: int, keep_states: bool) -> Encoding:
        ids, is_text, sizes, owners = pieces
        starts = sizes.cumsum() - sizes
        sums = torch.zeros(sentences, self.dimension, device=self.device)
        states = sums.new_empty(len(ids) + 1, self.dimension) if keep_states else None
        for batch in _by_length(pieces, _BATCH_TOKENS[self.device]):
            steps = np.arange(sizes[batch[0]])
            present = steps < sizes[batch, None]
            # Padding reads token 0 and writes to a spare last row.
            rows = np.where(present, starts[batch, None] + steps, len(ids))
            mask = self._tensor(present)
            hidden = self.model(
                input_ids=self._tensor(ids.take(rows, mode="wrap")),
                attention_mask=None if present.all() else mask,
            ).last_hidden_state
            totals = (hidden * mask[..., None]).sum(dim=1, dtype=torch.float32)
            sums.index_add_(0, self._tensor(owners[batch]), totals)
            if states is not None:
                states[self._tensor(rows)] = normalize(hidden.float(), dim=-1)
        if states is not None:
            states = states[self._tensor(is_text.nonzero()[0])]
        return pieces.encoding(sums.cpu().numpy(), states)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)


def _by_length(pieces: Pieces, batch_tokens: int) -> Iterator[np.ndarray]:
    """Batches of pieces, longest first, so that little of a batch is padding."""
    order = pieces.longest_first()
    while len(order):
        count = max(1, batch_tokens // pieces.sizes[order[0]])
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
        if Path(name).is_dir():
            return _from_pretrained(name, dtype)
        # Given a name, transformers asks the Hub even for what is cached; given a folder, never.
        if folder := local_folder(name):
            # A download that was cut short goes on.
            with suppress(OSError, ValueError):
                return _from_pretrained(str(folder), dtype)
        return _from_pretrained(name, dtype, REVISIONS.get(name))
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(
            f"cannot load the encoder '{name}' ({one_line(error).split('. ')[0]}); check the name "
            "and the network, or fetch it elsewhere with `hf download NAME --local-dir FOLDER` "
            "and pass --encoder FOLDER"
        ) from error


def _from_pretrained(name: str, dtype: torch.dtype, revision: str | None = None) -> tuple[Any, Any]:
    options = {"revision": revision, "trust_remote_code": False}
    model = transformers.AutoModel.from_pretrained(name, dtype=dtype, **options)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    if not tokenizer.is_fast:
        raise InputError(f"the encoder '{name}' has no fast tokenizer; choose one that has")
    # Given a folder with no tokenizer, transformers makes one that reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(f"the encoder '{name}' has no vocabulary; add its tokenizer's files")
    return tokenizer, model.get_encoder() if model.config.is_encoder_decoder else model
