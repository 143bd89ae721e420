"""Time and memory at ten times the corpus, and at ten times one document's length."""

import shutil
from collections.abc import Iterator
from itertools import chain, islice

from benchmarks.bench import MINILM, RECIPES, USER_DIR, Bench, Rows, Run

Runs = Iterator[tuple[str, Run]]


def growth(bench: Bench) -> Rows:
    def book(sentences: int) -> str:
        """It stands among articles, which a careless batch would pad to its length."""
        articles = list(bench.records("train", 15))
        text = chain.from_iterable(record["text"] for record in bench.records("train"))
        long = articles[0] | {"id": "book", "text": list(islice(text, sentences))}
        records = (r | {"headline": r["summary"][0], "category": "a"} for r in [long, *articles])
        return bench.save(f"book-{sentences}", records)

    cases = [
        ("50 and 500 articles", _selector, [bench.first("train", n) for n in (50, 500)]),
        ("300 and 3,000", _writer, [bench.with_all_outputs("train", n) for n in (300, 3000)]),
        ("500 and 5,000 sentences", _selector, [book(500), book(5000)]),
        ("500 and 5,000 sentences", _writer, [book(500), book(5000)]),
    ]
    for sizes, stages, corpora in cases:
        small, large = (dict(stages(bench, corpus)) for corpus in corpora)
        for stage, run in small.items():
            yield {
                "sizes": sizes,
                "stage": stage,
                "seconds": run.seconds,
                "at ten times": large[stage].seconds,
                "peak MB": run.peak_mb,
                "MB at ten times": large[stage].peak_mb,
            }


def _selector(bench: Bench, corpus: str) -> Runs:
    yield "prepare extractive", _prepare(bench, f"extractive --encoder {MINILM} --cpu", corpus)
    yield "train the paper's selector", _train(bench, "extraction/paper_selector.sh")
    yield "generate", _generate(bench, "conditional_extraction")
    yield "summarize", bench.run(f"ctrlsum summarize {corpus} --cpu")


def _writer(bench: Bench, corpus: str) -> Runs:
    flags = "multitask --vocab-size 8000 --max-text-tokens 120 --max-summary-tokens 60"
    yield "prepare multitask", _prepare(bench, flags, corpus)
    yield "train cpu.sh", _train(bench, "multitask/cpu.sh")
    yield "generate summaries", _generate(bench, "multitask_summarization --max-len-b 60")


def _prepare(bench: Bench, flags: str, corpus: str) -> Run:
    # --overwrite would refuse the other kind's folder.
    shutil.rmtree(bench.workdir / "growth", ignore_errors=True)
    return bench.run(f"ctrlsum prepare {flags} --train {corpus} --destdir growth")


def _train(bench: Bench, recipe: str) -> Run:
    shutil.rmtree(bench.workdir / "grown", ignore_errors=True)
    flags = "--max-epoch 1 --disable-validation --save-dir grown --cpu"
    return bench.run(f"{RECIPES / recipe} growth {flags}")


def _generate(bench: Bench, task: str) -> Run:
    flags = "--path grown/checkpoint_last.pt --gen-subset train --batch-size 32 --cpu --quiet"
    return bench.run(f"fairseq-generate growth {USER_DIR} --task {task} {flags} --scoring rouge")
