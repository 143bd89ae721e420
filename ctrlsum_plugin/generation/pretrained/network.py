"""A pretrained encoder, run once; a classifier; and its decoder, with adapters for each text."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from ctrlsum_plugin.backends.bilstm import lengths_to_mask
from ctrlsum_plugin.backends.hardware import pack_frozen_weights
from ctrlsum_plugin.backends.pretrained import fetch
from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.core.outputs import LABELS, TEXTS
from ctrlsum_plugin.generation.generator import Decoding, LossWeights, Padded, Taught
from ctrlsum_plugin.generation.pretrained.config import PretrainedConfig
from ctrlsum_plugin.generation.pretrained.decoder import AdaptedDecoder, Encoded, KeysAndValues
from ctrlsum_plugin.generation.pretrained.heads import Classifier, LengthEmbedding, TfidfClassifier
from ctrlsum_plugin.generation.pretrained.preprocessor import BackbonePreprocessor
from ctrlsum_plugin.generation.search import SearchConfig

_OWNER = re.compile(r"(?:^heads|^countdowns|\.lora_[AB])\.(\w+)\.")


class _DecoderState(NamedTuple):
    past: KeysAndValues
    words: Tensor
    """[B, K]: how many words were begun before the previous id; -1 while that is the prompt's."""


