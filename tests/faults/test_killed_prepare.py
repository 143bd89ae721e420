"""`ctrlsum prepare` that is stopped, and run again."""

import re
import shutil
import signal
import subprocess
import sys

import pytest
from faults.sabotage import attempt, contents, ctrlsum, names, signalled, small_chunks

import toys
from commands import ROOT, write_jsonl
from ctrlsum_plugin.backends.engines import open_encoder
from ctrlsum_plugin.extraction.preparation.folder import prepare_extractive
from ctrlsum_plugin.readers.corpus import CorpusFile
from ctrlsum_plugin.storage.chunks import Shard, scan_corpus
from ctrlsum_plugin.storage.progress import Progress

pytestmark = pytest.mark.usefixtures("chunked")
# A chunk is then in the files, but not yet in the record.
RECORD = "ctrlsum_plugin.storage.progress:Progress.record"
only_extractive = pytest.mark.parametrize("prepare", ["extractive"], indirect=True)


@pytest.fixture
def recorded(monkeypatch):
    """How many documents this process has kept or skipped, chunk by chunk."""
    sizes, record = [], Progress.record

    def counted(self, split, counts):
        sizes.append(counts["kept"] + sum(counts["skipped"].values()))
        record(self, split, counts)

    monkeypatch.setattr(Progress, "record", counted)
    return sizes


def interrupt(monkeypatch, command, chunks):
    """Ctrl-C, in this process, after so many chunks."""
    record, left = Progress.record, iter(range(chunks))

    def interrupted(*args):
        if next(left, None) is None:
            raise KeyboardInterrupt
        record(*args)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
        patch.setattr(Progress, "record", interrupted)
        ctrlsum(command)


def test_it_goes_on_after_a_kill_and_ctrl_c(tmp_path, prepare, unbroken, recorded, caplog):
    command = f"{prepare} --destdir {tmp_path}/d"
    killed = attempt(f"ctrlsum {command}", small_chunks(), signalled(RECORD, 3))
    assert killed.status == -signal.SIGKILL
    stopped = attempt(f"ctrlsum {command}", small_chunks(), signalled(RECORD, 3, signal.SIGINT))
    assert stopped.status == 130 and "Traceback" not in stopped.err
    assert names(tmp_path) == [".d.partial"] and not list(tmp_path.rglob("ctrlsum.json"))

    ctrlsum(command)
    assert contents(tmp_path / "d") == unbroken and names(tmp_path) == ["d"]
    first, second = map(int, re.findall(r"going on from the (\d+)", stopped.err + caplog.text))
    assert 0 < first < second
    assert second + sum(recorded) == (29 if "prepare extractive" in prepare else 89)


def test_it_goes_on_from_every_chunk(tmp_path, prepare, unbroken, recorded, monkeypatch):
    ctrlsum(f"{prepare} --destdir {tmp_path}/whole")
    for _ in range(len(recorded) - 1):
        interrupt(monkeypatch, f"{prepare} --destdir {tmp_path}/d", chunks=1)
    recorded.clear()
    ctrlsum(f"{prepare} --destdir {tmp_path}/d")
    assert len(recorded) == 1 and contents(tmp_path / "d") == unbroken


def test_other_input_or_options_start_afresh(tmp_path, prepare, unbroken, monkeypatch, caplog):
    corpus = write_jsonl(tmp_path / "other.jsonl", toys.VISITS["test"])
    others = {"--test corpus": f"--test {corpus}", "--valid corpus": f"--valid {corpus}"}
    if "prepare extractive" in prepare:
        others["--encoder"] = f"--encoder {toys.save_encoder(tmp_path / 'encoder', seed=1)}"
        others |= {"--oracle": "--oracle semantic", "--precision": "--precision bf16"}
    else:
        others |= {"tokenizer": "--lowercase", "vocabulary": "--vocab-size 9"}
        others["length limit"] = "--max-summary-tokens 50"
    for cause, flags in others.items():
        interrupt(monkeypatch, f"{prepare} --destdir {tmp_path}/d {flags}", chunks=2)
        ctrlsum(f"{prepare} --destdir {tmp_path}/d")
        assert caplog.messages[-1] == f"starting afresh: the unfinished run had another {cause}"
        assert contents(tmp_path / "d") == unbroken
        shutil.rmtree(tmp_path / "d")


@only_extractive
@pytest.mark.parametrize("name", ["train.vectors", "progress.json"])
def test_damaged_leftovers_are_not_trusted(tmp_path, prepare, unbroken, monkeypatch, caplog, name):
    interrupt(monkeypatch, f"{prepare} --destdir {tmp_path}/d", chunks=2)
    next(tmp_path.rglob(name)).write_bytes(b"{")
    ctrlsum(f"{prepare} --destdir {tmp_path}/d")
    assert "is damaged" in caplog.text and contents(tmp_path / "d") == unbroken


@only_extractive
def test_a_mistyped_command_does_not_cost_the_work_done(tmp_path, prepare, monkeypatch, caplog):
    interrupt(monkeypatch, f"{prepare} --destdir {tmp_path}/d", chunks=2)
    with pytest.raises(SystemExit, match=r"nowhere\.jsonl"):
        ctrlsum(f"{prepare} --destdir {tmp_path}/d --test {tmp_path}/nowhere.jsonl")
    ctrlsum(f"{prepare} --destdir {tmp_path}/d")
    assert "going on from" in caplog.text


@only_extractive
def test_workers_give_the_same_bytes(tmp_path, prepare, unbroken, encoder):
    files = re.findall(r"--(train|test) (\S+)", prepare)
    corpora = {split: scan_corpus(CorpusFile(ROOT / path)) for split, path in files}
    model = open_encoder(str(encoder), cpu=True, precision="fp32")
    prepare_extractive(corpora, tmp_path, Shard(), model, "rouge", workers=1)
    (tmp_path / "progress.json").unlink()
    assert contents(tmp_path) == unbroken


@pytest.mark.slow
def test_workers_end_with_a_killed_run():
    code = """
import numpy, signal
from ctrlsum_plugin.extraction.preparation.workers import annotator
with annotator(1) as annotate_all:
    list(annotate_all([["Bar."]], [numpy.ones((1, 4), "f2")]))
    signal.raise_signal(signal.SIGKILL)
"""
    # This returns only once every process that holds the pipes has ended.
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=ROOT, timeout=300)
    assert done.returncode == -signal.SIGKILL and b"Traceback" not in done.stderr
