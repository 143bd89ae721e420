"""The folder that `ctrlsum prepare extractive` writes; docs/reference.md describes it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.pooling import PoolingConfig
from ctrlsum_plugin.core.document import Passage, json_line
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.codes import CONTROLS, Code, code_of
from ctrlsum_plugin.extraction.control.membership import membership, noisy_draws
from ctrlsum_plugin.extraction.control.sub_aspects import MembershipRule
from ctrlsum_plugin.extraction.features import FEATURE_COUNT
from ctrlsum_plugin.extraction.folder_kinds import EXTRACTIVE, RELABELLED
from ctrlsum_plugin.extraction.layout import Layout
from ctrlsum_plugin.storage.arrays import JsonRows, map_rows
from ctrlsum_plugin.storage.folders import manifest_errors, read_manifest, split_counts
from ctrlsum_plugin.text.words import count_words

NO_ENCODER = "none"
SENTENCE_ROW = np.dtype(
    [
        ("centrality", "<f4"),
        ("features", "<f2", (FEATURE_COUNT,)),
        ("soft_labels", "<f2", (len(CONTROLS),)),
        ("on_hull", "?"),
        ("semantic", "?"),
        ("rouge", "?"),
    ],
    align=True,
)


@dataclass(frozen=True)
class EncodedDocument:
    """What a selector knows of a document, one row a sentence."""

    vectors: NDArray[np.float16]
    rows: np.ndarray
    """An array of dtype `SENTENCE_ROW`."""
    sentences: Sequence[str] = ()
    layout: Layout = field(default_factory=Layout)
    added: Mapping[str, NDArray[np.bool_]] = field(default_factory=dict)
    """[N] for each sub-aspect that a plugin adds. These are not stored."""
    is_quantized: bool = False
    """Whether the vectors come from an encoder in int8, and so are near the true ones only."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """[N]: each sentence's words, as a reader counts them."""
        return np.array(list(map(count_words, self.sentences)), np.int64)

    @cached_property
    def draws(self) -> tuple[NDArray, NDArray[np.bool_]]:
        """Centrality [draws, N] and hull membership [draws, N]. The first draw is exact, and the
        others have simulated rounding errors."""
        drawn = noisy_draws(self.vectors) if self.is_quantized else []
        centralities, hulls = zip(
            (self.rows["centrality"], self.rows["on_hull"]), *drawn, strict=True
        )
        return np.array(centralities), np.array(hulls)

    def with_added(self, rules: Mapping[str, MembershipRule]) -> "EncodedDocument":
        """The document with its membership of these sub-aspects. It must have its sentences."""
        if list(rules) == list(self.added):
            return self
        sentences, vectors = list(self.sentences), self.vectors.astype(np.float32)
        added = {}
        for name, rule in rules.items():
            added[name] = np.asarray(rule(sentences, vectors)) if sentences else np.zeros(0, bool)
            if added[name].shape != (len(self),) or added[name].dtype != bool:
                raise InputError(
                    f"the sub-aspect '{name}' must return a boolean for each of {len(self)} "
                    f"sentences, not {added[name].dtype} of shape {added[name].shape}"
                )
        return replace(self, added=added)

    def membership(self, k: int) -> NDArray[np.bool_]:
        """[N, sub-aspects] for a summary of `k` sentences: the paper's three, then the added."""
        own = membership(self.rows["centrality"], self.rows["on_hull"], k)
        return np.column_stack([own, *self.added.values()])

    def oracle_membership(self, oracle: str) -> NDArray[np.bool_]:
        """[oracle sentences, sub-aspects]. Only labels may use the oracle's length like this."""
        chosen = self.rows[oracle]
        return self.membership(int(chosen.sum()))[chosen]

    def oracle_code(self, oracle: str) -> Code:
        return code_of(self.oracle_membership(oracle), list(self.added))


class ExtractiveFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = read_manifest(path, EXTRACTIVE)
        with manifest_errors(path):
            self.encoder: str = self.manifest["encoder"]
            self.dimension = int(self.manifest["dimension"])
            self.oracle: str = self.manifest["oracle"]

    def encoding(self) -> dict[str, Any]:
        with manifest_errors(self.path):
            identity = {key: self.manifest[key] for key in ("encoder", "dimension", "fingerprint")}
        identity |= PoolingConfig.from_manifest(self.manifest, self.path).to_manifest()
        return {**identity, "precision": self.manifest.get("precision", "auto")}

    def require_encoding(self, theirs: dict[str, Any], checkpoint: Path) -> None:
        """Refuse a checkpoint that was trained on another encoder's vectors."""
        if theirs["fingerprint"] != self.encoding()["fingerprint"]:
            raise InputError(
                f"{checkpoint}: was trained on vectors of the encoder '{theirs['encoder']}', but "
                f"{self.path} holds those of '{self.encoder}'; prepare with the same --encoder"
            )
        trained = PoolingConfig.from_manifest(theirs, checkpoint).comparable()
        if trained != (held := PoolingConfig.from_manifest(self.manifest, self.path).comparable()):
            raise InputError(
                f"{checkpoint}: was trained with the encoder set to {trained or 'mean pooling'}, "
                f"but {self.path} has {held or 'mean pooling'}; prepare with --like its model"
            )

    def split(self, name: str) -> "ExtractiveSplit":
        return ExtractiveSplit(self, name)


class ExtractiveSplit:
    def __init__(self, folder: ExtractiveFolder, name: str) -> None:
        self.folder, self.name = folder, name
        counts = split_counts(folder.path, folder.manifest, name)
        with manifest_errors(folder.path):
            self.has_references: bool = counts["with_reference"] > 0
            documents, sentences = int(counts["kept"]), int(counts["sentences"])
        self.sizes = map_rows(self.file("sizes"), "<i4", documents)
        self.starts = np.concatenate([[0], self.sizes.cumsum(dtype=np.int64)])
        if self.starts[-1] != sentences:
            raise InputError(
                f"{self.file('sizes')}: is another folder's; copy or prepare the folder again"
            )
        self.vectors = map_rows(self.file("vectors"), ("<f2", (folder.dimension,)), sentences)
        self.rows = map_rows(self.file("sentences"), SENTENCE_ROW, sentences)
        self._texts = JsonRows(self.file("jsonl"), documents)

    def __reduce__(self) -> tuple[Any, ...]:
        # A spawned data loader maps the files again rather than receiving a copy of them.
        return type(self), (self.folder, self.name)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> EncodedDocument:
        span = slice(self.starts[index], self.starts[index + 1])
        is_quantized = self.folder.manifest.get("precision") == "int8"
        return EncodedDocument(self.vectors[span], self.rows[span], is_quantized=is_quantized)

    def with_text(self, index: int) -> tuple[EncodedDocument, Passage]:
        """A document with its sentences and layout, which indexing leaves out, and its
        reference."""
        record = self._texts[index]
        layout = Layout(**record.get("layout", {}))
        document = replace(self[index], sentences=record["text"], layout=layout)
        return document, record.get("summary", "")

    def texts(self, index: int) -> tuple[list[str], Passage]:
        """A document's sentences and its reference summary, empty if it has none."""
        record = self._texts[index]
        return record["text"], record.get("summary", "")

    def relabelled_codes(self) -> np.ndarray:
        """Each document's code number, as `ctrlsum relabel` left it."""
        path = self.folder.path / RELABELLED.name
        read_manifest(path, RELABELLED)
        return map_rows(path / f"{self.name}.codes", np.uint8, len(self))

    def file(self, suffix: str) -> Path:
        return self.folder.path / f"{self.name}.{suffix}"


class EncodedWriter:
    def __init__(self, files: dict[str, Any]) -> None:
        self._files = files

    def add(self, record: dict[str, Any], document: EncodedDocument) -> None:
        if layout := document.layout.stated():
            record = {**record, "layout": layout}
        self._files["jsonl"].write(json_line(record).encode())
        self._files["sizes"].write(np.array(len(document), "<i4").tobytes())
        self._files["vectors"].write(document.vectors.tobytes())
        self._files["sentences"].write(document.rows.tobytes())


@contextmanager
def write_split(folder: Path, name: str) -> Iterator[EncodedWriter]:
    """Append to a split's files."""
    with ExitStack() as stack:
        yield EncodedWriter(
            {
                suffix: stack.enter_context((folder / f"{name}.{suffix}").open("ab"))
                for suffix in ("jsonl", "sizes", "vectors", "sentences")
            }
        )
