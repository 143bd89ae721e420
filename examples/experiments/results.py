"""Run an experiment, and gather every figure of its finished steps into results.json."""

import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from experiment import Experiment, folder_of
from report import write_report
from steps import Step

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.storage.folders import MANIFEST


def run_and_report(experiment: Experiment, name: str) -> None:
    """Whatever has finished is reported, even after a failure, Ctrl-C or `timeout`."""
    for program in ("ctrlsum", "fairseq-train", "fairseq-generate"):
        if not shutil.which(program):
            raise InputError(f"{program}: not on PATH; activate the environment that has it")
    folder = experiment.workdir / "report"
    folder.mkdir(parents=True, exist_ok=True)
    began = time.monotonic()
    previous = signal.signal(signal.SIGTERM, _interrupt)
    try:
        experiment.run()
    except KeyboardInterrupt:
        print("interrupted; the same command resumes", file=sys.stderr)
    runs = _log_run(experiment, time.monotonic() - began)
    results = {"experiment": name, "runs": runs, **_gather(experiment)}
    (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    signal.signal(signal.SIGTERM, previous)
    print(write_report(folder / "results.json"))
    if left := experiment.unfinished():
        logs = [str(step.log) for step in left if step.name in experiment.started]
        see = f"; see {logs[0]}" if logs else ""
        raise InputError(f"{len(left)} steps did not finish, so the report is partial{see}")


def _interrupt(*unused: object) -> None:
    # `timeout` sends its signal twice, and the second must not cut the report short.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def _gather(experiment: Experiment) -> dict[str, Any]:
    finished = {name: s for name, s in experiment.steps.items() if name in experiment.finished}

    def under(prefix: str) -> list[tuple[str, Step]]:
        return [(n.removeprefix(prefix), s) for n, s in finished.items() if n.startswith(prefix)]

    settings = vars(experiment.args).items()
    return {
        "settings": {key: _portable(value) for key, value in settings if key != "workdir"},
        "unfinished": [step.name for step in experiment.unfinished()],
        "seconds": {name: step.record()["seconds"] for name, step in finished.items()},
        "counts": {name: _counts(step) for name, step in under("prepared/")},
        "training": {name: _epochs(step) for name, step in under("models/")},
        "figures": {name: step.result() for name, step in under("figures/")},
    }


def _portable(setting: Any) -> Any:
    """A report is made to be shared, so it names files without saying where they were."""
    is_path = isinstance(setting, Path) or (isinstance(setting, str) and setting.startswith("/"))
    return Path(setting).name if is_path else setting


def _counts(prepared: Step) -> dict[str, Any]:
    return json.loads((folder_of(prepared) / MANIFEST).read_text(encoding="utf-8"))["splits"]


def _epochs(model: Step) -> list[dict[str, float]]:
    """What fairseq-train logged for each epoch; of an epoch that was repeated, the last try."""
    epochs: dict[int, dict[str, float]] = {}
    log = model.log.read_text(encoding="utf-8", errors="replace")
    for line in re.findall(r'\{"epoch": \d+, "(?:train|valid)_.*\}', log):
        record = json.loads(line)
        numbers = {key: float(value) for key, value in record.items() if value is not None}
        epochs.setdefault(record["epoch"], {}).update(numbers)
    return list(epochs.values())


def _log_run(experiment: Experiment, seconds: float) -> list[dict[str, Any]]:
    """The wall time and hardware of each call that had work to do."""
    path = experiment.workdir / "runs.json"
    runs = json.loads(path.read_text(encoding="utf-8")) if path.exists() else []
    if experiment.started:
        work = {"steps": len(experiment.started), "jobs": experiment.jobs}
        runs.append({"wall_seconds": round(seconds), **work, **_hardware()})
        path.write_text(json.dumps(runs), encoding="utf-8")
    return runs


def _hardware() -> dict[str, Any]:
    described = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", described.read_text()) if described.exists() else []
    gpus = []
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        answer = subprocess.run(query, capture_output=True, text=True, check=False)
        gpus = [] if answer.returncode else answer.stdout.strip().splitlines()
    return {
        "cpu": names[0] if names else platform.machine(),
        "cores": os.cpu_count(),
        "gpu": ", ".join(gpus) or "none",
        "python": platform.python_version(),
        "torch": version("torch"),
    }
