"""An ensemble of generators, with a softmax temperature."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ctrlsum_plugin.generation.generator import Decoding, Generator
from ctrlsum_plugin.generation.search import SearchConfig


class Ensemble(NamedTuple):
    """As in fairseq, each member's probabilities are tempered, then all are averaged. The members
    share a preprocessor."""

    members: Sequence[Generator]
    temperature: float = 1.0

    def parameters(self) -> Iterator[nn.Parameter]:
        return self.members[0].parameters()

    def start(
        self, source: Tensor, lengths: Tensor, searches: Mapping[str, SearchConfig], **more: Any
    ) -> dict[str, Tensor | Decoding]:
        started = [member.start(source, lengths, searches, **more) for member in self.members]
        if len(started) == 1 and self.temperature == 1:
            return started[0]
        return {name: self._averaged([own[name] for own in started]) for name in searches}

    def _averaged(self, parts: Sequence[Any]) -> Tensor | Decoding:
        if isinstance(parts[0], Tensor):
            logs = torch.stack(list(parts)).float().div(self.temperature).log_softmax(dim=-1)
            # Logits need not be normalized, so the sum does for the mean.
            return logs.logsumexp(dim=0)

        def step(memories: Any, states: Any, previous: Tensor) -> tuple[Tensor, Any, Any]:
            own = zip(parts, memories, states, strict=True)
            steps = [part.step(memory, state, previous) for part, memory, state in own]
            probabilities, attentions, states = zip(*steps, strict=True)
            if self.temperature != 1:
                probabilities = tuple(
                    (part.log() / self.temperature).softmax(dim=-1) for part in probabilities
                )
            return _mean(probabilities), _mean(attentions), states

        memories, states = [part.memory for part in parts], [part.state for part in parts]
        return parts[0]._replace(step=step, memory=memories, state=states)


def _mean(tensors: Sequence[Tensor | None]) -> Any:
    given = [tensor for tensor in tensors if tensor is not None]
    return sum(given) / len(given) if given else None
