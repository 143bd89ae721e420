"""Convert between a document's text and a generator's ids. Manifests store this as `codec`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import (
    LABELS,
    OUTPUTS,
    TEXTS,
    describe_outputs,
    register_described,
)
from ctrlsum_plugin.text.sentences import split_sentences


def default_limits() -> dict[str, int]:
    """The most tokens of the source and of each text. The source's limit is See et al.'s."""
    return {"text": 400} | {name: text.limit for name, text in TEXTS.items()}


def target_text(reference: Passage) -> str:
    """A reference as the model learns it. Listed sentences, such as bullet points, each get a
    full stop if they lack one, so that what it writes can be split again."""
    if isinstance(reference, str) or len(reference) == 1:
        return joined(reference)
    return " ".join(text + "." * text[-1:].isalnum() for text in map(str.strip, reference))


@dataclass(frozen=True)
class Example:
    source: Sequence[int]
    """It ends with EOS, so that even an empty text has a position to attend to."""
    unknown: Sequence[str]
    """The source's out-of-vocabulary words, which extend the vocabulary for copying."""
    targets: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Only the outputs that the document has. A label is one number."""
    truncated: Sequence[str] = ()
    whole: Sequence[int] = ()
    """The ids of the document that the source was picked from, for a classifier to read."""


@dataclass(frozen=True)
class Preprocessor(ABC):
    outputs: list[str]
    classes: dict[str, list[str]]
    """The class names of each output in `LABELS`."""
    limits: dict[str, int]

    @classmethod
    @abstractmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Preprocessor": ...

    def to_dict(self) -> dict[str, Any]:
        stored = asdict(self)
        if described := describe_outputs(self.outputs):
            stored["added_outputs"] = described
        return {LABELS[name].plural: own for name, own in stored.pop("classes").items()} | stored

    def __reduce__(self) -> tuple[Any, ...]:
        # A tokenizer, such as MeCab's, may not survive being sent to a spawned data loader.
        return type(self).from_dict, (self.to_dict(),)

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """What two preprocessors must share for their ids to agree, keyed as errors name it."""

    @abstractmethod
    def count_tokens(self, text: str) -> int:
        """The length of a text in the tokens that `limits` counts."""

    def whole_ids(self, text: str) -> list[int]:
        """The ids for `Example.whole`. They are empty if this kind of generator ignores them."""
        return []

    def bad_token_ids(self, text: str) -> list[int]:
        """The ids with a capital or a digit that the text lacks, in any letter case."""
        spellings = self._spellings()
        # A word that opens an output has no space before it, and may be cut into other tokens.
        read = (i for part in (text, *text.split()) for i in self._source(part).source)
        known = {spellings.get(i, "").casefold() for i in read}
        return [
            i
            for i, token in spellings.items()
            if any(c.isupper() or c.isdigit() for c in token) and token.casefold() not in known
        ]

    @abstractmethod
    def _spellings(self) -> dict[int, str]:
        """The text of each id, with no space around it."""

    @abstractmethod
    def _source(self, text: str) -> Example:
        """Encode a source, as an example with no targets."""

    @abstractmethod
    def _target(self, text: str, unknown: Sequence[str]) -> list[int]:
        """Encode a target with its EOS, and without truncation."""

    @abstractmethod
    def _text(self, ids: Sequence[int], unknown: Sequence[str]) -> str: ...

    def encode(self, text: Passage, references: Mapping[str, Passage]) -> Example:
        read = self._source(joined(text))
        targets, truncated = {}, list(read.truncated)
        for name in filter(references.__contains__, self.outputs):
            reference = target_text(references[name])
            if name not in LABELS:
                ids = self._target(reference, read.unknown)
                # A target that was cut gets no EOS: the model should not learn to stop there.
                is_cut = len(ids) - 1 > self.limits[name]
                targets[name] = ids[: self.limits[name]] if is_cut else ids
                truncated += [name] * is_cut
            elif reference in self.classes[name]:
                targets[name] = [self.classes[name].index(reference)]
        return Example(read.source, read.unknown, targets, truncated)

    def decode(self, output: str, ids: Sequence[int], unknown: Sequence[str]) -> Passage:
        """Decode an output, or the source if `output` is "text". No ids give an empty result."""
        if output in LABELS:
            return self.classes[output][ids[0]] if ids else ""
        text = self._text(ids, unknown)
        return split_sentences(text) if output in TEXTS and TEXTS[output].in_sentences else text


def shared_fields(stored: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    """The base class's fields, from what `to_dict` gave. It registers outputs that are new."""
    # Older files describe no output, but their limits show which are texts.
    texts = {name: {"limit": limit} for name, limit in stored["limits"].items()}
    new = {name: texts[name] for name in stored["outputs"] if name in texts.keys() - OUTPUTS}
    register_described(new | stored.get("added_outputs", {}))
    if unknown := set(stored["outputs"]).difference(OUTPUTS):
        raise InputError(
            f"the output '{min(unknown)}' is unknown; pass the --user-dir that adds it"
        )
    classes = {
        name: stored[label.plural] if name in stored["outputs"] else stored.get(label.plural, [])
        for name, label in LABELS.items()
    }
    return stored["outputs"], classes, stored["limits"]
