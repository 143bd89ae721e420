"""Any generator's torch network, as a `GenerationBackend`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from ctrlsum_plugin.generation.codec import Codec
from ctrlsum_plugin.generation.drafting import Drafts
from ctrlsum_plugin.generation.search import Candidate, SearchConfig
from ctrlsum_plugin.generation.writing import DecodingConstraints, write_outputs


class TorchBackend:
    def __init__(self, network: Any, codec: Codec, bf16: bool = False) -> None:
        """`network` is a `Generator`, already on its device."""
        self._network, self._codec = network, codec
        device = next(network.parameters()).device
        self._precision = torch.autocast(device.type, torch.bfloat16, enabled=bf16)
        self.limit = codec.limits["text"]

    def count_tokens(self, text: str) -> int:
        return self._codec.count_tokens(text)

    def draft(
        self, texts: Sequence[str], searches: Mapping[str, SearchConfig], wholes: Sequence[str] = ()
    ) -> Drafts:
        examples = [self._codec.encode(text, {}) for text in texts]
        for number, whole in enumerate(wholes):
            examples[number] = replace(examples[number], whole=self._codec.whole_ids(whole))
        with self._precision:
            return write_outputs(self._network, self._codec, examples, searches)

    def redraft(self, text: str, output: str, search: SearchConfig) -> list[Candidate]:
        example = self._codec.encode(text, {})
        steering = DecodingConstraints(banned=self._codec.strangers(text))
        with self._precision:
            found = write_outputs(self._network, self._codec, [example], {output: search}, steering)
        return found[output][0]

    def with_cache(self) -> "TorchBackend":
        return self
