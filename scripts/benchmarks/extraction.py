"""`ctrlsum summarize` and `ctrlsum prepare extractive`."""

import json
from operator import ne
from typing import Any

from benchmarks.bench import BERT, MINILM, PROGRAMS, Bench, Rows, Run, instructions
from ctrlsum_plugin.backends.pretrained import local_folder
from ctrlsum_plugin.core.document import joined

CONTROL = "--control importance"


def summarize(bench: Bench) -> Rows:
    """Whole processes, on running text, so that each splits the sentences itself."""
    texts = [{"text": joined(record["text"])} for record in bench.records("test", bench.articles)]
    one, every = bench.save("article", texts[:1]), bench.save("articles", texts)
    python = bench.peer("bes", "bert-extractive-summarizer==0.10.1 'transformers<4.52'")
    plain = "ctrlsum summarize --format jsonl --cpu"
    # Only under a code or a topic does the bundled selector run its encoder.
    coded = f"{plain} {CONTROL}"
    # Ours fetches the encoder. The peer reads the same files, and so makes no request either.
    bench.run(f"{coded} {one}")
    commands = {
        "peer": f"{python} {PROGRAMS}/bert_extractive.py {local_folder(MINILM)}",
        "default": plain,
        "code in int8": coded,
        "code in fp32": f"{coded} --precision fp32",
    }
    pairs = [("default", "peer"), ("code in int8", "peer"), ("code in int8", "code in fp32")]
    medians = bench.medians(*(f"{command} {one}" for command in commands.values()))
    runs = dict(zip(commands, medians, strict=True))
    for ours, other in pairs:
        yield beside(f"one article, {ours}", other, runs[other], runs[ours])
    peer = bench.run(f"{commands['peer']} {every}")
    for ours, other in pairs[:2]:
        run = bench.run(f"{commands[ours]} {every}")
        yield beside(f"{len(texts)} articles, {ours}", other, peer, run)


def beside(work: str, name: str, other: Run, ours: Run) -> dict[str, Any]:
    return {
        "work": work,
        "beside": name,
        "its seconds": other.seconds,
        "our seconds": ours.seconds,
        "times as fast": other.seconds / ours.seconds,
        "its peak MB": other.peak_mb,
        "our peak MB": ours.peak_mb,
    }


def int8(bench: Bench) -> Rows:
    """`prepare extractive` as whole processes, then the encoder alone beside the engine's peak."""
    few = bench.first("train", max(1, bench.articles // 10))
    alone = bench.run(f"python {PROGRAMS}/timed_int8.py {MINILM} {few}")
    command = (
        f"ctrlsum prepare extractive --train {bench.first('train', bench.articles)} "
        f"--encoder {MINILM} --destdir timed --overwrite --cpu --precision"
    )
    runs = (bench.run(f"{command} {precision}") for precision in ("fp32", "int8"))
    rate, peak = alone.number(r"rate=(\S+)"), alone.number(r"peak=(\S+)")
    yield {
        **beside(f"prepare {bench.articles} articles in int8", "fp32", *runs),
        "tokens/s": alone.number(r"tokens=(\S+)"),
        "GOP/s": rate,
        "best int8 product, GOP/s": peak,
        "% of it": 100 * rate / peak,
    }


def precision(bench: Bench) -> Rows:
    """What fewer bits change. It times nothing, so the machine need not be idle."""
    articles, plain = bench.first("test", 5 * bench.articles), None
    # Emulated, bf16 takes many times as long, and is not what a processor with it computes.
    for name in ("fp32", "int8", "bf16")[: 3 if "avx512_bf16" in instructions() else 2]:
        found = f"{name}.jsonl"
        flags = f"{CONTROL} --cpu --precision {name} --format jsonl"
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
    """Where the time goes in torch."""
    runs = {
        (encoder, documents): bench.run(
            f"python {PROGRAMS}/timed_prepare.py --train {bench.first('train', documents)} "
            f"--encoder {encoder} --destdir timed --overwrite --cpu"
        )
        for encoder, documents in ((BERT, max(1, bench.articles // 4)), (MINILM, bench.articles))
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
