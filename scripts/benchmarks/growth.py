"""Time and memory at ten times the corpus, and at ten times one document's length.

A run on one article shows how much of each time is start-up.
"""

import json
import shutil
from collections.abc import Iterator
from itertools import chain, islice

from benchmarks.bench import MINILM, PROGRAMS, RECIPES, USER_DIR, Bench, Rows, Run
from ctrlsum_plugin.core.document import joined

Runs = Iterator[tuple[str, Run]]


def growth(bench: Bench) -> Rows:
    def book(sentences: int) -> str:
        """It stands among articles, which a careless batch would pad to its length."""
        articles = list(bench.records("train", 15))
        text = chain.from_iterable(record["text"] for record in bench.records("train"))
        long = articles[0] | {"id": "book", "text": list(islice(text, sentences))}
        records = (r | {"headline": r["summary"][0], "category": "a"} for r in [long, *articles])
        return bench.save(f"book-{sentences}", records)

    def articles(count: int) -> list[str]:
        return [bench.with_all_outputs("train", n) for n in (1, count, 10 * count)]

    books = [bench.with_all_outputs("train", 1), book(500), book(5000)]
    cases = [
        ("50 and 500 articles", _encoding, articles(50)),
        ("500 and 5,000 articles", _selector, articles(500)),
        ("500 and 5,000 articles", _writer, articles(500)),
        *(("500 and 5,000 sentences", stages, books) for stages in (_encoding, _selector, _writer)),
    ]
    for sizes, stages, corpora in cases:
        one, small, large = (dict(stages(bench, corpus)) for corpus in corpora)
        for stage, run in small.items():
            yield {
                "sizes": sizes,
                "stage": stage,
                "seconds for one article": one[stage].seconds,
                "seconds": run.seconds,
                "at ten times": large[stage].seconds,
                "peak MB": run.peak_mb,
                "MB at ten times": large[stage].peak_mb,
            }


def digest(bench: Bench) -> Rows:
    """`--together` over 1, 100 and 1,000 articles, as whole processes."""
    for count in (1, max(bench.articles // 4, 2), max(5 * bench.articles // 2, 3)):
        records = list(bench.records("test", count))
        corpus = bench.save(f"sources-{count}", records)
        command = f"ctrlsum summarize {corpus} --together --sentences 10 --cpu"
        # The first run may have to fetch the encoder.
        *_, run = (bench.run(command) for _ in range(1 + (count == 1)))
        words = sum(len(joined(record["text"]).split()) for record in records)
        yield {"documents": len(records), "words": words, **run.columns()}


def _encoding(bench: Bench, corpus: str) -> Runs:
    yield "prepare extractive", _prepare(bench, f"extractive --encoder {MINILM} --cpu", corpus)
    yield (
        "summarize",
        bench.run(f"ctrlsum summarize {corpus} --control importance --cpu --precision fp32"),
    )


def _selector(bench: Bench, corpus: str) -> Runs:
    """Only the vectors' width matters here, so a far quicker encoder of MiniLM's makes them."""
    sizes = json.dumps({"hidden_size": 384, "num_hidden_layers": 0})
    command = f"python {PROGRAMS}/random_bert.py {bench.first('train', 500)} shallow '{sizes}'"
    encoder = bench.once("shallow", command)
    data = corpus.replace(".jsonl", "-vectors")
    flags = f"--train {corpus} --destdir {data} --encoder {encoder} --cpu"
    bench.once(data, f"ctrlsum prepare extractive {flags}")
    yield "train the paper's selector", _train(bench, "extraction/paper_selector.sh", data)
    yield "generate", _generate(bench, "conditional_extraction", data)


def _writer(bench: Bench, corpus: str) -> Runs:
    flags = "multitask --vocab-size 8000 --max-text-tokens 120 --max-summary-tokens 60"
    yield "prepare multitask", _prepare(bench, flags, corpus)
    yield "train cpu.sh", _train(bench, "multitask/cpu.sh")
    yield "generate summaries", _generate(bench, "multitask_summarization --max-len-b 60")


def _prepare(bench: Bench, flags: str, corpus: str) -> Run:
    # --overwrite would refuse the other kind's folder.
    shutil.rmtree(bench.workdir / "growth", ignore_errors=True)
    return bench.run(f"ctrlsum prepare {flags} --train {corpus} --destdir growth")


def _train(bench: Bench, recipe: str, data: str = "growth") -> Run:
    shutil.rmtree(bench.workdir / "grown", ignore_errors=True)
    flags = "--max-epoch 1 --disable-validation --save-dir grown --cpu"
    return bench.run(f"{RECIPES / recipe} {data} {flags}")


def _generate(bench: Bench, task: str, data: str = "growth") -> Run:
    flags = "--path grown/checkpoint_last.pt --gen-subset train --batch-size 32 --cpu --quiet"
    return bench.run(f"fairseq-generate {data} {USER_DIR} --task {task} {flags} --scoring rouge")
