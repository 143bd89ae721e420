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
        self._tokenizer, self._whole, self.model = _load(name, dtype)
        self._batch_size = batch_size
        tokenizer = deepcopy(self._tokenizer.backend_tokenizer)
        tokenizer.enable_truncation(_window(self._tokenizer, self.model.config))
        tokenizer.no_padding()
        super().__init__(
            name=name,
            dimension=_state_size(name, self.model),
            fingerprint=_fingerprint(self.model),
            precision="bf16" if dtype == torch.bfloat16 else "fp32",
            device=device.type,
            tokenizer=tokenizer,
            unknown_id=self._tokenizer.unk_token_id,
        )
        pack_frozen_weights(self.model.to(device).eval())

    def save(self, folder: Path) -> None:
        """Under the whole model's names, which are those that load; but without a decoder."""
        used = _used_names(self._whole, self.model)
        weights = {key: value for key, value in self._whole.state_dict().items() if key in used}
        self._whole.save_pretrained(folder, state_dict=weights)
        self._tokenizer.save_pretrained(folder)

    def _start(
        self, pieces: TokenWindows, sentences: int, keep_states: bool
    ) -> Callable[[], Encoding]:
        return partial(self._run, pieces, sentences, keep_states)

    def _run(self, pieces: TokenWindows, sentences: int, keep_states: bool) -> Encoding:
        pooled, states = self._on_device(pieces, keep_states)
        return pieces.encoding(pooled.cpu().numpy(), sentences, states)

    @torch.inference_mode()
    def _on_device(self, pieces: TokenWindows, keep_states: bool) -> tuple[Tensor, Tensor | None]:
        """[pieces, D] and [text tokens, D]. Nothing is read back, so the host runs ahead."""
        sizes, texts = pieces.sizes, int(pieces.is_text.sum())
        starts = sizes.cumsum() - sizes
        pooled = torch.zeros(len(sizes), self.dimension, device=self.device)
        # Padding and special tokens write to a spare last row.
        rows = np.where(pieces.is_text, pieces.is_text.cumsum() - 1, texts)
        states = pooled.new_empty(texts + 1, self.dimension) if keep_states else None
        for batch in _by_length(pieces, _BATCH_TOKENS[self.device], self._batch_size):
            steps = np.arange(sizes[batch[0]])
            present = steps < sizes[batch, None]
            tokens = np.where(present, starts[batch, None] + steps, 0)
            hidden = self.model(
                input_ids=self._tensor(pieces.ids[tokens]),
                attention_mask=None if present.all() else self._tensor(present.astype(np.int64)),
            ).last_hidden_state.float()
            weights = self._tensor(pieces.weights[tokens] * present)[..., None]
            pooled[self._tensor(batch)] = (
                hidden.masked_fill(weights == 0, -torch.inf).amax(dim=1)
                if pieces.pooling == "max"
                else (hidden * weights).sum(dim=1)
            )
            if states is not None:
                places = self._tensor(np.where(present, rows[tokens], texts))
                states[places] = normalize(hidden, dim=-1)
        return pooled, None if states is None else states[:-1]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)


def _by_length(pieces: TokenWindows, batch_tokens: int, most: int | None) -> Iterator[np.ndarray]:
    """Batches of pieces, longest first, so that little of a batch is padding."""
    order = pieces.longest_first()
    while len(order):
        count = most or max(1, batch_tokens // pieces.sizes[order[0]])
        yield order[:count]
        order = order[count:]


def _window(tokenizer: Any, config: Any) -> int:
    # T5 has no limit on positions, and XLNet says so with -1.
    positions = getattr(config, "max_position_embeddings", -1)
    positions = positions if positions > 0 else _DEFAULT_WINDOW
    # Where the tokenizer states no window, allow for RoBERTa's two reserved positions.
    return tokenizer.model_max_length if tokenizer.model_max_length <= positions else positions - 2


@torch.inference_mode()
def _state_size(name: str, model: Any) -> int:
    """By a trial, which also finds a model that is no encoder of text."""
    ids = torch.ones(1, 2, dtype=torch.long)
    try:
        return model(input_ids=ids, attention_mask=ids).last_hidden_state.size(2)
    except Exception as error:
        raise InputError(
            f"the encoder '{name}', a {model.config.model_type} model, gives no state for each "
            f"token ({one_line(error)[:100]}); choose one that sentence-transformers can run"
        ) from error


def _fingerprint(model: torch.nn.Module) -> str:
    """Tells encoders apart by their weights, whatever their name, folder or precision."""
    # The pooler is unused, and random in a checkpoint that lacks one.
    weights = [value for name, value in model.named_parameters() if "pooler" not in name]
    sample = torch.cat([value.detach().flatten()[-64:] for value in weights])
    return hashlib.sha256(sample.bfloat16().float().sort().values.numpy().tobytes()).hexdigest()[
        :16
    ]


def _load(name: str, dtype: torch.dtype) -> tuple[Any, Any, Any]:
    """The tokenizer, the model, and the part of it that encodes."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        if Path(name).is_dir():
            return _from_pretrained(name, dtype)
        # Given a name, transformers asks the Hub even for what is cached; given a folder, never.
        if folder := local_folder(name):
            # A download that was cut short goes on.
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
    whole, report = transformers.AutoModel.from_pretrained(
        name,
        dtype=dtype,
        # Fused attention pays on long inputs of one shape; sentences are short, and vary. And the
        # config's own choice of these two could name a kernel, to be fetched and run.
        attn_implementation="eager",
        experts_implementation="eager",
        output_loading_info=True,
        ignore_mismatched_sizes=True,
        **options,
    )
    # A T5 that was saved as an encoder alone denies having two parts.
    model = whole.get_encoder() if hasattr(whole, "decoder") else whole
    if whole.config.model_type == "xlnet":
        # It makes its attention's weights in fp32, whatever was asked for.
        model.to(dtype)
    made_up = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    if lacking := [key for key in made_up & _used_names(whole, model) if "pooler" not in key]:
        raise InputError(
            f"the encoder '{name}' lacks {len(lacking)} weights of a {type(whole).__name__}, such "
            f"as {min(lacking)}, which would be random; copy it again, or choose another"
        )
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    if not tokenizer.is_fast:
        raise InputError(f"the encoder '{name}' has no fast tokenizer; choose one that has")
    # Given a folder with no tokenizer, transformers makes one that reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(f"the encoder '{name}' has no vocabulary; add its tokenizer's files")
    return tokenizer, whole, model


def _used_names(whole: Any, part: Any) -> set[str]:
    used = set(map(id, part.state_dict(keep_vars=True).values()))
    return {key for key, value in whole.state_dict(keep_vars=True).items() if id(value) in used}
