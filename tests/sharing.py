"""Trained models and prepared folders, made once for all of pytest's workers."""

import os
import pickle

from filelock import FileLock

from commands import run, write_jsonl


def made_once(tmp_path_factory, name, make):
    """What `make(folder)` returned in the worker that asked first. Tests must not change it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    kept = root / f"{name}.pickle"
    with FileLock(root / f"{name}.lock"):
        if not kept.exists():
            kept.write_bytes(pickle.dumps(make(tmp_path_factory.mktemp(name))))
        return pickle.loads(kept.read_bytes())


def prepared_once(tmp_path_factory, name, corpora, encoder):
    """A selector's prepared folder, with the ROUGE oracle."""

    def prepare(root):
        files = (
            f"--{split} {write_jsonl(root / f'{split}.jsonl', corpora[split])}" for split in corpora
        )
        flags = f"--encoder {encoder} --oracle rouge --precision fp32"
        run(f"ctrlsum prepare extractive {' '.join(files)} --destdir {root}/data {flags}")
        return root / "data"

    return made_once(tmp_path_factory, name, prepare)


def trained_once(tmp_path_factory, name, arguments):
    """The last checkpoint of `fairseq-train`, and its log."""

    def train(folder):
        log = run(f"fairseq-train {arguments} --save-dir {folder}")
        return folder / "checkpoint_last.pt", log

    return made_once(tmp_path_factory, name, train)
