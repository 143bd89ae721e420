"""`ctrlsum summarize` and `ctrlsum prepare extractive`."""

import json
from operator import ne

from benchmarks.bench import BERT, MINILM, PROGRAMS, Bench, Rows
from ctrlsum_plugin.core.document import joined

ARTICLES, SCORED_ARTICLES = 400, 2000


def summarize(bench: Bench) -> Rows:
    """Whole processes, on running text, so that each splits the sentences itself."""
    texts = [{"text": joined(record["text"])} for record in bench.records("test", ARTICLES)]
    one, every = bench.save("article", texts[:1]), bench.save("articles", texts)
    python = bench.peer("bes", "bert-extractive-summarizer==0.10.1 'transformers<4.52'")
    commands = {
        "bert-extractive-summarizer": f"{python} {PROGRAMS}/bert_extractive.py {MINILM}",
        "ctrlsum": "ctrlsum summarize --format jsonl --cpu",
    }
    peer = None
    for name, command in commands.items():
        # The first of these downloads the encoder, and warms the disk's cache.
        first = [bench.run(f"{command} {one}") for _ in range(2)][-1]
        run = bench.run(f"{command} {every}")
        peer = peer or run
        yield {
            f"{len(texts)} articles": name,
            **run.columns(),
            "times as fast": peer.seconds / run.seconds,
            "seconds for one article": first.seconds,
        }


def precision(bench: Bench) -> Rows:
    """What bf16 changes. It times nothing, so the machine need not be idle."""
    articles, plain = bench.first("test", SCORED_ARTICLES), None
    for name in ("fp32", "bf16"):
        found = f"{name}.jsonl"
        flags = f"--cpu --precision {name} --format jsonl"
        bench.run(f"sh -c 'ctrlsum summarize {articles} {flags} > {found}'")
        scores = bench.run(f"ctrlsum evaluate --references {articles} {found} --format json")
        summaries = (bench.workdir / found).read_text(encoding="utf-8").split("\n")[:-1]
        picks = [json.loads(line)["indices"] for line in summaries]
        plain = plain or picks
        yield {
            f"{len(picks)} articles": name,
            **{f"R-{n}": scores.number(rf'"rouge{n}": ([\d.]+)') for n in "12L"},
            "summaries unlike fp32's": sum(map(ne, picks, plain)),
        }


def prepare(bench: Bench) -> Rows:
    runs = {
        (encoder, documents): bench.run(
            f"python {PROGRAMS}/timed_prepare.py --train {bench.first('train', documents)} "
            f"--encoder {encoder} --destdir timed --overwrite --cpu"
        )
        for encoder, documents in ((BERT, 100), (MINILM, 400))
    }
    peak = max(run.number(r"peak=(\S+)") for run in runs.values())
    for (encoder, documents), run in runs.items():
        encoding, start, rest, gflop, tokens = (
            run.number(rf"{name}=(\S+)")
            for name in ("encoding", "start", "rest", "gflop", "tokens")
        )
        yield {
            "encoder": encoder,
            "articles": documents,
            "tokens/s": tokens / encoding,
            "GFLOP/s": gflop / encoding,
            "best matrix product, GFLOP/s": peak,
            "% of it": 100 * gflop / encoding / peak,
            "encoding, s": encoding,
            "start-up, s": start,
            "the rest, s": rest,
            "the rest, % of encoding": 100 * rest / encoding,
            "with start-up, %": 100 * (start + rest) / encoding,
            "peak MB": run.peak_mb,
        }
