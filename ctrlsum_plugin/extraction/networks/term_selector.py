"""A selector that predicts a summary's words as well as its sentences."""

from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import relu, softplus

from ctrlsum_plugin.backends.bilstm import BiLstm
from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.extraction.codes import ALL_CODES
from ctrlsum_plugin.extraction.picking.scorer import CONTEXTS, FEATURES
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.batches import term_network_input
from ctrlsum_plugin.extraction.terms.features import (
    LOCAL_FEATURES,
    SENTENCE_FEATURES,
    TERM_FEATURES,
    TOKEN_FEATURES,
)
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.inputs import ASPECT_FEATURES, PLAIN_FEATURES
from ctrlsum_plugin.extraction.terms.openers import OPENER_SCALES
from ctrlsum_plugin.extraction.terms.prediction import (
    EMBEDDING_SCALE,
    MOST_USES,
    NOT_A_CAPTION,
    SET_WEIGHT_SCALE,
    TINY,
    Prediction,
)
from ctrlsum_plugin.extraction.terms.scorer import TermScorer
from ctrlsum_plugin.extraction.terms.structure import SENTENCE_STRUCTURE, TERM_STRUCTURE

_EMBEDDING, _RATES = 16, 4


@dataclass
class TermSelectorConfig:
    hidden_size: int = setting(128, "of a sentence's states, and of each LSTM direction")
    token_size: int = setting(32, "of a word's states")
    buckets: int = setting(16384, "word embeddings, which words share by their hash")
    dropout: float = setting(0.1, "on what the LSTM reads")
    word_dropout: float = setting(0.15, "the share of words whose embedding is hidden")
    document_dropout: float = setting(0.0, "the share of documents whose embeddings are all hidden")
    known_languages: str = setting(
        "", "codes such as en,fr: other languages are read without embeddings (default: all known)"
    )


class TermSelector(nn.Module, TermScorer):
    """Words feed their sentence, a BiLSTM reads the sentences, and they feed back to the words.

    Each use of a term adds to its rate, from which comes the chance that a summary has it.
    Sentence vectors reach only the outputs for control codes, by way of `aspect_features`.
    """

    def __init__(self, config: TermSelectorConfig, dimension: int) -> None:
        super().__init__()
        size, small = config.hidden_size, config.token_size
        self.embedding = nn.Embedding(config.buckets, _EMBEDDING)
        self.word_dropout = nn.Dropout1d(config.word_dropout)
        self.term = nn.Linear(_EMBEDDING + TERM_FEATURES, small)
        self.token = nn.Linear(3 * small + TOKEN_FEATURES, small)
        combined = PLAIN_FEATURES + SENTENCE_FEATURES + _EMBEDDING + 2 * small
        self.facts = nn.Linear(combined, size)
        self.dropout = nn.Dropout(config.dropout)
        self.lstm = BiLstm(size, size)
        self.state = nn.Linear(3 * size, size)
        self.output = nn.Linear(size, 1)
        self.aspect_state = nn.Linear(1 + ASPECT_FEATURES, small)
        self.codes = nn.Linear(small, len(ALL_CODES))
        self.context = nn.Linear(size, small)
        self.rates = nn.Linear(small, _RATES + 1)
        self.term_state = nn.Linear(small + _RATES, small)
        self.uses = nn.Linear(small, MOST_USES)
        self.asides = CaptionDetector(config.buckets)
        self.added = AddedLayers(config)
        self.languages, self.document_dropout = config.known_languages, config.document_dropout
        with torch.no_grad():
            # With these starting values, an unseen word has no effect, and most words are unlikely.
            self.embedding.weight.zero_()
            self.output.bias.fill_(-2)
            self.rates.bias.fill_(-2)
            self.uses.bias.copy_(-1 - torch.arange(MOST_USES))

    def forward(
        self,
        features: Tensor,
        aspect_features: Tensor,
        lengths: Tensor,
        sentence_features: Tensor,
        sentence_structure: Tensor,
        label_hashes: Tensor,
        opener_hashes: Tensor,
        is_known: Tensor,
        term_counts: Tensor,
        token_counts: Tensor,
        term_hashes: Tensor,
        term_features: Tensor,
        term_structure: Tensor,
        token_features: Tensor,
        ngram_hashes: Tensor,
        term_of: Tensor,
        pair_of: Tensor,
        sentence_of: Tensor,
        pair_firsts: Tensor,
    ) -> Prediction[Tensor]:
        """`sentence_of` counts through the padded sentences: [B * N]."""
        is_hidden = ~is_known
        if self.training and self.document_dropout:
            is_hidden = is_hidden | (torch.rand_like(is_known.float()) < self.document_dropout)
        hidden_terms = is_hidden.repeat_interleave(term_counts, output_size=len(term_hashes))[
            :, None
        ]
        hidden_sentences = is_hidden[:, None, None].expand(*token_counts.shape, 1)
        embedded = self.word_dropout(self._embed(term_hashes)) * ~hidden_terms
        terms = self.term(self._joined(embedded, term_features))
        terms = relu(terms + self.added.term(self._joined(term_structure, hidden_terms)))
        own = terms.index_select(0, term_of)
        has_before, has_after = token_features[:, :1], token_features[:, 1:2]
        window = own.roll(1, 0) * has_before, own, own.roll(-1, 0) * has_after
        tokens = relu(self.token(self._joined(*window, token_features)))

        means, firsts = (
            _sums(rows, sentence_of, token_counts.numel()).unflatten(0, token_counts.shape)
            for rows in (tokens, tokens * (1 - has_before))
        )
        means = means / token_counts.clamp(min=1)[..., None]
        labels = self._embed(label_hashes) * ~hidden_sentences
        combined = self.facts(self._joined(features, sentence_features, labels, means, firsts))
        combined = combined + self.added.sentence(
            self._joined(sentence_structure, hidden_sentences)
        )
        inputs = self.dropout(relu(self._joined(combined)))
        states = relu(self.state(self._joined(self.lstm(inputs, lengths), inputs)))
        free = self.output(states)
        shifts = self.codes(relu(self.aspect_state(self._joined(free, aspect_features))))
        logits = self._joined(free + shifts, free).float()

        context = self.context(states).flatten(0, 1).index_select(0, sentence_of)
        rates = softplus(self.rates(relu(tokens + context)))
        term_rates = (_sums(rates[:, 1:], term_of, len(terms)) + TINY).log()
        pair_rates = (_sums(rates[:, 0], pair_of, len(pair_firsts)) + TINY).log()
        uses = self.uses(relu(self.term_state(self._joined(terms, term_rates))))
        captions = self.asides(ngram_hashes, sentence_of, sentence_features, token_counts)
        return Prediction(
            logits,
            captions.masked_fill(~is_known[:, None], NOT_A_CAPTION),
            self.added.opener_logits(opener_hashes) * is_known[:, None],
            uses + term_rates[:, :1],
            pair_rates,
            SET_WEIGHT_SCALE * self.added.set_weights.float(),
        )

    @torch.no_grad()
    def predict(self, document: EncodedDocument, index: TermIndex, k: int) -> Prediction[NDArray]:
        inputs = term_network_input([document], [index], k, self.languages)
        device = self.embedding.weight.device
        predicted = self(**{name: tensor.to(device) for name, tensor in inputs.items()})
        arrays = [logits.float().cpu().numpy() for logits in vars(predicted).values()]
        return Prediction(*(rows[0] for rows in arrays[:3]), *arrays[3:])

    def _embed(self, hashes: Tensor) -> Tensor:
        return EMBEDDING_SCALE * self.embedding(hashes % self.embedding.num_embeddings)

    def _joined(self, *parts: Tensor) -> Tensor:
        return torch.cat([part.to(self.embedding.weight.dtype) for part in parts], dim=-1)


