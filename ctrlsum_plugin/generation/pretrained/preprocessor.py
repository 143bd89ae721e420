"""A pretrained backbone's tokenizer and special ids. It needs neither torch nor transformers."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from ctrlsum_plugin.backends.pretrained import fetch
from ctrlsum_plugin.core.document import Passage
from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.generation.preprocessor import Example, Preprocessor, shared_fields

LENGTH_ROWS = 32
_WHOLE_CHARACTERS = 20_000
"""More of a document would cost time, and hardly change its bag of tokens."""
_SPACE_MARKS = ("Ġ", "▁")
"""How byte-level BPE and SentencePiece mark a token that follows a space."""


def length_rows(words_left: Any) -> Any:
    """The length embedding's rows for an array or a tensor of words left. Row 0 is an overrun."""
    return (words_left + 1).clip(0, LENGTH_ROWS - 1)


@dataclass(frozen=True)
class BackbonePreprocessor(Preprocessor):
    backbone: str
    """A name on the Hub, or an absolute path."""
    revision: str
    digest: str
    """The hash of its `tokenizer.json`."""
    opening: list[int]
    """The ids before a source's tokens, such as <s> or T5's "summarize:"."""
    prompt: list[int]
    """The decoder's start token, followed by the forced first token if it has one."""
    end: int
    banned: list[int]
    """Ids that are never written."""

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "BackbonePreprocessor":
        own = fields(cls)[len(fields(Preprocessor)) :]
        return cls(*shared_fields(stored), **{item.name: stored[item.name] for item in own})

    @classmethod
    def of_backbone(
        cls, name: str, outputs: list[str], classes: dict[str, list[str]], limits: dict[str, int]
    ) -> "BackbonePreprocessor":
        folder = fetch(name, weights=False)
        config = _settings(folder / "config.json") | _settings(folder / "generation_config.json")
        start, end = config.get("decoder_start_token_id"), config.get("eos_token_id")
        if not (config.get("is_encoder_decoder") and start is not None and isinstance(end, int)):
            raise InputError(f"--backbone {name}: has no encoder and decoder; use a BART or a T5")
        tokenizer, digest = _read_tokenizer(folder)
        marked = tokenizer.encode("a")
        task = (config.get("task_specific_params") or {}).get("summarization", {})
        asking = tokenizer.encode(task.get("prefix", "").strip(), add_special_tokens=False)
        leading = marked.ids[: marked.special_tokens_mask.index(0)]
        opening = leading + asking.ids
        room = config.get("max_position_embeddings", np.inf) - len(opening) - 2
        longest = max(limits, key=limits.__getitem__)
        if limits[longest] > room:
            raise InputError(f"--max-{longest}-tokens: {name} has room for at most {room}")
        forced = config.get("forced_bos_token_id")
        prompt = [start] if forced is None else [start, forced]
        # A BART that is not forced to begin with <s> may have learnt to write it.
        allowed = {end, *(leading if forced is None else ())}
        added, rows = tokenizer.get_added_tokens_decoder(), config["vocab_size"]
        banned = [i for i, token in added.items() if token.special and i < rows]
        banned = [i for i in banned if i not in allowed]
        banned += range(tokenizer.get_vocab_size(), rows)
        place = (str(folder.resolve()), "") if Path(name).is_dir() else (name, folder.name)
        return cls(outputs, classes, limits, *place, digest, opening, prompt, end, sorted(banned))

    @cached_property
    def tokenizer(self) -> Tokenizer:
        tokenizer, digest = _read_tokenizer(fetch(self.backbone, self.revision, weights=False))
        if digest != self.digest:
            raise InputError(
                f"{self.backbone}: has another tokenizer than the data was prepared with; "
                "put that backbone back, or prepare and train again"
            )
        return tokenizer

    @cached_property
    def starts_word(self) -> np.ndarray:
        """For each id, whether a space stands before its text."""
        tokens = self.tokenizer.get_vocab()
        starts = np.zeros(max([*tokens.values(), *self.banned]) + 1, dtype=bool)
        starts[[i for token, i in tokens.items() if token.startswith(_SPACE_MARKS)]] = True
        return starts

    def words_begun(self, ids: Sequence[int]) -> int:
        """The sum of `starts_word` over a few ids, without the tenth of a second to build it."""
        return sum((self.tokenizer.id_to_token(i) or "").startswith(_SPACE_MARKS) for i in ids)

    def identity(self) -> dict[str, Any]:
        return {"tokenizer": self.digest}

    def count_tokens(self, text: str) -> int:
        return len(self._ids(text))

    def whole_ids(self, text: str) -> list[int]:
        return [*self.opening, *self._ids(text[:_WHOLE_CHARACTERS]), self.end]

    def decode(self, output: str, ids: Sequence[int], unknown: Sequence[str]) -> Passage:
        return super().decode(output, ids[len(self.opening) * (output == "text") :], unknown)

    def _spellings(self) -> dict[int, str]:
        texts = self.tokenizer.decode_batch([[i] for i in range(self.tokenizer.get_vocab_size())])
        return dict(enumerate(map(str.strip, texts)))

    def _ids(self, text: str) -> list[int]:
        # Summarizers were trained on running text, and read a line break as a rare word.
        ids: list[int] = self.tokenizer.encode(" ".join(text.split()), add_special_tokens=False).ids
        return ids

    def _source(self, text: str) -> Example:
        ids, limit = self._ids(text), self.limits["text"]
        source = [*self.opening * bool(ids), *ids[:limit], self.end]
        return Example(source, (), {}, ["text"] * (len(ids) > limit))

    def _target(self, text: str, unknown: Sequence[str]) -> list[int]:
        return [*self._ids(text), self.end]

    def _text(self, ids: Sequence[int], unknown: Sequence[str]) -> str:
        return " ".join(self.tokenizer.decode(list(ids)).split())


def _settings(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: is damaged ({one_line(error)}); copy it again") from error


def _read_tokenizer(folder: Path) -> tuple[Tokenizer, str]:
    path = folder / "tokenizer.json"
    try:
        stored = path.read_bytes()
        tokenizer = Tokenizer.from_buffer(stored)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path}: missing or damaged; write it with transformers' `tokenizer.save_pretrained`"
        ) from error
    tokenizer.no_truncation()
    tokenizer.no_padding()
    # A "</s>" in a document is text like any other.
    tokenizer.encode_special_tokens = True
    return tokenizer, hashlib.sha256(stored).hexdigest()[:16]
