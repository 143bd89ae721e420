"""The sentence encoder in torch: any Hugging Face model with a fast tokenizer, on any device."""

import hashlib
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

from ctrlsum_plugin.backends.encoder import Encoding, SentenceEncoder, TokenWindows
from ctrlsum_plugin.backends.hardware import pack_frozen_weights, pick_device, pick_dtype
from ctrlsum_plugin.backends.hub import request
from ctrlsum_plugin.backends.pretrained import REVISIONS, local_folder
from ctrlsum_plugin.core.errors import InputError, one_line

# Small batches keep a CPU's activations in cache; a GPU needs large ones to be busy.
_BATCH_TOKENS = {"cpu": 1024, "cuda": 65536}
_DEFAULT_WINDOW = 512


class TorchEncoder(SentenceEncoder):
    def __init__(
        self,
        name: str,
        *,
        cpu: bool = False,
        precision: str = "auto",
        batch_size: int | None = None,
    ) -> None:
        device = pick_device(cpu)
        dtype = pick_dtype(precision, device)
        self._tokenizer, self._full_model, self.model = _load(name, dtype)
        self._batch_size = batch_size
        tokenizer = deepcopy(self._tokenizer.backend_tokenizer)
        tokenizer.enable_truncation(_max_length(self._tokenizer, self.model.config))
        tokenizer.no_padding()
        super().__init__(
            name=name,
            dimension=_hidden_size(name, self.model),
            fingerprint=_fingerprint(self.model),
            precision="bf16" if dtype == torch.bfloat16 else "fp32",
            device=device.type,
            tokenizer=tokenizer,
            unknown_id=self._tokenizer.unk_token_id,
        )
        pack_frozen_weights(self.model.to(device).eval())

    def save(self, folder: Path) -> None:
        """Save the weights under the full model's names, so that they load, but with no decoder."""
        used = _used_names(self._full_model, self.model)
        weights = {
            key: value for key, value in self._full_model.state_dict().items() if key in used
        }
        self._full_model.save_pretrained(folder, state_dict=weights)
        self._tokenizer.save_pretrained(folder)

    def _start(
        self, windows: TokenWindows, sentences: int, keep_states: bool
    ) -> Callable[[], Encoding]:
        return partial(self._run, windows, sentences, keep_states)

    def _run(self, windows: TokenWindows, sentences: int, keep_states: bool) -> Encoding:
        pooled, states = self._on_device(windows, keep_states)
        return windows.encoding(pooled.cpu().numpy(), sentences, states)

    @torch.inference_mode()
    def _on_device(self, windows: TokenWindows, keep_states: bool) -> tuple[Tensor, Tensor | None]:
        """Return [windows, D] and [text tokens, D]. Nothing here waits for the device."""
        sizes, texts = windows.sizes, int(windows.is_text.sum())
        starts = sizes.cumsum() - sizes
        pooled = torch.zeros(len(sizes), self.dimension, device=self.device)
        # Padding and special tokens write to a spare last row.
        rows = np.where(windows.is_text, windows.is_text.cumsum() - 1, texts)
        states = pooled.new_empty(texts + 1, self.dimension) if keep_states else None
        for batch in _batches_by_length(windows, _BATCH_TOKENS[self.device], self._batch_size):
            steps = np.arange(sizes[batch[0]])
            present = steps < sizes[batch, None]
            tokens = np.where(present, starts[batch, None] + steps, 0)
            hidden = self.model(
                input_ids=self._tensor(windows.ids[tokens]),
                attention_mask=None if present.all() else self._tensor(present.astype(np.int64)),
            ).last_hidden_state.float()
            weights = self._tensor(windows.weights[tokens] * present)[..., None]
            pooled[self._tensor(batch)] = (
                hidden.masked_fill(weights == 0, -torch.inf).amax(dim=1)
                if windows.pooling == "max"
                else (hidden * weights).sum(dim=1)
            )
            if states is not None:
                places = self._tensor(np.where(present, rows[tokens], texts))
                states[places] = normalize(hidden, dim=-1)
        return pooled, None if states is None else states[:-1]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)


