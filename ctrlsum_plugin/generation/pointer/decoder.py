"""A pointer-generator decoder, after See et al. (2017)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from ctrlsum_plugin.backends.bilstm import lengths_to_mask
from ctrlsum_plugin.backends.lstm import Lstm
from ctrlsum_plugin.generation.generator import MASKED, Padded, Taught
from ctrlsum_plugin.generation.pointer.attention import Attention
from ctrlsum_plugin.generation.pointer.word_likelihood import mean_logit_gap, word_log_likelihood
from ctrlsum_plugin.text.vocabulary import EOS, UNK


class Encoded(NamedTuple):
    source: Tensor
    """[B, S]: ids in the extended vocabulary."""
    mask: Tensor
    """[B, S]: false at padding."""
    states: Tensor
    """[B, S, 2H]."""
    final: Tensor
    """[B, 2H]: each direction's last state."""


class Memory(NamedTuple):
    """What a decoder computes once for each source, and reuses at every step."""

    source: Tensor
    mask: Tensor
    states: Tensor
    keys: Tensor
    readings: Tensor


class Beams(NamedTuple):
    """The decoder's state in each beam: [B, K, ...]."""

    hidden: Tensor
    cell: Tensor
    covered: Tensor


class SharedEmbedding(nn.Embedding):
    def forward(self, ids: Tensor) -> Tensor:
        """A word past the vocabulary is read as unknown."""
        return super().forward(ids.masked_fill(ids >= self.num_embeddings, UNK))


