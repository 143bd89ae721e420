"""A fairseq dictionary that keeps any text intact.

fairseq's commands print token ids through the task's dictionary, which would turn a copied unknown
word or a selected sentence into `<unk>`. This dictionary adds each word as it comes.
"""

from collections.abc import Sequence
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.data.data_utils import post_process
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.core.terminal import printable
from ctrlsum_plugin.text.sentences import on_one_line


class Line(str):
    """fairseq gives a scorer only the strings it printed, but ROUGE-L needs their sentences."""

    passage: Passage


class OpenDictionary(Dictionary):
    def __init__(self) -> None:
        super().__init__()
        # A literal "</s>" in a text is a word like any other.
        self.indices: dict[str, int] = {}
        self._passages: dict[str, Passage] = {}

    def encode(self, passage: Passage) -> Tensor:
        line = on_one_line(joined(passage))
        self._passages[line] = passage
        words = line.split(" ") if line else []
        return torch.tensor([*map(self.add_symbol, words), self.eos()])

    def encode_batch(self, passages: Sequence[Passage]) -> Tensor:
        return pad_sequence(list(map(self.encode, passages)), True, self.pad())

    def forget_sentences(self) -> None:
        """Drop the sentence boundaries of lines that have been printed and scored."""
        self._passages.clear()

    def string(self, tensor: Tensor, bpe_symbol: str | None = None, **kwargs: Any) -> Line:
        text = " ".join(self.symbols[i] for i in tensor.tolist() if i >= self.nspecial)
        if bpe_symbol:
            text = post_process(text, bpe_symbol)
        line = Line(printable(text))
        line.passage = self._passages.get(text, text)
        return line
