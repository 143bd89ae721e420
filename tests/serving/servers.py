"""A real `ctrlsum serve`, on a free port of this machine."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx2

FAULTY = Path(__file__).with_name("faulty")


@contextmanager
def served(folder, *flags, **environment):
    command = [sys.executable, "-m", "ctrlsum_plugin", "serve", "--port", "0", *map(str, flags)]
    log = folder / "log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [*command, "--user-dir", str(FAULTY)],
            stdout=subprocess.PIPE,
            stderr=errors,
            env=os.environ | environment,
            text=True,
        ) as process,
    ):
        try:
            line = process.stdout.readline()
            assert line, log.read_text()
            url = line.split()[-1]
            with httpx2.Client(base_url=url, timeout=300, trust_env=False) as client:
                yield SimpleNamespace(url=url, client=client, process=process, log=log)
        finally:
            process.kill()


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
