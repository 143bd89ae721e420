"""The bundled writer beside its own backbone under transformers, and what checking costs."""

import json

from benchmarks.bench import PROGRAMS, Bench, Rows
from benchmarks.extraction import beside
from ctrlsum_plugin.backends.pretrained import fetch
from ctrlsum_plugin.core.document import joined

BACKBONE = "facebook/bart-large-cnn"
_WRITE = "ctrlsum summarize --model writer --cpu --format jsonl"


def writer(bench: Bench) -> Rows:
    """Whole processes, on running text. The peer takes most of the time."""
    records = bench.records("test", max(1, bench.articles // 25))
    texts = [{"id": record["id"], "text": joined(record["text"])} for record in records]
    one, every = bench.save("article", texts[:1]), bench.save("articles", texts)
    # Downloads and conversions happen here.
    bench.run(f"{_WRITE} {one}")
    peer = f"python {PROGRAMS}/plain_bart.py {fetch(BACKBONE)}"

    (ours,) = bench.medians(f"{_WRITE} {one}")
    yield beside("one article", "transformers", bench.run(f"{peer} {one}"), ours)
    work = f"{len(texts)} articles"
    ours, plain = bench.medians(f"{_WRITE} {every}", f"{_WRITE} {every} --no-consistent")
    yield beside(work, "transformers", bench.run(f"{peer} {every}"), ours)
    yield beside(f"{work}, chosen together", "--no-consistent", plain, ours)

    written = [json.loads(line) for _, line in plain.lines if line.startswith("{")]
    outputs = [{"id": record["id"], "summary": record["summary"][:3]} for record in written]
    check = f"ctrlsum check --format jsonl --sources {every} {bench.save('written', outputs)}"
    yield beside(f"check {len(texts)} summaries", "writing them", plain, bench.run(check))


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