class MultitaskPretrained(nn.Module):
    """A `Generator`. Its `state_dict` leaves out what training does not change."""

    starts_word: Tensor

    def __init__(self, config: PretrainedConfig, preprocessor: BackbonePreprocessor) -> None:
        super().__init__()
        self.config, self.preprocessor = config, preprocessor
        self.backbone = _load_backbone(preprocessor)
        tuned = config.tuned(preprocessor.outputs)
        self.decoder = AdaptedDecoder(self.backbone, tuned, config.rank, config.alpha)
        for name, weight in self.backbone.named_parameters():
            weight.requires_grad = config.train_backbone or bool(_OWNER.search(name))
        embedding = self.backbone.get_decoder().embed_tokens
        embedded = embedding(torch.arange(min(embedding.num_embeddings, 1000)))
        self.countdowns = nn.ModuleDict({name: LengthEmbedding(embedded) for name in tuned})
        self.heads = nn.ModuleDict()
        for name in filter(LABELS.__contains__, preprocessor.outputs):
            classes = len(preprocessor.classes[name])
            self.heads[name] = head = Classifier(embedded.size(1), classes)
            head.bag = (
                TfidfClassifier(len(preprocessor.starts_word), classes)
                if config.bag_share
                else None
            )
        self.register_buffer(
            "starts_word", torch.from_numpy(preprocessor.starts_word), persistent=False
        )
        trained = {
            name for name, weight in self.backbone.named_parameters() if weight.requires_grad
        }
        self._unstored = {
            f"backbone.{name}" for name in self.backbone.state_dict().keys() - trained
        }
        self.register_state_dict_post_hook(_leave_out_unstored)
        self.register_load_state_dict_post_hook(_allow_missing_unstored)

    def train(self, mode: bool = True) -> "MultitaskPretrained":
        super().train(mode)
        # Adapters are too small to need the backbone's dropout, which is slow on a CPU.
        self.backbone.train(mode and self.config.train_backbone)
        return self

    def keep_frozen_in_bf16(self, device: torch.device) -> None:
        """For use under autocast, which would otherwise cast the frozen weights at every call."""
        if self.config.train_backbone:
            return
        for weight in self.backbone.parameters():
            if not weight.requires_grad:
                weight.data = weight.data.bfloat16()
        if device.type == "cpu":
            pack_frozen_weights(self.backbone.get_encoder())
            # torch's fused attention has no fast kernel for bf16 there.
            self.backbone.set_attn_implementation("eager")

    def encode(self, source: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The states [B, S, H], and their mask."""
        mask = lengths_to_mask(lengths, source.size(1))
        return self.backbone.get_encoder()(input_ids=source, attention_mask=mask)[0], mask

    def forward(
        self,
        source: Tensor,
        lengths: Tensor,
        targets: Mapping[str, Padded],
        coverage: bool,
        smoothing: float = 0.0,
    ) -> dict[str, Taught]:
        states, mask = self.encode(source, lengths)
        encoded = self.decoder.read(states, mask) if TEXTS.keys() & targets else None
        taught = {}
        for name, (ids, sizes) in targets.items():
            steps = lengths_to_mask(sizes, ids.size(1))
            if encoded and name in TEXTS:
                logits, scores = self._teacher_force(name, encoded, ids, steps)
            else:
                # The tf-idf classifier is left out, since it was fitted to these very documents.
                logits, scores = self.heads[name](states, mask)
                logits = logits[steps[:, 0]]
            losses = cross_entropy(logits, ids[steps], reduction="none", label_smoothing=smoothing)
            nll = losses.new_zeros(steps.shape).masked_scatter(steps, losses).sum(dim=1)
            taught[name] = Taught(nll / sizes.clamp(min=1), scores, steps)
        return taught

    def _teacher_force(
        self, name: str, encoded: Encoded, ids: Tensor, steps: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The logits [real steps, V] of a target `ids` [B, T], and its attention scores."""
        prompt, added = ids.new_tensor(self.preprocessor.prompt).expand(len(ids), -1), None
        unwanted = prompt.size(1) - 1
        if self.training and name in self.countdowns:
            starts = self.starts_word[ids] & steps
            starts[:, 0] = True
            begun = pad(starts.cumsum(dim=1), (1, 0))
            is_whole = ((ids == self.preprocessor.end) & steps).any(dim=1)
            length_embedding: Any = self.countdowns[name]
            added = length_embedding.for_training(begun[:, :-1], begun[:, -1], is_whole)
            added = pad(added, (0, 0, unwanted, 0))[:, None]
        read, wanted = torch.cat([prompt, ids[:, :-1]], dim=1), pad(steps, (unwanted, 0))
        logits, scores, _ = self.decoder(name, encoded, read[:, None], [], added, wanted[:, None])
        return logits, scores[:, unwanted:]

    def start(
        self,
        source: Tensor,
        lengths: Tensor,
        searches: Mapping[str, SearchConfig],
        wholes: Sequence[Sequence[int]] = (),
    ) -> dict[str, Tensor | Decoding]:
        states, mask = self.encode(source, lengths)
        encoded = self.decoder.read(states, mask) if TEXTS.keys() & searches else None
        started: dict[str, Tensor | Decoding] = {}
        for name, search in searches.items():
            if encoded and name in TEXTS:
                started[name] = self._start_text(name, encoded, search)
            else:
                head: Any = self.heads[name]
                logits, _ = head(states, mask)
                if head.bag:
                    read = wholes or [
                        ids[:n].tolist() for ids, n in zip(source, lengths, strict=True)
                    ]
                    logits = logits.lerp(head.bag(read), self.config.bag_share)
                started[name] = logits
        return started

    def _start_text(self, name: str, encoded: Encoded, search: SearchConfig) -> Decoding:
        *before, first = self.preprocessor.prompt
        words = torch.full((len(encoded.mask), search.beam), -1, device=encoded.mask.device)
        past: KeysAndValues = []
        if before:
            ids = words.new_tensor(before).expand(*words.shape, -1)
            past = self.decoder(name, encoded, ids, [], None, ids < 0).past
        step = partial(self._step, name, search.words if name in self.countdowns else 0)
        state = _DecoderState(past, words)
        return Decoding(
            step, encoded, state, first, self.preprocessor.end, self.preprocessor.banned
        )

    def _step(
        self, name: str, asked: int, encoded: Encoded, written: _DecoderState, previous: Tensor
    ) -> tuple[Tensor, Tensor, _DecoderState]:
        words = written.words + (self.starts_word[previous] | (written.words < 1))
        added = self.countdowns[name](asked - words)[:, :, None] if asked else None
        ids = previous[..., None]
        logits, scores, past = self.decoder(name, encoded, ids, written.past, added, ids >= 0)
        probabilities = logits.softmax(dim=1).unflatten(0, previous.shape)
        return probabilities, scores.softmax(dim=2), _DecoderState(past, words)

    def group_of(self, parameter: str, loss_weights: LossWeights) -> str | None:
        if owner := _OWNER.search(parameter):
            return owner[1] if owner[1] in loss_weights.tasks else None
        return "shared"


def _load_backbone(preprocessor: BackbonePreprocessor) -> Any:
    folder = fetch(preprocessor.backbone, preprocessor.revision)
    # It would advise on settings of its own search, which is not used.
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        model, found = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            folder,
            dtype=torch.float32,
            trust_remote_code=False,
            # The library's own choice. A config's could name a kernel, to be fetched and run.
            attn_implementation=None,
            output_loading_info=True,
        )
    except (OSError, RuntimeError, ValueError, SafetensorError) as error:
        raise InputError(
            f"{folder}: cannot be loaded ({one_line(error).split('. ')[0]}); "
            "copy or download it again"
        ) from error
    # transformers would draw them anew at each loading, and no checkpoint keeps them.
    if missing := found["missing_keys"]:
        raise InputError(f"{folder}: lacks the weight {min(missing)}; use a whole BART or T5")
    return model


def _leave_out_unstored(network: Any, state: dict[str, Tensor], prefix: str, _: Any) -> None:
    for name in network._unstored:
        del state[prefix + name]


def _allow_missing_unstored(network: Any, found: Any) -> None:
    unstored = tuple(network._unstored)
    found.missing_keys[:] = [name for name in found.missing_keys if not name.endswith(unstored)]
