"""Between a document's text and the multi-task model's ids."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.core.outputs import LABELS, TEXTS
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.tokenizers import Tokenizer, TokenizerSpec, build_tokenizer
from ctrlsum_plugin.text.vocabulary import EOS, Vocabulary

# In tokens. The source's is See et al.'s.
DEFAULT_LIMITS = {"text": 400} | {name: text.limit for name, text in TEXTS.items()}


def target_text(reference: Passage) -> str:
    """A reference as the model learns it. Listed sentences, such as bullet points, each get a
    full stop if they lack one, so that what it writes can be split again."""
    if isinstance(reference, str) or len(reference) == 1:
        return joined(reference)
    return " ".join(text + "." * text[-1:].isalnum() for text in map(str.strip, reference))


@dataclass(frozen=True)
class Example:
    source: Sequence[int]
    """Ends with EOS, so that even an empty text has a position to attend to."""
    unknown: Sequence[str]
    targets: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Only the outputs that the document has. A label is one number."""
    truncated: Sequence[str] = ()


@dataclass(frozen=True)
class Codec:
    outputs: list[str]
    spec: TokenizerSpec
    words: list[str]
    classes: dict[str, list[str]]
    """Of each of `LABELS`."""
    limits: dict[str, int]

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Codec":
        outputs, spec = stored["outputs"], TokenizerSpec(**stored["spec"])
        classes = {
            name: stored[label.plural] if name in outputs else stored.get(label.plural, [])
            for name, label in LABELS.items()
        }
        return cls(outputs, spec, stored["words"], classes, stored["limits"])

    def to_dict(self) -> dict[str, Any]:
        stored = asdict(self)
        return {LABELS[name].plural: own for name, own in stored.pop("classes").items()} | stored

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return build_tokenizer(self.spec)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    def __reduce__(self) -> tuple[Any, ...]:
        # MeCab's tagger cannot be sent to a spawned data loader.
        return type(self).from_dict, (self.to_dict(),)

    def encode(self, text: Passage, references: Mapping[str, Passage]) -> Example:
        tokens = self.tokenizer.tokenize(joined(text))
        truncated = ["text"] * (len(tokens) > self.limits["text"])
        tokens = tokens[: self.limits["text"]]
        unknown = self.vocabulary.unknown_words(tokens)
        targets = {}
        for name in filter(references.__contains__, self.outputs):
            reference = target_text(references[name])
            if name not in LABELS:
                ids = self.vocabulary.encode(self.tokenizer.tokenize(reference), unknown)
                # A target that was cut gets no EOS: the model should not learn to stop there.
                is_cut = len(ids) > self.limits[name]
                targets[name] = ids[: self.limits[name]] if is_cut else [*ids, EOS]
                truncated += [name] * is_cut
            elif reference in self.classes[name]:
                targets[name] = [self.classes[name].index(reference)]
        return Example([*self.vocabulary.encode(tokens, unknown), EOS], unknown, targets, truncated)

    def decode(self, output: str, ids: Sequence[int], unknown: Sequence[str]) -> Passage:
        """An output, or the source under the name `text`. No ids give an empty one."""
        if output in LABELS:
            return self.classes[output][ids[0]] if ids else ""
        text = self.tokenizer.detokenize(self.vocabulary.decode(ids, unknown))
        return split_sentences(text) if output in TEXTS and TEXTS[output].in_sentences else text