class PointerDecoder(nn.Module):
    """P(w) = p_gen P_vocab(w) + (1 - p_gen) * the attention on the positions that hold w.

    See et al. feed each step's context into the next, which forces one LSTM call a step. We feed
    the encoder's states at the places where the previous word stands in the source. That too
    tells the decoder how far it has copied, and is known beforehand for every step.
    """

    def __init__(
        self, words: int, embedding: int, hidden: int, attention: int, dropout: float
    ) -> None:
        super().__init__()
        self.bridge = nn.Linear(2 * hidden, 2 * hidden)
        self.reading = nn.Linear(2 * hidden, embedding, bias=False)
        self.lstm = Lstm(embedding, hidden)
        self.attention = Attention(2 * hidden, hidden, attention)
        self.gate = nn.Linear(3 * hidden + embedding, 1)
        self.mix = nn.Linear(3 * hidden, hidden)
        self.projection = nn.Linear(hidden, words)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self,
        embed: SharedEmbedding,
        encoded: Encoded,
        padded: Padded,
        *,
        coverage: bool,
        smoothing: float = 0.0,
    ) -> Taught:
        target, lengths = padded
        memory, start = self.start(encoded, beams=1)
        previous = torch.cat([torch.full_like(target[:, :1], EOS), target[:, :-1]], dim=1)
        inputs = self._inputs(embed, memory, previous)
        states, _ = self.lstm(inputs, _lstm_state(start))
        scores = self.attention(memory.keys, states, memory.mask, coverage=coverage)
        features, gate = self._read(memory, inputs, states, scores.softmax(dim=-1))
        steps = lengths_to_mask(lengths, target.size(1))
        at = _steps_to_project(steps)
        words = target[at]
        is_known = words < self.projection.out_features
        features, known = features[at], words.where(is_known, UNK)
        generated = word_log_likelihood(self.projection, features, known)
        likelihood = mixed_log_likelihood(
            generated.where(is_known, MASKED), gate[at], scores[at], memory.source[at[0]], words
        )
        if smoothing:
            # Over P_vocab alone: spread over P(w), the mass would push p_gen up and stop copying.
            spread = generated + mean_logit_gap(self.projection, features, known)
            likelihood = (1 - smoothing) * likelihood + smoothing * spread
        by_step = likelihood.new_zeros(steps.shape).index_put(at, likelihood)
        totals = by_step.where(steps, 0).sum(dim=1)
        return Taught(-totals / lengths.clamp(min=1), scores, steps)

    def start(self, encoded: Encoded, beams: int) -> tuple[Memory, Beams]:
        source, mask, states, final = encoded
        memory = Memory(source, mask, states, self.attention.keys(states), self.reading(states))
        hidden, cell = self.bridge(final).tanh()[:, None].expand(-1, beams, -1).chunk(2, dim=-1)
        covered = torch.zeros(len(source), beams, source.size(1), device=source.device)
        return memory, Beams(hidden, cell, covered)

    def step(
        self, embed: SharedEmbedding, memory: Memory, beams: Beams, previous: Tensor
    ) -> tuple[Tensor, Tensor, Beams]:
        """P(w) [B, K, V + S] after the words `previous` [B, K], the attention, the next state."""
        inputs = self._inputs(embed, memory, previous)
        _, state = self.lstm(inputs.flatten(0, 1)[:, None], _lstm_state(beams))
        hidden, cell = (part.view(*previous.shape, -1) for part in state)
        attention = self.attention.step(memory.keys, hidden, memory.mask, beams.covered)
        attention = attention.softmax(dim=-1)
        features, gate = self._read(memory, inputs, hidden, attention)
        words, generate = self.projection.out_features, gate.sigmoid()[..., None]
        # A source cannot have more unknown words than positions.
        mixed = attention.new_zeros(*previous.shape, words + memory.source.size(1))
        vocabulary = self.projection(features).softmax(dim=-1, dtype=torch.float32)
        torch.mul(vocabulary, generate, out=mixed[..., :words])
        mixed.scatter_add_(
            2, memory.source[:, None].expand_as(attention), attention * (1 - generate)
        )
        return mixed, attention, Beams(hidden, cell, beams.covered + attention)

    def _inputs(self, embed: SharedEmbedding, memory: Memory, previous: Tensor) -> Tensor:
        places = (previous[:, :, None] == memory.source[:, None]) & memory.mask[:, None]
        shares = places / places.sum(dim=-1, keepdim=True).clamp(min=1)
        return self.dropout(embed(previous)) + shares.to(memory.readings.dtype) @ memory.readings

    def _read(
        self, memory: Memory, inputs: Tensor, states: Tensor, attention: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The features behind P_vocab, and the logit of p_gen."""
        context = attention.to(memory.states.dtype) @ memory.states
        both = torch.cat([states.to(context.dtype), context], dim=-1)
        gate = self.gate(torch.cat([both, inputs.to(both.dtype)], dim=-1))
        return self.dropout(self.mix(both)), gate.squeeze(-1).float()


def mixed_log_likelihood(
    generated: Tensor, gate: Tensor, scores: Tensor, source: Tensor, target: Tensor
) -> Tensor:
    """log P(target) for N tokens, without building the extended distribution.

    Takes log P_vocab(target) [N], the logit of p_gen [N], attention scores and source ids [N, S],
    and target ids [N]. It works in log space, where an impossible term is `MASKED`, so
    neither the result nor its gradient is ever infinite.
    """
    copied = scores.log_softmax(dim=-1).where(source == target[:, None], MASKED).logsumexp(dim=-1)
    return torch.logaddexp(logsigmoid(gate) + generated, logsigmoid(-gate) + copied)


def _steps_to_project(steps: Tensor) -> tuple[Tensor, ...]:
    """The vocabulary is costly, so a CPU skips padding. A GPU would have to stop to count it."""
    if steps.is_cpu:
        return steps.nonzero(as_tuple=True)
    every = torch.arange(steps.numel(), device=steps.device)
    return every // steps.size(1), every % steps.size(1)


def _lstm_state(beams: Beams) -> tuple[Tensor, Tensor]:
    hidden, cell = (part.flatten(0, 1)[None].contiguous() for part in (beams.hidden, beams.cell))
    return hidden, cell
