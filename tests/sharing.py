"""Trained models and prepared folders, made once for all of pytest's workers."""

import os
import pickle

from filelock import FileLock

from commands import run


def made_once(tmp_path_factory, name, make):
    """What `make(folder)` returned in the worker that asked first. Tests must not change it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    kept = root / f"{name}.pickle"
    with FileLock(root / f"{name}.lock"):
        if not kept.exists():
            kept.write_bytes(pickle.dumps(make(tmp_path_factory.mktemp(name))))
        return pickle.loads(kept.read_bytes())


def trained_once(tmp_path_factory, name, arguments):
    """The last checkpoint of `fairseq-train`, and its log."""

    def train(folder):
        log = run(f"fairseq-train {arguments} --save-dir {folder}")
        return folder / "checkpoint_last.pt", log

    return made_once(tmp_path_factory, name, train)
