"""The recipe for Ray Data, on a real cluster on this machine."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

import psutil
import pytest
from serving.servers import until

from commands import ROOT, attempt, write_jsonl

pytest.importorskip("ray")
pytestmark = pytest.mark.slow
RECIPE = ROOT / "examples/ray/summarize_archive.py"
ARTICLE = (ROOT / "examples/sample/article.txt").read_text(encoding="utf-8")


def family_of(pid):
    found = []
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            command = {"command": " ".join(process.cmdline())}
            found.append(process.as_dict(["pid", "cpu_times", "net_connections"], ()) | command)
    return found


def test_a_killed_worker_loses_and_doubles_nothing(tmp_path):
    from pyarrow import Table, parquet

    archive, output = tmp_path / "archive", tmp_path / "summaries.jsonl"
    archive.mkdir()
    records = [{"id": f"r{n}", "text": f"Report {n} came in. {ARTICLE}"} for n in range(500)]
    write_jsonl(archive / "a.jsonl", [*records[:50], {"text": 7}, *records[50:400]])
    parquet.write_table(Table.from_pylist(records[400:]), archive / "b.parquet")
    (archive / "c.docx").write_bytes(b"PK")
    for number in range(70):
        (archive / f"d{number}.txt").write_text(f"Note {number} came in.")

    command = [sys.executable, RECIPE, archive, output, "--workers", "2"]
    # Ray's sockets need a short path, it saves a token in the home folder, and its workers would
    # give way to every other test.
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"RAY_TMPDIR": home, "HOME": home, "RAY_worker_niceness": "0"}
        driver = subprocess.Popen([*command, "--options", '{"sentences": 2}'], env=environment)
        try:
            draft = tmp_path / "summaries.jsonl.partial"
            until(lambda: driver.poll() is not None or (draft.exists() and draft.stat().st_size))
            # So that the work cannot end before the worker does.
            driver.send_signal(signal.SIGSTOP)
            family = family_of(driver.pid)
            workers = [each for each in family if "MapWorker" in each["command"]]
            os.kill(max(workers, key=lambda each: each["cpu_times"].user)["pid"], signal.SIGKILL)
            assert len(workers) == 2 and draft.read_text(encoding="utf-8").count("\n") < 400
            driver.send_signal(signal.SIGCONT)
            addresses = {link.laddr.ip for each in family for link in each["net_connections"]}
            assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
            assert not any("dashboard.py" in each["command"] for each in family)
            assert driver.wait(900) == 1
        finally:
            driver.send_signal(signal.SIGCONT)
            driver.terminate()

    wanted = attempt(f"ctrlsum summarize {archive} --sentences 2 --format jsonl --keep-going")
    lines = output.read_text(encoding="utf-8").splitlines(keepends=True)
    errors = [line for line in lines if "error" in json.loads(line)]
    assert [lines.index(line) for line in errors] == [50, 501]
    assert all(json.loads(line)["error"] in wanted.err for line in errors)
    assert "".join(line for line in lines if line not in errors) == wanted.out
    assert len(lines) == 572
