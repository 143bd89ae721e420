"""What is trained beside the adapters: a label's classifiers, and a text's length embedding."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from ctrlsum_plugin.generation.generator import MASKED
from ctrlsum_plugin.generation.pretrained.preprocessor import LENGTH_ROWS, length_rows
from ctrlsum_plugin.generation.pretrained.tfidf import fit_tfidf, tfidf_logits

# In training, a length is often withheld, so that a text can be written with none. Else it is
# often off by one, so that a text may take a word more or less to end well.
_WITHHELD, _OFF_BY_ONE = 0.25, 0.4


class Classifier(nn.Module):
    """One step of attention over the encoder's states, then a linear layer."""

    def __init__(self, hidden: int, classes: int) -> None:
        super().__init__()
        self.attention = nn.Linear(hidden, 1, bias=False)
        self.output = nn.Linear(hidden, classes)
        self.bag: TfidfClassifier | None = None
        for weight in self.parameters():
            nn.init.zeros_(weight)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [B, classes], and attention scores [B, 1, S]."""
        # Backbones differ a hundredfold in the size of their states.
        states = layer_norm(states.to(self.output.weight.dtype), states.shape[-1:])
        scores = self.attention(states).float().mT * states.size(2) ** -0.5
        scores = scores.masked_fill(~mask[:, None], MASKED)
        pooled = scores.softmax(dim=-1).to(states.dtype) @ states
        return self.output(pooled.squeeze(1)).float(), scores


class TfidfClassifier(nn.Module):
    """Keeps what `fit_tfidf` gave with the other weights. No gradient changes it."""

    idf: Tensor
    weight: Tensor
    bias: Tensor

    def __init__(self, vocabulary: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("idf", torch.zeros(vocabulary))
        self.register_buffer("weight", torch.zeros(vocabulary, classes))
        self.register_buffer("bias", torch.zeros(classes))

    def fit(self, sources: Sequence[Sequence[int]], labels: Sequence[int]) -> None:
        """Fit it now. A checkpoint that is loaded afterwards does not overwrite the result."""
        fitted = fit_tfidf(sources, labels, len(self.idf))
        self.load_state_dict({name: torch.from_numpy(part) for name, part in fitted.items()})
        self.register_load_state_dict_pre_hook(_keep_own)

    def forward(self, documents: Sequence[Sequence[int]]) -> Tensor:
        arrays = [part.float().cpu().numpy() for part in (self.idf, self.weight, self.bias)]
        logits = np.stack([tfidf_logits(ids, *arrays) for ids in documents])
        return torch.from_numpy(logits).to(self.bias.device)


def _keep_own(bag: TfidfClassifier, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    state.update(bag.state_dict(prefix=prefix))


class LengthEmbedding(nn.Module):
    """Tells each step how many words are left to write (LenEmb, of Kikuchi et al. 2016)."""

    scale: Tensor

    def __init__(self, embedded: Tensor) -> None:
        """`embedded` [tokens, H] shows how large the backbone's embeddings are."""
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(LENGTH_ROWS, embedded.size(1)))
        # At an adapter's learning rate, it then grows to their size in some hundred updates.
        self.register_buffer("scale", 8 * embedded.detach().float().square().mean().sqrt())

    def forward(self, words_left: Tensor) -> Tensor:
        return nn.functional.embedding(length_rows(words_left), self.weight) * self.scale

    def for_training(self, begun: Tensor, words: Tensor, is_whole: Tensor) -> Tensor:
        """Noisy embeddings [B, T, H], from the words `begun` [B, T] of each target's `words`."""
        withhold, err, sign = torch.rand(3, len(words), device=words.device)
        asked = words + (err < _OFF_BY_ONE) * torch.where(sign < 0.5, -1, 1)
        is_told = is_whole & (withhold >= _WITHHELD)
        return self.forward(asked[:, None] - begun) * is_told[:, None, None]
