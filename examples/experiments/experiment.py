"""What both experiments share: their options, and the steps that call ctrlsum and fairseq."""

import argparse
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from steps import Pipeline, Step

import ctrlsum_plugin
from ctrlsum_plugin.cli.options import positive_int
from ctrlsum_plugin.core.document import SPLITS
from ctrlsum_plugin.core.errors import InputError

HERE = Path(__file__).resolve().parent
MINILM, BERT = "sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased"
_FAIRSEQ = ("--user-dir", Path(ctrlsum_plugin.__file__).resolve().parent, "--num-workers", 0)


class Options(argparse.ArgumentParser):
    """`scales` holds the defaults of each --scale."""

    def __init__(self, description: str | None, scales: Mapping[str, Mapping[str, Any]]) -> None:
        super().__init__(description=description)
        self._scales = scales
        add = self.add_argument
        add("--corpus", type=Path, required=True, help="holds {train,valid,test}.jsonl[.xz]")
        add("--workdir", type=Path, required=True, help="takes every step's files, and report/")
        add("--scale", choices=list(scales), default="cpu", help="default: %(default)s")
        add("--jobs", type=positive_int, default=1, help="steps at a time (default: %(default)s)")
        add("--train-flags", default="", help="more for fairseq-train: --train-flags='--amp'")
        for split in SPLITS:
            self.add_scaled(f"--{split}-documents", "the first so many")
        self.add_scaled("--epochs", "of each model")
        self.add_scaled("--batch-size", "in training")
        self.add_scaled("--generate-batch-size", "in generation and validation")

    def add_scaled(self, flag: str, meaning: str, kind: Any = positive_int) -> None:
        key = flag.removeprefix("--").replace("-", "_")
        values = (f"{name}: {scale.get(key, 'all')}" for name, scale in self._scales.items())
        metavar = "N" if kind is positive_int else None
        self.add_argument(flag, type=kind, metavar=metavar, help=f"{meaning} ({'; '.join(values)})")

    def read(self, argv: Sequence[str] | None) -> argparse.Namespace:
        self.set_defaults(**self._scales[self.parse_args(argv).scale])
        return self.parse_args(argv)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


class Experiment(Pipeline):
    """A step named `figures/X` prints JSON, which the report gets under X."""

    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__(args.workdir.resolve(), args.jobs)
        self.args = args
        if {",", ":"}.intersection(str(self.workdir)):
            raise InputError(f"{self.workdir}: ',' and ':' part lists of paths; name another")

    def corpus(self, name: str, source: Path, documents: int | None, *flags: str) -> Step:
        if not source.is_file():
            raise InputError(f"{source}: no such file; check the path")
        limit = ["--documents", documents] if documents else []
        command = ["python", HERE / "subset.py", source.resolve(), *limit, *flags]
        return self.add(f"corpora/{name}", command, reads=[source], prints="documents.jsonl")

    def corpus_file(self, split: str) -> Path:
        for suffix in ("jsonl", "jsonl.xz"):
            if (path := self.args.corpus / f"{split}.{suffix}").is_file():
                return path
        raise InputError(f"{self.args.corpus}: has no {split}.jsonl or {split}.jsonl.xz; add it")

    def whole_corpus(self) -> dict[str, Step]:
        sizes = {split: getattr(self.args, f"{split}_documents") for split in SPLITS}
        return {split: self.corpus(split, self.corpus_file(split), sizes[split]) for split in sizes}

    def prepare(self, name: str, kind: str, corpora: Mapping[str, Step], *flags: object) -> Step:
        name = f"prepared/{name}"
        files = [part for split, step in corpora.items() for part in (f"--{split}", step.output)]
        destination = ["--destdir", self.workdir / name / "data", "--overwrite"]
        command = ["ctrlsum", "prepare", kind, *files, *destination, *flags]
        return self.add(name, command, list(corpora.values()))

    def train(self, name: str, data: Step, flags: str, needs: Sequence[Step] = ()) -> Step:
        name = f"models/{name}"
        # fairseq would spread a run over every GPU, and so multiply its batch size.
        common = "--distributed-world-size 1 --no-epoch-checkpoints --log-format json"
        command = ["fairseq-train", folder_of(data), *_FAIRSEQ, "--save-dir", self.workdir / name]
        try:
            command += shlex.split(f"{common} {flags}")
        except ValueError as error:
            raise InputError(f"cannot read the extra training flags ({error})") from error
        return self.add(name, command, [data, *needs])

    def generate(self, name: str, data: Step, model: Step, checkpoint: str, flags: str) -> Step:
        command = ["fairseq-generate", folder_of(data), *_FAIRSEQ, *flags.split()]
        command += ["--path", model.folder / f"checkpoint_{checkpoint}.pt"]
        command += ["--batch-size", self.args.generate_batch_size]
        return self.add(f"outputs/{name}", command, [data, model], prints="generated.txt")

    def evaluate(
        self, name: str, data: Step, systems: Mapping[str, Sequence[Step]], flags: str = ""
    ) -> Step:
        """Each system is tested against the first."""
        named = [
            f"{key}={','.join(str(s.output) for s in steps)}" for key, steps in systems.items()
        ]
        command = ["ctrlsum", "evaluate", "--format", "json", "--data", folder_of(data)]
        needs = [data, *(step for steps in systems.values() for step in steps)]
        return self.figures(name, [*command, *flags.split(), *named], needs)

    def figures(self, name: str, command: Sequence[object], needs: Sequence[Step]) -> Step:
        return self.add(f"figures/{name}", command, needs, prints="figures.json")


def folder_of(prepared: Step) -> Path:
    return prepared.folder / "data"