def _batches_by_length(
    windows: TokenWindows, batch_tokens: int, max_size: int | None
) -> Iterator[np.ndarray]:
    """Batch the windows, longest first, so that little of a batch is padding."""
    order = windows.longest_first()
    while len(order):
        count = max_size or max(1, batch_tokens // windows.sizes[order[0]])
        yield order[:count]
        order = order[count:]


def _max_length(tokenizer: Any, config: Any) -> int:
    # T5 has no limit on positions, and XLNet says so with -1.
    positions = getattr(config, "max_position_embeddings", -1)
    positions = positions if positions > 0 else _DEFAULT_WINDOW
    # Where the tokenizer states no window, allow for RoBERTa's two reserved positions.
    return tokenizer.model_max_length if tokenizer.model_max_length <= positions else positions - 2


@torch.inference_mode()
def _hidden_size(name: str, model: Any) -> int:
    """Find the hidden size by a forward pass, which also rejects a model that is no text
    encoder."""
    ids = torch.ones(1, 2, dtype=torch.long)
    try:
        return model(input_ids=ids, attention_mask=ids).last_hidden_state.size(2)
    except Exception as error:
        raise InputError(
            f"the encoder '{name}', a {model.config.model_type} model, gives no state for each "
            f"token ({one_line(error)[:100]}); choose one that sentence-transformers can run"
        ) from error


def _fingerprint(model: torch.nn.Module) -> str:
    """Identify an encoder by its weights, whatever its name, folder or precision."""
    # The pooler is unused, and random in a checkpoint that lacks one.
    weights = [value for name, value in model.named_parameters() if "pooler" not in name]
    sample = torch.cat([value.detach().flatten()[-64:] for value in weights])
    return hashlib.sha256(sample.bfloat16().float().sort().values.numpy().tobytes()).hexdigest()[
        :16
    ]


def _load(name: str, dtype: torch.dtype) -> tuple[Any, Any, Any]:
    """Return the tokenizer, the full model, and its encoder part."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        if Path(name).is_dir():
            return _from_pretrained(name, dtype)
        # Given a name, transformers asks the Hub even for what is cached; given a folder, never.
        if folder := local_folder(name):
            # If the cached copy is incomplete, the download below completes it.
            with suppress(OSError, ValueError):
                return _from_pretrained(str(folder), dtype)
        return request(name, lambda: _from_pretrained(name, dtype, REVISIONS.get(name)))
    except InputError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(
            f"cannot load the encoder '{name}' ({one_line(error).split('. ')[0]}); check the name "
            "and the network, or fetch it elsewhere with `hf download NAME --local-dir FOLDER` "
            "and pass --encoder FOLDER"
        ) from error


def _from_pretrained(
    name: str, dtype: torch.dtype, revision: str | None = None
) -> tuple[Any, Any, Any]:
    options = {"revision": revision, "trust_remote_code": False}
    full_model, report = transformers.AutoModel.from_pretrained(
        name,
        dtype=dtype,
        # Fused attention helps only long inputs of one shape, and sentences are short and vary.
        # Also, the model's config could name a kernel here, which would be downloaded and run.
        attn_implementation="eager",
        experts_implementation="eager",
        output_loading_info=True,
        ignore_mismatched_sizes=True,
        **options,
    )
    # `is_encoder_decoder` cannot be used: it is false for a T5 that was saved as an encoder.
    model = full_model.get_encoder() if hasattr(full_model, "decoder") else full_model
    if full_model.config.model_type == "xlnet":
        # XLNet creates its attention weights in fp32, whatever dtype was requested.
        model.to(dtype)
    uninitialized = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    if lacking := [
        key for key in uninitialized & _used_names(full_model, model) if "pooler" not in key
    ]:
        raise InputError(
            f"the encoder '{name}' lacks {len(lacking)} weights of a {type(full_model).__name__}, "
            f"such as {min(lacking)}, which would be random; copy it again, or choose another"
        )
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    if not tokenizer.is_fast:
        raise InputError(f"the encoder '{name}' has no fast tokenizer; choose one that has")
    # Given a folder with no tokenizer, transformers makes one that reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(f"the encoder '{name}' has no vocabulary; add its tokenizer's files")
    return tokenizer, full_model, model


def _used_names(full_model: Any, part: Any) -> set[str]:
    used = set(map(id, part.state_dict(keep_vars=True).values()))
    return {
        key for key, value in full_model.state_dict(keep_vars=True).items() if id(value) in used
    }