class AddedLayers(nn.Module):
    """The layers that read a document's structure, detect openers and score sets.

    With zero weights they change nothing, so an older checkpoint that lacks them is loaded with
    zeros.
    """

    def __init__(self, config: TermSelectorConfig) -> None:
        super().__init__()
        self.term = nn.Linear(TERM_STRUCTURE + 1, config.token_size)
        self.sentence = nn.Linear(SENTENCE_STRUCTURE + 1, config.hidden_size)
        self.openers = nn.Embedding(config.buckets, 1)
        self.set_weights = nn.Parameter(torch.empty(len(CONTEXTS), len(FEATURES)))
        for weight in self.parameters():
            nn.init.zeros_(weight)

    def opener_logits(self, hashes: Tensor) -> Tensor:
        weights = self.openers(hashes % self.openers.num_embeddings)[..., 0].float()
        return (weights * weights.new_tensor(OPENER_SCALES)).sum(dim=-1)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        if not any(name.startswith(prefix) for name in state_dict):
            state_dict.update(self.state_dict(prefix=prefix))
        super()._load_from_state_dict(state_dict, prefix, *args)


class CaptionDetector(nn.Module):
    """Logistic regression on a sentence's own words, pairs and punctuation.

    It does not see the rest of the document. Captions repeat the lead, so with that context the
    lead would look like a caption. Stored weights know it as `asides`.
    """

    def __init__(self, buckets: int) -> None:
        super().__init__()
        self.clues, self.facts = nn.Embedding(2 * buckets, 1), nn.Linear(LOCAL_FEATURES, 1)
        nn.init.zeros_(self.clues.weight)

    def forward(
        self, ngram_hashes: Tensor, sentence_of: Tensor, sentence_features: Tensor, counts: Tensor
    ) -> Tensor:
        weights = self.clues(ngram_hashes % self.clues.num_embeddings).sum(dim=(1, 2))
        totals = _sums(weights, sentence_of, counts.numel()).view_as(counts)
        combined = self.facts(sentence_features[..., :LOCAL_FEATURES].to(weights.dtype))[..., 0]
        return EMBEDDING_SCALE * (totals / counts.clamp(min=1).sqrt() + combined)


def _sums(rows: Tensor, groups: Tensor, count: int) -> Tensor:
    rows = rows.float()
    return rows.new_zeros(count, *rows.shape[1:]).index_add(0, groups, rows)
