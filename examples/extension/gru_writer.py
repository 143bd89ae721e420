"""`--arch gru_writer`: a GRU for the source, and one for each text, which can copy."""

from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model
from torch import Tensor, nn

from ctrlsum_plugin import Decoding, Taught

BOS, PAD, EOS, UNK = range(4)
Memory = tuple[Tensor, Tensor, Tensor]
"""The source's ids [B, S], its padding [B, 1, S] and its states [B, S, H]."""


@dataclass
class GruWriterConfig(FairseqDataclass):
    gru_size: int = field(default=64, metadata={"help": "of the embedding and of each GRU"})


class Embedding(nn.Embedding):
    def forward(self, ids: Tensor) -> Tensor:
        """An id past the vocabulary is a word that only its source has."""
        return super().forward(ids.where(ids < self.num_embeddings, UNK))


def attend(queries: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
    """Scores [B, Q, S] and contexts [B, Q, H], for Q steps or Q beams."""
    _, padding, states = memory
    scores = (queries @ states.mT).masked_fill(padding, -1e4)
    return scores.float(), scores.softmax(dim=-1).to(states.dtype) @ states


class Classifier(nn.Module):
    def __init__(self, classes: int, size: int) -> None:
        super().__init__()
        self.query, self.output = nn.Parameter(torch.zeros(1, size)), nn.Linear(size, classes)

    def forward(self, memory: Memory) -> tuple[Tensor, Tensor]:
        scores, context = attend(self.query, memory)
        return self.output(context).float(), scores


class Decoder(nn.Module):
    def __init__(self, embed: Embedding) -> None:
        super().__init__()
        words, size = embed.weight.shape
        self.embed, self.gru = embed, nn.GRU(size, size, batch_first=True)
        self.output, self.gate = nn.Linear(2 * size, words), nn.Linear(2 * size, 1)

    def forward(self, memory: Memory, target: Tensor) -> tuple[Tensor, Tensor]:
        previous = nn.functional.pad(target[:, :-1], (1, 0), value=EOS)
        return self.predict(memory, self.gru(self.embed(previous))[0])

    def step(
        self, memory: Memory, hidden: Tensor, previous: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`hidden` is [B, K, H], and `previous` [B, K]."""
        _, after = self.gru(self.embed(previous.reshape(-1, 1)), hidden.flatten(0, 1)[None])
        probabilities, scores = self.predict(memory, after.view_as(hidden))
        return probabilities, scores.softmax(dim=-1), after.view_as(hidden)

    def predict(self, memory: Memory, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """Probabilities [B, Q, V + S], and the attention's scores."""
        scores, context = attend(hidden, memory)
        features, source = torch.cat([hidden, context], dim=-1), memory[0][:, None]
        gate = self.gate(features).float().sigmoid()
        own = self.output(features).float().softmax(dim=-1) * gate
        copied = scores.softmax(dim=-1) * (1 - gate)
        wide = nn.functional.pad(own, (0, source.size(2)))
        return wide.scatter_add(2, source.expand_as(copied), copied), scores


@register_model("gru_writer", dataclass=GruWriterConfig)
class GruWriter(BaseFairseqModel):
    def __init__(self, size: int, words: int, outputs: list[str], classes: dict[str, Any]) -> None:
        super().__init__()
        self.embed, self.encoder = Embedding(words, size), nn.GRU(size, size, batch_first=True)
        self.heads = nn.ModuleDict()
        for name in outputs:
            is_label = name in classes
            self.heads[name] = (
                Classifier(len(classes[name]), size) if is_label else Decoder(self.embed)
            )

    @classmethod
    def build_model(cls, cfg: GruWriterConfig, task: Any) -> "GruWriter":
        return cls(cfg.gru_size, task.vocabulary_size, task.outputs, task.classes)

    def encode(self, source: Tensor, lengths: Tensor) -> Memory:
        padding = torch.arange(source.size(1), device=source.device) >= lengths[:, None, None]
        return source, padding, self.encoder(self.embed(source))[0]

    def forward(
        self, source: Tensor, lengths: Tensor, targets: Any, smoothing: float = 0.0, **unused: Any
    ) -> dict[str, Taught]:
        memory, taught = self.encode(source, lengths), {}
        for name, (ids, sizes) in targets.items():
            steps = torch.arange(ids.size(1), device=ids.device) < sizes[:, None]
            if isinstance(head := self.heads[name], Decoder):
                probabilities, scores = head(memory, ids)
                logs, known = (probabilities + 1e-12).log(), self.embed.num_embeddings
            else:
                logits, scores = head(memory)
                logs, known = logits.log_softmax(dim=-1), logits.size(-1)
            wanted = logs.take_along_dim(ids.where(steps, 0)[..., None], dim=-1)[..., 0]
            losses = -wanted.lerp(logs[..., :known].mean(dim=-1), smoothing) * steps
            taught[name] = Taught(losses.sum(dim=1) / sizes.clamp(min=1), scores, steps)
        return taught

    def start(
        self, source: Tensor, lengths: Tensor, searches: Any, **unused: Any
    ) -> dict[str, Tensor | Decoding]:
        memory = self.encode(source, lengths)
        started: dict[str, Tensor | Decoding] = {}
        for name, search in searches.items():
            if isinstance(head := self.heads[name], Decoder):
                hidden = self.embed.weight.new_zeros(len(source), search.beam, head.gru.hidden_size)
                started[name] = Decoding(head.step, memory, hidden, EOS, EOS, (BOS, PAD, UNK))
            else:
                started[name] = head(memory)[0][:, 0]
        return started
