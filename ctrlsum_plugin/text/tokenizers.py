"""Tokenizers for the multi-task model. Each gives the text back, but for runs of white space."""

import base64
import io
import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import regex

from ctrlsum_plugin.core.errors import InputError, one_line

_JOINER = "￭"
_SPACE = "▁"
# In training, sentencepiece skips a line of over 4,192 bytes. These end at a space where they can.
_RUN = regex.compile(r".{1,1000}(?= |$)|.{1,1000}")


@dataclass(frozen=True)
class TokenizerSpec:
    """All that is needed to build a tokenizer again."""

    kind: str = "word"
    lowercase: bool = False
    mecab_dict: str = ""
    sentencepiece_model: str = ""
    """In base64, so that it can be stored in JSON."""


class Tokenizer:
    """Splits at white space: for text that is tokenized already."""

    def __init__(self, spec: TokenizerSpec) -> None:
        self._lowercase = spec.lowercase

    def tokenize(self, text: str) -> list[str]:
        return self._split(" ".join((text.lower() if self._lowercase else text).split()))

    def detokenize(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens)

    def _split(self, text: str) -> list[str]:
        return text.split()


class _WordTokenizer(Tokenizer):
    """Words and single marks. A mark carries a joiner on each side where it touches a neighbour,
    so a word is the same token wherever it stands: `(it's)` is `(￭ it ￭'￭ s ￭)`."""

    _TOKEN = regex.compile(r"(\w+(?:(?<=\d)[.,:]\d\w*)*)|\S")

    def _split(self, text: str) -> list[str]:
        text = text.replace(_JOINER, "■")
        tokens = []
        for chunk in text.split():
            if chunk.isalpha():
                tokens.append(chunk)
                continue
            for match in self._TOKEN.finditer(chunk):
                left = _JOINER * (match.start() > 0)
                right = _JOINER * (match.end() < len(chunk))
                tokens.append(match[1] or left + match[0] + right)
        return tokens

    def detokenize(self, tokens: Sequence[str]) -> str:
        return regex.sub(f" ?{_JOINER} ?", "", " ".join(tokens))


class _PieceTokenizer(Tokenizer):
    """Pieces that are joined with nothing between; `▁` stands for a space."""

    def detokenize(self, tokens: Sequence[str]) -> str:
        return " ".join("".join(tokens).replace(_SPACE, " ").split())


class _SentencePieceTokenizer(_PieceTokenizer):
    def __init__(self, spec: TokenizerSpec) -> None:
        from sentencepiece import SentencePieceProcessor

        super().__init__(spec)
        self._model = SentencePieceProcessor(model_proto=base64.b64decode(spec.sentencepiece_model))

    def _split(self, text: str) -> list[str]:
        return self._model.encode(text, out_type=str)


class _MecabTokenizer(_PieceTokenizer):
    # MeCab fails on very long input, so it is given a sentence or so at a time.
    _CHUNK = regex.compile(r" |[^ 。]{1,2000}。?|。")

    def __init__(self, spec: TokenizerSpec) -> None:
        super().__init__(spec)
        try:
            import fugashi
            import ipadic
        except ImportError as error:
            raise InputError(
                'MeCab is not installed; run pip install ".[ja]" in ctrlsum'
            ) from error
        folder = spec.mecab_dict or ipadic.DICDIR
        if not Path(folder, "sys.dic").is_file():
            raise InputError(f"{folder}: no sys.dic in it; give a compiled MeCab dictionary")
        self._tagger = fugashi.GenericTagger(shlex.join(["-r", os.devnull, "-d", folder]))

    def _split(self, text: str) -> list[str]:
        tokens = []
        for chunk in self._CHUNK.findall(text):
            tokens += [_SPACE] if chunk == " " else [word.surface for word in self._tagger(chunk)]
        return tokens


_KINDS = {
    "space": Tokenizer,
    "word": _WordTokenizer,
    "sentencepiece": _SentencePieceTokenizer,
    "mecab": _MecabTokenizer,
}


def build_tokenizer(spec: TokenizerSpec) -> Tokenizer:
    return _KINDS[spec.kind](spec)


def train_sentencepiece(lines: Iterable[str], size: int) -> str:
    """A unigram model of at most `size` pieces, for `TokenizerSpec.sentencepiece_model`."""
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.set_random_generator_seed(1)
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(run for line in lines for run in _RUN.findall(line)),
            model_writer=model,
            vocab_size=size,
            hard_vocab_limit=False,
            # Normalizing would change the characters that are copied.
            normalization_rule_name="identity",
            input_sentence_size=300_000,
            minloglevel=2,
        )
    except RuntimeError as error:
        cause = one_line(error).rpartition("] ")[2]
        raise InputError(f"sentencepiece could not train ({cause}); raise --vocab-size") from error
    return base64.b64encode(model.getvalue()).decode()
