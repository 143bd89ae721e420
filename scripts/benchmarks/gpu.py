"""Each model on a slice of the corpus, extrapolated to all of CNN/DailyMail. Needs no network."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from benchmarks.bench import PROGRAMS, RECIPES, USER_DIR, Bench, Rows, Run
from ctrlsum_plugin.core.errors import InputError

TRAIN, VALID, TEST = 287_226, 13_368, 11_490
_METERED = f"{PROGRAMS}/metered.py"
_TRAINING = (
    "--distributed-world-size 1 --num-workers 4 --data-buffer-size 0 --batch-size-valid 256 "
    "--max-epoch 1 --log-format none --save-dir gpu-model"
)
_TASK = f"{USER_DIR} --task multitask_summarization"
_ADAPTERS = (
    f"{_TASK} --arch multitask_pretrained --criterion consistency_coverage --no-schedule "
    "--optimizer adam --lr 1e-3 --disable-validation --autocast-bf16"
)
_FAST = "--autocast-bf16"


class Scale(NamedTuple):
    articles: int = 8_192
    held_out: int = 512
    updates: int = 64
    largest_batch: int = 128
    tokens: int = 60
    """Of each summary that is written."""
    bert: str = "{}"
    bart: str = "{}"


_BERT = {"hidden_size": 24, "intermediate_size": 24, "num_hidden_layers": 1, "vocab_size": 3000}
_BART = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "vocab_size": 3000}
_REHEARSAL = Scale(8, 4, 2, 2, 3, json.dumps(_BERT), json.dumps(_BART))


class Cost(NamedTuple):
    stage: str
    rate: float
    """Articles a second."""
    minutes: float
    """For the whole corpus."""
    flops: float
    memory: float


def gpu(bench: Bench) -> Rows:
    if not (bench.rehearsal or bench.gpu_name()):
        raise InputError(
            "torch sees no GPU; check the driver and that torch is a CUDA build, or --rehearse"
        )
    stages = _Stages(bench, _REHEARSAL if bench.rehearsal else Scale())
    peak = bench.run(f"python {_METERED} peak").number(r"flops=(\S+)")

    def row(cost: Cost) -> dict[str, Any]:
        return {
            "stage": cost.stage,
            "articles/s": cost.rate,
            "peak GB on the card": cost.memory / 1e9,
            f"% of its {peak / 1e12:.3g} TFLOP/s in bf16": 100 * cost.flops / peak,
            "minutes for the whole corpus": cost.minutes,
        }

    def total(name: str, *parts: Cost) -> dict[str, Any]:
        whole = row(parts[0]._replace(stage=name, minutes=sum(part.minutes for part in parts)))
        return whole | dict.fromkeys(list(whole)[1:-1], "")

    # What the goals are about comes first, in case time runs out.
    selector, writer = "extraction/paper_selector.sh", "multitask/dailymail.sh"
    yield row(vectors := stages.prepare())
    yield row(selecting := stages.train(selector, "gpu-vectors", 128, 20, _FAST))
    yield total("**The selector: goal 15, paper 720**", vectors, selecting)
    yield row(early := stages.train(writer, "gpu-words", 128, 24, _FAST))
    yield row(last := stages.train(writer, "gpu-words", 128, 1, f"{_FAST} --coverage-start 0"))
    yield total("**The multi-task model: goal 180, paper 7,920**", early, last)
    yield row(stages.generate("multitask_pointer_generator", "gpu-words", 128, 5, ""))
    yield row(stages.train("multitask_pretrained", "gpu-tokens", 32, 1))
    yield row(stages.generate("multitask_pretrained", "gpu-tokens", 64, 4, _FAST))
    yield row(stages.train("extraction/term_selector.sh", "gpu-vectors", 32, 2))
    yield row(stages.train("extraction/feature_selector.sh", "gpu-vectors", 32, 6))
    yield row(stages.train("extraction/autoencoder.sh", "gpu-vectors", 64, 10))
    yield row(stages.train(selector, "gpu-vectors", 64, 20))
    yield row(stages.train(writer, "gpu-words", 16, 24))


class _Stages:
    def __init__(self, bench: Bench, scale: Scale) -> None:
        self.bench, self.scale = bench, scale
        train = bench.with_all_outputs("train", scale.articles)
        self.splits = f"--train {train} --valid {bench.with_all_outputs('valid', scale.held_out)}"
        prepare = f"ctrlsum prepare multitask {self.splits} --overwrite --destdir"
        jobs = [
            [f"python {PROGRAMS}/random_bert.py {train} gpu-bert '{scale.bert}'"],
            [f"{prepare} gpu-words"],
            [
                f"python {PROGRAMS}/random_bart.py {train} gpu-bart '{scale.bart}'",
                f"{prepare} gpu-tokens --backbone gpu-bart",
            ],
        ]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda commands: list(map(bench.run, commands)), jobs))
        # The recipes are run as they stand, and find this in place of fairseq's command.
        shim = bench.workdir / "metered/fairseq-train"
        shim.parent.mkdir(exist_ok=True)
        shim.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{_METERED}" train "$@"\n')
        shim.chmod(0o755)
        self._path = f"{shim.parent}{os.pathsep}{os.environ['PATH']}"

    def prepare(self) -> Cost:
        run = self.bench.run(
            f"python {PROGRAMS}/timed_prepare.py {self.splits} --encoder gpu-bert "
            "--destdir gpu-vectors --overwrite --oracle rouge"
        )
        seconds = _figure(run, "encoding") + _figure(run, "rest")
        rate = (self.scale.articles + self.scale.held_out) / seconds
        used = 1e9 * _figure(run, "gflop") / seconds, _figure(run, "memory")
        return Cost(
            "prepare extractive, BERT-base", rate, (TRAIN + VALID + TEST) / rate / 60, *used
        )

    def train(self, recipe: str, data: str, batch: int, epochs: int, flags: str = "") -> Cost:
        """Each epoch costs its updates, a validation and a checkpoint."""
        shutil.rmtree(self.bench.workdir / "gpu-model", ignore_errors=True)
        flags = f"--batch-size {min(batch, self.scale.largest_batch)} {flags}".strip()
        is_script = recipe.endswith(".sh")
        command = f"{RECIPES / recipe} {data}" if is_script else f"fairseq-train {data} {_ADAPTERS}"
        run = self.bench.run(
            f"{command} {flags} {_TRAINING} --max-update {self.scale.updates}", PATH=self._path
        )
        rate = self.scale.articles / (_figure(run, "pace") * _figure(run, "batches"))
        validation = _figure(run, "validation") * VALID / self.scale.held_out
        minutes = epochs * (TRAIN / rate + validation + _figure(run, "saving")) / 60
        stage = f"train `{recipe} {flags}`, epochs: {epochs}"
        return Cost(stage, rate, minutes, _figure(run, "flops"), _figure(run, "memory"))

    def generate(self, name: str, data: str, batch: int, beam: int, flags: str) -> Cost:
        """With the model that was trained last. Every summary is held to one length."""
        batch, tokens = min(batch, self.scale.largest_batch), self.scale.tokens
        flags = f"--batch-size {batch} --beam {beam} {flags}".strip()
        run = self.bench.run(
            f"python {_METERED} generate {data} {_TASK} --gen-subset valid --quiet --scoring rouge "
            f"--path gpu-model/checkpoint_last.pt --min-len {tokens} --max-len-b {tokens} {flags}"
        )
        rate = batch / _figure(run, "pace")
        stage = f"generate {tokens} tokens, `{name} {flags}`"
        return Cost(stage, rate, TEST / rate / 60, _figure(run, "flops"), _figure(run, "memory"))


def _figure(run: Run, name: str) -> float:
    return run.number(rf"\b{name}=(\S+)")
