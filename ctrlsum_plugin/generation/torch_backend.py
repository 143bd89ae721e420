"""Any generator's torch network, as a `GenerationBackend`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from ctrlsum_plugin.generation.backend import NBestLists
from ctrlsum_plugin.generation.generate import DecodingConstraints, generate_outputs
from ctrlsum_plugin.generation.preprocessor import Preprocessor
from ctrlsum_plugin.generation.search import Candidate, SearchConfig


class TorchBackend:
    def __init__(self, network: Any, preprocessor: Preprocessor, bf16: bool = False) -> None:
        """`network` is a `Generator`, already on its device."""
        self._network, self._preprocessor = network, preprocessor
        device = next(network.parameters()).device
        self._precision = torch.autocast(device.type, torch.bfloat16, enabled=bf16)
        self.limit = preprocessor.limits["text"]

    def count_tokens(self, text: str) -> int:
        return self._preprocessor.count_tokens(text)

    def generate(
        self, texts: Sequence[str], searches: Mapping[str, SearchConfig], wholes: Sequence[str] = ()
    ) -> NBestLists:
        examples = [self._preprocessor.encode(text, {}) for text in texts]
        for number, whole in enumerate(wholes):
            examples[number] = replace(examples[number], whole=self._preprocessor.whole_ids(whole))
        with self._precision:
            return generate_outputs(self._network, self._preprocessor, examples, searches)

    def generate_constrained(self, text: str, output: str, search: SearchConfig) -> list[Candidate]:
        example = self._preprocessor.encode(text, {})
        constraints = DecodingConstraints(banned=self._preprocessor.bad_token_ids(text))
        with self._precision:
            found = generate_outputs(
                self._network, self._preprocessor, [example], {output: search}, constraints
            )
        return found[output][0]

    def with_cache(self) -> "TorchBackend":
        return self
