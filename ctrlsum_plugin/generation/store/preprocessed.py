"""A folder made by plain `fairseq-preprocess`, read as multi-task data.

Each target language is an output: the one of that name, or else the summary. Such a folder has
already lost the words outside its dictionaries, so only the others can be copied, and a reference
that had such a word is read again from its text file.
"""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ctrlsum_plugin.core.document import Passage
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import LABELS, OUTPUT_FIELDS
from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.generation.preprocessor import Example, default_limits
from ctrlsum_plugin.generation.store.indexed import read_dictionary, read_indexed
from ctrlsum_plugin.generation.store.originals import original_lines
from ctrlsum_plugin.text.tokenizers import TokenizerSpec
from ctrlsum_plugin.text.vocabulary import EOS, SPECIALS, UNK

logger = logging.getLogger(__name__)


def language_pairs(path: Path) -> list[tuple[str, str]]:
    """The source and target names in files such as `train.article-headline.article.idx`."""
    names = {file.name.split(".")[1] for file in path.glob("*.*-*.*.idx")}
    return sorted((source, target) for source, _, target in (n.partition("-") for n in names))


class PreprocessedFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        pairs = language_pairs(path)
        self.source = pairs[0][0]
        self.targets = {name if name in OUTPUT_FIELDS else "summary": name for _, name in pairs}
        if len(self.targets) < len(pairs) or any(source != self.source for source, _ in pairs):
            raise InputError(
                f"{path}: cannot tell its language pairs apart; use one source, "
                f"and name the targets {', '.join(OUTPUT_FIELDS)}"
            )
        languages = {"text": self.source, **self.targets}
        own = {field: _words(path / f"dict.{name}.txt") for field, name in languages.items()}
        shared = [word for field in own if field not in LABELS for word in own[field] if word]
        self.preprocessor = WordPreprocessor(
            outputs=[field for field in OUTPUT_FIELDS if field in self.targets],
            spec=TokenizerSpec("space"),
            words=list(dict.fromkeys(shared)),
            classes={label: list(filter(None, own.get(label, []))) for label in LABELS},
            limits=default_limits(),
        )
        self.symbols = {field: [*SPECIALS, *words] for field, words in own.items()}

    def limit_sources(self, tokens: int) -> None:
        self.preprocessor = replace(
            self.preprocessor, limits=self.preprocessor.limits | {"text": tokens}
        )

    def split(self, name: str) -> "PreprocessedSplit":
        return PreprocessedSplit(self, name)


class PreprocessedSplit:
    def __init__(self, folder: PreprocessedFolder, name: str) -> None:
        self._preprocessor, self._symbols = folder.preprocessor, folder.symbols
        self._ids, self._files = {}, {}
        self._references: dict[str, list[str] | None] = {}
        for field, target in folder.targets.items():
            pair = folder.path / f"{name}.{folder.source}-{target}"
            self._ids["text"] = read_indexed(Path(f"{pair}.{folder.source}"))
            if Path(f"{pair}.{target}.idx").exists():
                self._files[field] = Path(f"{pair}.{target}")
                self._ids[field] = read_indexed(self._files[field])
        self.sizes: dict[str, np.ndarray] = {field: ids.sizes for field, ids in self._ids.items()}
        self.referenced = set(self._ids) - {"text"}
        if len({len(sizes) for sizes in self.sizes.values()}) > 1:
            raise InputError(f"{folder.path}: the sides of '{name}' differ in length; align them")
        for field in LABELS:
            if field in self.sizes and self.sizes[field].max() > 2:
                raise InputError(
                    f"{folder.path}: a {field} of '{name}' has several words; join them"
                )
        # A size counts the closing EOS, and the limit does not.
        self._limit = folder.preprocessor.limits["text"]
        if cut := int((self.sizes["text"] - 1 > self._limit).sum()):
            logger.warning(
                f"{cut} sources of '{name}' are cut to {self._limit} tokens; "
                "--max-text-tokens sets that limit"
            )
        self.sizes["text"] = self.sizes["text"].clip(max=self._limit + 1)

    def example(self, index: int) -> Example:
        words = {field: self._tokens(field, index) for field in self._ids}
        words["text"] = words["text"][: self._limit]
        ids = {field: self._encode(field, own) for field, own in words.items()}
        source = ids.pop("text") or [EOS]
        return Example(source, (), {field: target for field, target in ids.items() if target})

    def _encode(self, field: str, words: list[str]) -> list[int]:
        if field in LABELS:
            classes = self._preprocessor.classes[field]
            return [classes.index(word) for word in words if word in classes]
        return [*self._preprocessor.vocabulary.encode(words, ()), EOS] if words else []

    def references(self, index: int) -> Mapping[str, Passage | None]:
        return {field: lines and lines[index] for field, lines in self._references.items()}

    def load_references(self) -> None:
        """An output gets None if any of its references has lost words that cannot be found again:
        a score against `<unk>` would be wrong, and so would a score of only the others."""
        found = self._references
        for field, file in self._files.items():
            rows = [self._tokens(field, index) for index in range(len(self.sizes[field]))]
            lost = sum(SPECIALS[UNK] in row for row in rows)
            found[field] = original_lines(file, rows) if lost else list(map(" ".join, rows))
            if found[field] is None:
                logger.warning(
                    f"{lost} references have lost words to <unk>, so the {field} is not scored; "
                    f"to score it, copy the text that fairseq-preprocess read to {file}"
                )

    def _tokens(self, field: str, index: int) -> list[str]:
        return [self._symbols[field][i] for i in self._ids[field][index].tolist() if i != EOS]


def _words(path: Path) -> list[str]:
    """A dictionary's words, with "" for those that fairseq makes up to pad its size."""
    return ["" if word.startswith("madeupword") else word for word in read_dictionary(path)]
