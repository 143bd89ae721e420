"""The server and the recipe for Ray Data, each beside the command."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from itertools import cycle, islice
from statistics import median
from typing import Any, NamedTuple

import psutil

from benchmarks.bench import RECIPES, Bench, Rows
from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.core.errors import InputError

CLIENTS = 32
_COMMAND = "ctrlsum summarize --cpu --format jsonl"
_JSON, _FORM = "application/json", "multipart/form-data; boundary=b"
_FILE = (
    b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.%s"\r\n\r\n%s\r\n--b--\r\n'
)

Sent = tuple[str, bytes]
_BAD: Sequence[Sent] = (
    (_JSON, b'{"text": "cut'),
    (_JSON, b" " * 1_100_000),
    (_JSON, b'{"text": "A.", "sentences": -1}'),
    (_JSON, b'{"text": "A.", "model": "../other"}'),
    (_JSON, b"\xff\xfe\0" * 99),
    (_JSON, b"[" * 50_000),
    (_FORM, _FILE % (b"docx", b"PK\3\4 damaged")),
    (_FORM, _FILE % (b"txt", b"\0" * 999)),
    (_FORM, (_FILE % (b"txt", b"Cut short."))[:-9]),
    ("text/plain", b"No form."),
)


class Server(NamedTuple):
    port: int
    process: psutil.Process

    def ask(self, requests: Sequence[Sent], clients: int) -> list[tuple[int, str]]:
        """Each client sends its next request as soon as it has its reply."""
        replies, waiting = [(0, "")] * len(requests), iter(list(enumerate(requests)))

        def client(_: int) -> None:
            with closing(HTTPConnection("127.0.0.1", self.port)) as link:
                for number, (kind, body) in waiting:
                    link.request("POST", "/summarize", body, {"Content-Type": kind})
                    reply = link.getresponse()
                    replies[number] = reply.status, reply.read().decode()

        with ThreadPoolExecutor(clients) as threads:
            list(threads.map(client, range(clients)))
        return replies

    def timed(self, requests: Sequence[Sent], clients: int) -> tuple[float, list[str]]:
        began = time.perf_counter()
        replies = self.ask(requests, clients)
        return time.perf_counter() - began, [text for _, text in replies]

    def megabytes(self) -> int:
        family = [self.process, *self.process.children(recursive=True)]
        return sum(each.memory_info().rss for each in family) >> 20


@contextmanager
def _served(flags: str) -> Iterator[Server]:
    command = shlex.split(f"ctrlsum serve --port 0 --cpu {flags}")
    environment = os.environ | {"CTRLSUM_TOKEN": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, text=True) as process:
        try:
            address = process.stdout.readline() if process.stdout else ""
            yield Server(int(address.rpartition(":")[2].strip("/\n")), psutil.Process(process.pid))
        finally:
            process.terminate()


def _articles(bench: Bench, count: int) -> list[dict[str, Any]]:
    """A corpus that is too small is repeated."""
    records = islice(cycle(bench.records("test")), count)
    return [{"id": str(n), "text": joined(record["text"])} for n, record in enumerate(records)]


def _sent(records: Sequence[dict[str, Any]]) -> list[Sent]:
    return [(_JSON, json.dumps(record).encode()) for record in records]


def serve(bench: Bench) -> Rows:
    """The command's rate leaves out its start, which is taken to be its time for one article."""
    for model, count in (("selector", 2 * bench.articles), ("writer", bench.articles * 4 // 25)):
        first, *articles = _articles(bench, max(count, 2) + 1)
        one, every = bench.save("served-one", [first]), bench.save("served", [first, *articles])
        with _served(f"--model {model}") as server:
            # Downloads and conversions happen here.
            server.ask(_sent([first]), 1)
            turns = 21 if model == "selector" else 1
            warm = median(server.timed(_sent([first]), 1)[0] for _ in range(turns))
            seconds, replies = server.timed(_sent(articles), CLIENTS)
        (start,) = bench.medians(f"{_COMMAND} --model {model} {one}")
        batch = bench.run(f"{_COMMAND} --model {model} {every}")
        wanted = [line for _, line in batch.lines if line.startswith("{")][1:]
        rate = len(articles) / (batch.seconds - start.seconds)
        yield {
            "model": model,
            "ms for an article: command": 1000 * start.seconds,
            "warm request": 1000 * warm,
            "articles": len(articles),
            "a second: command": rate,
            f"{CLIENTS} clients": len(articles) / seconds,
            "% of the command": 100 * len(articles) / seconds / rate,
            "wrong or missing": sum(a != b for a, b in zip(replies, wanted, strict=True)),
        }


def soak(bench: Bench) -> Rows:
    """Each good request is the first 1,000 characters of another article."""
    count = 25 * bench.articles
    requests = _sent([{"text": each["text"][:1000]} for each in _articles(bench, count)])
    requests[9::10] = islice(cycle(_BAD), count // 10)
    statuses, wrong = Counter[int](), 0
    with _served("--model selector --max-upload 1") as server:
        step = count // 10
        for start in range(0, count, step):
            replies = server.ask(requests[start : start + step], CLIENTS)
            for number, (status, _) in enumerate(replies, start):
                statuses[status] += 1
                wrong += status // 100 != (4 if number % 10 == 9 else 2)
            yield {
                "requests": start + step,
                "by status": ", ".join(f"{s}: {n:,}" for s, n in sorted(statuses.items())),
                "unexpected": wrong,
                "MB in all processes": server.megabytes(),
            }


def ray(bench: Bench) -> Rows:
    """The whole cluster is held to one core for each worker. The rate is taken from the first
    fifth of the records to the last record, so it leaves out the cluster's start."""
    count = 4 * bench.articles
    corpus = bench.workdir / bench.save("archive", _articles(bench, count))
    cores, runs = sorted(os.sched_getaffinity(0)), []
    for workers in (1, 2):
        output = bench.workdir / f"archive-{workers}.out"
        output.unlink(missing_ok=True)
        command = ["taskset", "-c", ",".join(map(str, cores[:workers])), sys.executable]
        command += [str(RECIPES / "ray/summarize_archive.py"), str(corpus), str(output)]
        began, seen = time.perf_counter(), dict[int, float]()
        with subprocess.Popen([*command, "--workers", str(workers)]) as process:
            while process.poll() is None:
                time.sleep(0.05)
                for path in bench.workdir.glob(f"{output.name}*"):
                    with suppress(FileNotFoundError):
                        seen.setdefault(path.stat().st_size, time.perf_counter())
        seconds = time.perf_counter() - began
        if process.returncode:
            raise InputError(f"`{shlex.join(command)}` failed")
        content = output.read_bytes()
        size = min(size for size in seen if size >= len(content) / 5)
        rate = content[size:].count(b"\n") / max(seen[max(seen)] - seen[size], 1e-9)
        runs.append((seconds, rate, content))
        yield {
            "workers": workers,
            "articles": count,
            "seconds, with the start": seconds,
            "articles a second": rate,
            "times one worker's": rate / runs[0][1],
            "with the start": runs[0][0] / seconds,
            "same records": content == runs[0][2],
        }
