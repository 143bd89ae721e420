"""What every benchmark needs: slices of the corpus, peers' environments, and timed commands."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import ctrlsum_plugin
from benchmarks.made_up import made_up_records
from ctrlsum_plugin.core.document import joined, json_line
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.corpus import read_corpus

Rows = Iterator[dict[str, Any]]
_TURNS = 3
MINILM, BERT = "sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased"
PROGRAMS = Path(__file__).resolve().parent / "programs"
RECIPES = Path(__file__).resolve().parents[2] / "examples"
USER_DIR = f"--user-dir {Path(ctrlsum_plugin.__file__).parent}"

# An installed package has its bytecode, and a checkout must not be kept from writing its own.
_PYTHON = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": ""}


def instructions() -> list[str]:
    """The instruction sets that decide the speed of a matrix product."""
    flags = Path("/proc/cpuinfo").read_text(encoding="utf-8").split()
    known = ("avx2", "avx_vnni", "avx512f", "avx512_vnni", "avx512_bf16", "amx_int8")
    return [name for name in known if name in flags]


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: int
    lines: list[tuple[float, str]]
    """What it printed, each line with the seconds since it started."""

    def times(self, pattern: str) -> list[float]:
        return [seconds for seconds, line in self.lines if re.search(pattern, line)]

    def pace(self, pattern: str) -> float:
        """Seconds from one matching line to the next. The time before the first is warm-up."""
        first, *rest = self.times(pattern)
        return (rest[-1] - first) / len(rest)

    def number(self, pattern: str) -> float:
        return float(re.findall(pattern, "".join(line for _, line in self.lines))[-1])

    def columns(self) -> dict[str, Any]:
        return {"seconds": self.seconds, "peak MB": self.peak_mb}


class Bench:
    """Commands run in `workdir`, and name their files from there."""

    def __init__(
        self, corpus: Path | None, workdir: Path, articles: int, rehearsal: bool = False
    ) -> None:
        self.corpus, self.workdir, self.articles = corpus, workdir, articles
        self.rehearsal = rehearsal
        workdir.mkdir(parents=True, exist_ok=True)

    def run(self, command: str, **environment: str) -> Run:
        argv = shlex.split(command)
        argv[0] = sys.executable if argv[0] == "python" else argv[0]
        began, log = time.perf_counter(), self.workdir / "last.log"
        with subprocess.Popen(
            argv,
            cwd=self.workdir,
            env=os.environ | _PYTHON | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ) as process:
            lines = [(time.perf_counter() - began, line) for line in process.stdout or ()]
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        log.write_text("".join(line for _, line in lines), encoding="utf-8")
        if status:
            raise InputError(f"`{command}` failed; see {log}")
        return Run(seconds, usage.ru_maxrss // 1024, lines)

    def medians(self, *commands: str) -> list[Run]:
        """Taking turns spreads a busy moment over all, and the median drops a cold first run."""
        turns = [[self.run(command) for command in commands] for _ in range(_TURNS)]
        by_command = zip(*turns, strict=True)
        return [sorted(runs, key=attrgetter("seconds"))[_TURNS // 2] for runs in by_command]

    def gpu_name(self) -> str:
        """Asked of another process, so that this one holds neither torch nor the device."""
        code = "from torch.cuda import *; print(get_device_name() if is_available() else '')"
        return self.run(f'python -c "{code}"').lines[-1][1].strip()

    def once(self, product: str, command: str) -> str:
        """Set-up, which a later run finds done."""
        if not (self.workdir / product).exists():
            self.run(command)
        return product

    def records(self, split: str, count: int | None = None) -> Iterator[dict[str, Any]]:
        if self.corpus is None:
            yield from islice(made_up_records(split), count)
            return
        if not (paths := sorted(self.corpus.glob(f"{split}.jsonl*"))):
            raise InputError(f"{self.corpus}: has no {split}.jsonl; add it")
        for document in islice(filter(lambda d: joined(d.text), read_corpus(paths[0])), count):
            yield {"id": document.id, "text": document.text, **document.references}

    def save(self, name: str, records: Iterable[dict[str, Any]]) -> str:
        with (self.workdir / f"{name}.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(map(json_line, records))
        return f"{name}.jsonl"

    def first(self, split: str, count: int | None) -> str:
        return self.save(f"{split}-{count or 'all'}", self.records(split, count))

    def with_all_outputs(self, split: str, count: int | None) -> str:
        """Speed depends only on sizes, so a highlight serves as headline and any category does."""
        records = (
            {"headline": " ".join(joined(record["summary"]).split()[:12]), "category": i % 8}
            | record
            for i, record in enumerate(self.records(split, count))
        )
        return self.save(f"{split}-{count or 'all'}-outputs", records)

    def peer(self, name: str, *installs: str) -> str:
        """The Python of a peer's own environment. What that lacks, torch above all, is ours."""
        python, ready = self.workdir / name / "bin/python", self.workdir / name / "ready"
        if not ready.exists():
            self.run(f"python -m venv {name}")
            (packages,) = (self.workdir / name).glob("lib/*/site-packages")
            (packages / "ours.pth").write_text(sysconfig.get_path("purelib"))
            for install in installs:
                self.run(f"{python} -m pip install --quiet {install}")
            ready.touch()
        return str(python)
