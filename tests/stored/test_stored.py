"""Files of every format version still open, and give the outputs that they gave then.

If one of these fails, mend the code, not the files.
"""

import json
from pathlib import Path

import pytest
from stored.usage import EXPORTED, TRAINING, checkpoint_outputs, model_outputs, train_command

from commands import run
from ctrlsum_plugin.storage.checkpoints import read_checkpoint
from ctrlsum_plugin.storage.folders import FORMAT_VERSION


@pytest.fixture(params=range(1, FORMAT_VERSION + 1), ids="format-{}".format)
def root(request):
    return Path(__file__).with_name(f"format-{request.param}")


def check(found, root, kind, arch):
    expected = json.loads((root / "expected.json").read_text())[kind][arch]
    assert found["exact"] == expected["exact"]
    assert found["close"] == pytest.approx(expected["close"], abs=2e-3)


@pytest.mark.fairseq
@pytest.mark.parametrize("arch", TRAINING)
def test_a_checkpoint_and_its_prepared_folder(root, arch):
    check(checkpoint_outputs(root, arch), root, "checkpoints", arch)


@pytest.mark.parametrize("arch", EXPORTED)
def test_a_model_folder(root, arch):
    check(model_outputs(root, arch), root, "models", arch)


@pytest.mark.fairseq
@pytest.mark.parametrize("arch", TRAINING)
def test_training_goes_on_from_a_checkpoint(tmp_path, root, arch):
    path = root / f"checkpoints/{arch}.pt"
    # fairseq makes one update before it looks at --max-update.
    run(f"{train_command(root, arch)} --restore-file {path} --max-update 1 --save-dir {tmp_path}")
    before, after = (read_checkpoint(at).weights for at in (path, tmp_path / "checkpoint_last.pt"))
    assert 0 < max((after[name] - before[name]).abs().max() for name in before) < 0.1
