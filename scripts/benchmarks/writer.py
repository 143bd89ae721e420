"""The bundled writer beside its own backbone under CTranslate2, and beside the hardware."""

import json

from benchmarks.bench import PROGRAMS, Bench, Rows
from benchmarks.extraction import beside
from ctrlsum_plugin.backends.pretrained import fetch
from ctrlsum_plugin.core.document import joined

BACKBONE = "facebook/bart-large-cnn"
_WRITE = "ctrlsum summarize --model writer --cpu --format jsonl"


def writer(bench: Bench) -> Rows:
    """Whole processes, on running text. The peer takes most of the time."""
    converted = bench.once(
        "ctranslate2-bart",
        f"ct2-transformers-converter --model {fetch(BACKBONE)} --output_dir ctranslate2-bart "
        "--quantization int8 --copy_files tokenizer.json",
    )
    peer = f"python {PROGRAMS}/ctranslate2_bart.py {converted}"
    count = max(1, bench.articles // 25)
    one, every = _articles(bench, 1), _articles(bench, count)
    # Downloads and conversions happen here.
    bench.run(f"{_WRITE} {one}")

    # The peer's own search has a beam of 4. A greedy one is its fastest.
    ours, wide, greedy = bench.medians(f"{_WRITE} {one}", f"{peer} {one} 4", f"{peer} {one} 1")
    yield beside("one article", "CTranslate2", wide, ours)
    yield beside("one article", "CTranslate2, greedy", greedy, ours)
    (ours,) = bench.medians(f"{_WRITE} {every}")
    for name, beam in (("CTranslate2", 4), ("CTranslate2, greedy", 1)):
        yield beside(f"{count} articles", name, bench.run(f"{peer} {every} {beam}"), ours)


def decoder(bench: Bench) -> Rows:
    """How near the int8 backbone comes to the memory's bandwidth and to the int8 peak."""
    yield from _rows(bench, "timed_decoder.py", _articles(bench, max(1, bench.articles // 25)))


def shortcuts(bench: Bench) -> Rows:
    """What drafts and the shortlist change. It times nothing, so the machine need not be idle."""
    yield from _rows(bench, "shortcuts.py", bench.first("test", max(1, bench.articles // 4)))


def fidelity(bench: Bench) -> Rows:
    """What int8 changes in a backbone. It times nothing, so the machine need not be idle."""
    articles = bench.first("valid", 6)
    for name in (BACKBONE, "google/flan-t5-small"):
        run = bench.run(f"python {PROGRAMS}/int8_backbone.py {name} {articles}")
        yield {
            "backbone": name,
            "tokens": int(run.number(r"tokens=(\S+)")),
            "KL divergence, nats": f"{run.number(r'divergence=([^ ]+)'):.3f}",
            "same likeliest token, %": 100 * run.number(r"same=(\S+)"),
        }


def _articles(bench: Bench, count: int) -> str:
    records = bench.records("test", count)
    texts = ({"id": record["id"], "text": joined(record["text"])} for record in records)
    return bench.save(f"articles-{count}", texts)


def _rows(bench: Bench, program: str, corpus: str) -> Rows:
    """Those that a program prints as JSON."""
    run = bench.run(f"python {PROGRAMS}/{program} {corpus}")
    return (json.loads(line) for _, line in run.lines if line.startswith("{"))
