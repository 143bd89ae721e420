"""What `from_pretrained` returns for our tasks."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from fairseq.dataclass.configs import GenerationConfig
from fairseq.hub_utils import GeneratorHubInterface

from ctrlsum_plugin.compat.flags import given_generation_flags
from ctrlsum_plugin.compat.loading import is_our_task
from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.search import Candidate

Texts = str | Sequence[str]
_BATCH = 16

logger = logging.getLogger(__name__)


def patch_hub_interface() -> None:
    """fairseq's hub interface encodes text with a fixed dictionary, which our tasks do not have.
    Every model's `from_pretrained` names that class, so its `__new__` has to substitute ours."""

    def new(kind: type, cfg: Any = None, task: Any = None, *args: Any, **kwargs: Any) -> Any:
        is_ours = kind is GeneratorHubInterface and is_our_task(task)
        return object.__new__(TextInterface if is_ours else kind)

    GeneratorHubInterface.__new__ = staticmethod(new)


class TextInterface(GeneratorHubInterface):
    """Each method takes a text or a list of them. Its keywords are the search flags of
    `fairseq-generate` and the task's `call_options`, with the same defaults."""

    def __init__(self, cfg: Any, task: Any, models: Sequence[Any]) -> None:
        given = given_generation_flags(cfg.generation, task.cfg.given_flags)
        self._search = {name: given[name] for name in task.generation_flags if name in given}
        # The task does its own tokenization, so the checkpoint must not get these built.
        cfg.tokenizer = cfg.bpe = cfg.generation.replace_unk = None
        super().__init__(cfg, task, models)
        task.is_generating = True

    def sample(
        self, texts: Texts, beam: int | None = None, verbose: bool = False, **options: Any
    ) -> Any:
        found = self._candidates(texts, None, beam=beam, verbose=verbose, **options)
        return _one_or_many(texts, [joined(ranked[0].text) for ranked in found])

    translate = sample

    def score(self, texts: Texts, references: Texts | None = None, **options: Any) -> Any:
        """The hypothesis of each text's reference, or else of the model's own best output."""
        if references is not None:
            if "score_reference" not in self.task.generation_flags:
                raise InputError(f"{self.task.name} cannot score a reference; leave that out")
            options["score_reference"] = True
        found = self._candidates(texts, references, **options)
        return _one_or_many(texts, [self._hypothesis(ranked[0]) for ranked in found])

    def generate(
        self, tokens: Any, beam: int | None = None, verbose: bool = False, **options: Any
    ) -> Any:
        """The n best hypotheses for the result of `encode`, or for a list of such results."""
        is_one = torch.is_tensor(tokens) and tokens.dim() == 1
        texts = self.decode(tokens) if is_one else list(map(self.decode, tokens))
        found = self._candidates(texts, None, beam=beam, verbose=verbose, **options)
        return _one_or_many(texts, [list(map(self._hypothesis, ranked)) for ranked in found])

    def binarize(self, sentence: str) -> torch.Tensor:
        return self.src_dict.encode(sentence)

    def string(self, tokens: torch.Tensor) -> str:
        return str(self.tgt_dict.string(tokens))

    def half(self) -> "TextInterface":
        """`nn.Module.half` would skip the models' own `half`, in which a T5 refuses fp16."""
        for model in self.models:
            model.half()
        return self

    def _candidates(
        self, texts: Texts, references: Texts | None, verbose: bool = False, **options: Any
    ) -> list[list[Candidate]]:
        sources, wanted = _as_list(texts), None if references is None else _as_list(references)
        if wanted is not None and len(wanted) != len(sources):
            raise InputError(f"{len(sources)} texts need as many references, not {len(wanted)}")
        size, found = self.cfg.dataset.batch_size or _BATCH, []
        with self._options({name: value for name, value in options.items() if value is not None}):
            self.task.build_generator(self.models, self.cfg.generation)
            for start in range(0, len(sources), size):
                batch = sources[start : start + size]
                sample = self.task.sample_of(batch) | {"id": torch.arange(len(batch)) + start}
                if wanted is not None:
                    sample = self.task.with_references(sample, batch, wanted[start : start + size])
                found += self.task.generate_with(self.models, sample).outputs
        self.tgt_dict.forget_sentences()
        for source, ranked in zip(sources, found, strict=True) if verbose else ():
            logger.info(f"S\t{source}")
            for candidate in ranked:
                logger.info(f"H\t{candidate.score}\t{joined(candidate.text)}")
        return found

    @contextmanager
    def _options(self, options: dict[str, Any]) -> Iterator[None]:
        """Set one call's options on the task, as if they were command-line flags."""
        task, flags = self.task, self._search | options
        own = {name: flags.pop(name) for name in task.call_options if name in flags}
        if unknown := flags.keys() - {*task.generation_flags}:
            known = ", ".join([*task.call_options, *task.generation_flags]) or "none"
            raise InputError(f"{task.name} takes no `{min(unknown)}`; it takes {known}")
        own["given_flags"] = " ".join(flags)
        before = {name: task.cfg[name] for name in own}
        try:
            self.cfg.generation = vars(GenerationConfig()) | flags
            task.cfg.update(own)
            yield
        finally:
            task.cfg.update(before)

    def _hypothesis(self, candidate: Candidate) -> dict[str, Any]:
        return self.task.hypothesis(candidate) | {"score": torch.tensor(candidate.score)}


def _as_list(texts: Texts) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _one_or_many(texts: Texts, results: list[Any]) -> Any:
    return results[0] if isinstance(texts, str) else results
