"""Checking a summary, beside writing it."""

from benchmarks.bench import PROGRAMS, Bench, Rows


def check(bench: Bench) -> Rows:
    count = max(bench.articles // 25, 2)
    run = bench.run(f"python {PROGRAMS}/timed_check.py writer {bench.first('test', count)}")
    writing, checking, tokens = (
        run.number(rf"{name}=([\d.]+)") / count for name in ("writing", "checking", "tokens")
    )
    yield {
        "articles": count,
        "ms to write one": 1000 * writing,
        "ms to check its summary": 1000 * checking,
        "tokens read": tokens,
        "checking, % of writing": 100 * checking / writing,
    }
