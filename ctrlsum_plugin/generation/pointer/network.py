"""The model of Nishino et al. (2019): one encoder, a classifier and a decoder for each text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ctrlsum_plugin.backends.bilstm import BiLstm, lengths_to_mask
from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.core.outputs import LABELS
from ctrlsum_plugin.generation.generator import MASKED, Decoding, LossWeights, Padded, Taught
from ctrlsum_plugin.generation.pointer.decoder import Encoded, PointerDecoder, SharedEmbedding
from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.text.vocabulary import BOS, EOS, PAD, UNK


@dataclass
class MultitaskConfig:
    embedding_size: int = setting(128, "of the one embedding that all parts share")
    hidden_size: int = setting(256, "of each LSTM, and of each direction of the encoder")
    attention_size: int = setting(256, "of the hidden layer of each attention")
    dropout: float = setting(0.5, "on embeddings and before each output layer")


class Classifier(nn.Module):
    """One step of attention over the encoder's states, then a small MLP."""

    def __init__(self, config: MultitaskConfig, classes: int) -> None:
        super().__init__()
        hidden, attention = config.hidden_size, config.attention_size
        self.attention = nn.Sequential(
            nn.Linear(2 * hidden, attention), nn.Tanh(), nn.Linear(attention, 1, bias=False)
        )
        self.mlp = nn.Sequential(
            nn.Linear(2 * hidden, hidden),
            nn.ReLU(),
            nn.Dropout(config.dropout),
            nn.Linear(hidden, classes),
        )

    def forward(self, encoded: Encoded) -> tuple[Tensor, Tensor]:
        """Logits [B, classes], and attention scores [B, 1, S]."""
        scores = self.attention(encoded.states).float().transpose(1, 2)
        scores = scores.masked_fill(~encoded.mask[:, None], MASKED)
        pooled = scores.softmax(dim=-1).to(encoded.states.dtype) @ encoded.states
        return self.mlp(pooled.squeeze(1)).float(), scores


class MultitaskPointerGenerator(nn.Module):
    """The `Generator` of the paper. All outputs share its embedding and its encoder."""

    def __init__(self, config: MultitaskConfig, preprocessor: WordPreprocessor) -> None:
        super().__init__()
        words, embedding, hidden = (
            len(preprocessor.vocabulary),
            config.embedding_size,
            config.hidden_size,
        )
        self.embedding = SharedEmbedding(words, embedding, padding_idx=PAD)
        nn.init.normal_(self.embedding.weight, std=0.3)
        self.dropout = nn.Dropout(config.dropout)
        self.encoder = BiLstm(embedding, hidden)
        sizes = (words, embedding, hidden, config.attention_size, config.dropout)
        self.heads = nn.ModuleDict()
        for name in preprocessor.outputs:
            if name in LABELS:
                self.heads[name] = Classifier(config, len(preprocessor.classes[name]))
            else:
                self.heads[name] = PointerDecoder(*sizes)
        self.knows_coverage = False
        self.register_load_state_dict_post_hook(_note_coverage)

    def encode(self, source: Tensor, lengths: Tensor) -> Encoded:
        states = self.encoder(self.dropout(self.embedding(source)), lengths)
        ahead, back = states.chunk(2, dim=-1)
        rows = torch.arange(len(source), device=source.device)
        final = torch.cat([ahead[rows, lengths - 1], back[:, 0]], dim=-1)
        return Encoded(source, lengths_to_mask(lengths, source.size(1)), states, final)

    def forward(
        self,
        source: Tensor,
        lengths: Tensor,
        targets: Mapping[str, Padded],
        coverage: bool,
        smoothing: float = 0.0,
    ) -> dict[str, Taught]:
        encoded, coverage = self.encode(source, lengths), coverage or self.knows_coverage
        taught = {}
        for name, (ids, sizes) in targets.items():
            head = self.heads[name]
            if isinstance(head, PointerDecoder):
                taught[name] = head(
                    self.embedding, encoded, (ids, sizes), coverage=coverage, smoothing=smoothing
                )
            else:
                logits, scores = head(encoded)
                labels = ids[:, 0].masked_fill(sizes == 0, -1)
                nll = cross_entropy(
                    logits, labels, ignore_index=-1, reduction="none", label_smoothing=smoothing
                )
                taught[name] = Taught(nll, scores, lengths_to_mask(sizes, 1))
        return taught

    def start(
        self,
        source: Tensor,
        lengths: Tensor,
        searches: Mapping[str, SearchConfig],
        wholes: Sequence[Sequence[int]] = (),
    ) -> dict[str, Tensor | Decoding]:
        encoded = self.encode(source, lengths)
        started: dict[str, Tensor | Decoding] = {}
        for name, search in searches.items():
            head = self.heads[name]
            if isinstance(head, PointerDecoder):
                step = partial(head.step, self.embedding)
                memory, state = head.start(encoded, search.beam)
                started[name] = Decoding(step, memory, state, EOS, EOS, banned=(BOS, PAD, UNK))
            else:
                started[name] = head(encoded)[0]
        return started

    def group_of(self, parameter: str, loss_weights: LossWeights) -> str | None:
        if not parameter.startswith("heads."):
            return "shared"
        output = parameter.split(".")[1]
        is_unused = parameter.endswith(".coverage") and not loss_weights.coverage
        return output if output in loss_weights.tasks and not is_unused else None


def _note_coverage(network: MultitaskPointerGenerator, _: object) -> None:
    """A search always attends with coverage, so a model that has learnt it is tuned with it."""
    weights = (own for name, own in network.named_parameters() if name.endswith(".coverage"))
    network.knows_coverage = any(weight.any() for weight in weights)
