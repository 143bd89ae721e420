"""Checking a claim, and checking a summary beside writing it."""

from benchmarks.bench import PROGRAMS, Bench, Rows


def check(bench: Bench) -> Rows:
    """The references' sentences are in other words than their articles, so few are easy."""
    run = bench.run(
        f"python {PROGRAMS}/timed_claims.py {bench.first('test', bench.articles // 10 + 2)}"
    )
    claims = run.number(r"claims=(\d+)")
    yield {
        "claims": int(claims),
        "ms a claim": 1000 * run.number(r"seconds=([\d.]+)") / claims,
        "ms a claim, first stage alone": 1000 * run.number(r"quick=([\d.]+)") / claims,
        "tokens read a claim": run.number(r"tokens=(\d+)") / claims,
        "peak MB": run.peak_mb,
    }


def check_written(bench: Bench) -> Rows:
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
