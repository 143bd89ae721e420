"""Each stage on a slice of the corpus, extrapolated to all of CNN/DailyMail. Needs no network."""

import shutil
from typing import Any

from benchmarks.bench import PROGRAMS, RECIPES, USER_DIR, Bench, Rows
from ctrlsum_plugin.core.errors import InputError

TRAIN, VALID, TEST = 287_226, 13_368, 11_490
SLICE, HELD_OUT = 8_192, 1_024
_LOGS = "--log-format simple --distributed-world-size 1 --num-workers 4 --batch-size-valid 256"


def gpu(bench: Bench) -> Rows:
    if not bench.gpu_name():
        raise InputError("torch sees no GPU; check the driver, and that torch is a CUDA build")
    train, valid = bench.with_all_outputs("train", SLICE), bench.with_all_outputs("valid", HELD_OUT)
    encoder = bench.once("random-bert", f"python {PROGRAMS}/random_bert.py {train} random-bert")
    run = bench.run(
        f"python {PROGRAMS}/timed_prepare.py --train {train} --valid {valid} --encoder {encoder} "
        "--oracle rouge --destdir gpu-vectors --overwrite"
    )
    seconds = run.number(r"encoding=(\S+)") + run.number(r"rest=(\S+)")
    yield _row("prepare extractive, BERT-base", seconds / (SLICE + HELD_OUT), TRAIN + VALID + TEST)
    for flags in ("--batch-size 64", "--batch-size 256 --autocast-bf16"):
        yield _training(bench, "extraction/paper_selector.sh", "gpu-vectors", flags, 20, SLICE)

    words = "gpu-words"
    if not (bench.workdir / words).exists():
        whole = bench.with_all_outputs("train", None)
        splits = f"--train {whole} --test {train} --valid {valid}"
        bench.run(f"ctrlsum prepare multitask {splits} --destdir {words}")
    # The recipe's 25 epochs, of which the last is the coverage phase.
    for flags, epochs, documents in (
        ("--batch-size 16", 24, 1_024),
        ("--batch-size 128 --autocast-bf16", 24, SLICE),
        ("--batch-size 128 --autocast-bf16 --coverage-start 0", 1, SLICE),
    ):
        flags += " --train-subset test"
        yield _training(bench, "multitask/dailymail.sh", words, flags, epochs, documents)
    run = bench.run(
        f"fairseq-generate {words} {USER_DIR} --task multitask_summarization --gen-subset valid "
        "--path gpu-model/checkpoint_last.pt --beam 5 --min-len 60 --max-len-b 60 "
        "--batch-size 256 --quiet --scoring rouge"
    )
    yield _row("generate, beam 5, 60 tokens", 1 / run.number(r"([\d.]+) sentences/s"), TEST)


def _training(
    bench: Bench, recipe: str, data: str, flags: str, epochs: int, documents: int
) -> dict[str, Any]:
    """The pace of updates after the first eighth; validation and saving are added by the epoch."""
    shutil.rmtree(bench.workdir / "gpu-model", ignore_errors=True)
    updates = documents // int(flags.split()[1])
    run = bench.run(
        f"{RECIPES / recipe} {data} {flags} {_LOGS} --max-update {updates} "
        f"--log-interval {updates // 8} --save-dir gpu-model"
    )
    began, ended = run.times("begin validation")[0], run.times(r"\| valid \| ")[0]
    saving = run.times("Saved checkpoint")[0] - ended
    between = epochs * ((ended - began) * VALID / HELD_OUT + saving)
    name = f"{recipe} {flags.removesuffix(' --train-subset test')}, {epochs} epochs"
    return _row(name, run.pace("train_inner") * 8 / documents, epochs * TRAIN, between)


def _row(stage: str, seconds_each: float, documents: int, between: float = 0) -> dict[str, Any]:
    return {
        "stage": stage,
        "articles/s": 1 / seconds_each,
        "minutes for the whole corpus": seconds_each * documents / 60,
        "more for validation and saving": between / 60,
    }
