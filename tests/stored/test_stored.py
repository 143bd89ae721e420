"""Files of every format version still open, and give the outputs that they gave then.

If one of these fails, mend the code, not the files.
"""

import json
from pathlib import Path

import pytest
from stored.usage import checkpoint_outputs, model_outputs, train_command

from commands import run
from ctrlsum_plugin.storage.checkpoints import read_checkpoint
from ctrlsum_plugin.storage.folders import FORMAT_VERSION


def stored(kind):
    """Each architecture of which each version holds a checkpoint, or a model folder."""
    versions = range(1, FORMAT_VERSION + 1)
    roots = [Path(__file__).with_name(f"format-{version}") for version in versions]
    cases = [
        pytest.param(root, arch, id=f"{root.name}-{arch}")
        for root in roots
        for arch in json.loads((root / "expected.json").read_text())[kind]
    ]
    return pytest.mark.parametrize(("root", "arch"), cases)


@pytest.fixture(autouse=True)
def beside_the_backbone(monkeypatch, root):
    """The files name it by a relative path."""
    monkeypatch.chdir(root)


def check(found, root, kind, arch):
    expected = json.loads((root / "expected.json").read_text())[kind][arch]
    assert found["exact"] == expected["exact"]
    assert found["close"] == pytest.approx(expected["close"], abs=2e-3)


@pytest.mark.fairseq
@stored("checkpoints")
def test_a_checkpoint_and_its_prepared_folder(root, arch):
    check(checkpoint_outputs(root, arch), root, "checkpoints", arch)


@stored("models")
def test_a_model_folder(root, arch):
    check(model_outputs(root, arch), root, "models", arch)


@pytest.mark.fairseq
@stored("checkpoints")
def test_training_goes_on_from_a_checkpoint(tmp_path, root, arch):
    path = root / f"checkpoints/{arch}.pt"
    # fairseq makes one update before it looks at --max-update.
    run(f"{train_command(root, arch)} --restore-file {path} --max-update 1 --save-dir {tmp_path}")
    before, after = (read_checkpoint(at).weights for at in (path, tmp_path / "checkpoint_last.pt"))
    assert 0 < max((after[name] - before[name]).abs().max() for name in before) < 0.1
