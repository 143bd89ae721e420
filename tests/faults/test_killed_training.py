"""Training that is killed, and run again."""

import re
import signal

import pytest
import torch
from faults.sabotage import attempt, killed_while_copying, signalled

import toys
from commands import refusal, run
from ctrlsum_plugin.storage.checkpoints import read_checkpoint

pytestmark = pytest.mark.fairseq
# An epoch is 19 updates, or the autoencoder's 15. The coverage phase starts with the 12th.
TASKS = {
    "selector": ("stories", toys.SELECTOR),
    "autoencoder": ("stories", toys.AUTOENCODER),
    "writer": ("visits", f"{toys.WRITER} --coverage-start 0.6 --paper-coverage --dropout 0.1"),
}
UPDATE = "fairseq.trainer:Trainer.train_step"


def weights(folder):
    return read_checkpoint(folder / "checkpoint_last.pt").weights


def resumed_at(result):
    found = re.search(r"Loaded checkpoint .* @ (\d+) updates", result.out + result.err)
    return int(found[1]) if found else 0


@pytest.mark.parametrize("task", TASKS)
def test_a_killed_run_reaches_the_weights_of_an_unbroken_one(request, tmp_path, task):
    data, flags = TASKS[task]
    command = (
        f"fairseq-train {request.getfixturevalue(data)} {flags} --cpu --max-update 25 "
        "--optimizer adam_l2 --weight-decay 0.01 --disable-validation"
    )
    run(f"{command} --save-dir {tmp_path}/whole")
    command += f" --save-interval-updates 7 --save-dir {tmp_path}/parts"
    epoch = 15 if task == "autoencoder" else 19
    # Runs go on from the middle of the first epoch, from its end, and from within the second.
    for start, death in ((0, 10), (7, 21), (epoch, 24)):
        killed = attempt(command, signalled(UPDATE, death - start))
        assert killed.status == -signal.SIGKILL and resumed_at(killed) == start
    assert resumed_at(run(command)) == 21
    torch.testing.assert_close(
        weights(tmp_path / "parts"), weights(tmp_path / "whole"), rtol=0, atol=0
    )


def test_a_kill_while_saving_spares_the_last_checkpoint(tmp_path, stories):
    command = f"fairseq-train {stories} {toys.SELECTOR} --save-dir {tmp_path} --max-update"
    # fairseq copies only when it has two names to write, so the second run must be the best.
    run(f"{command} 2 --disable-validation")
    before = (tmp_path / "checkpoint_last.pt").read_bytes()
    assert attempt(f"{command} 4", killed_while_copying()).status == -signal.SIGKILL
    assert (tmp_path / "checkpoint_last.pt").read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--hidden-size 8", "checkpoint_last.pt; please ensure that the architectures match"),
        ("--optimizer adam_l2", "Optimizer does not match; please reset the optimizer"),
    ],
)
def test_resuming_with_other_flags_is_named(tmp_path, stories, selector, flags, cause):
    resume = f"--restore-file {selector[0]} --save-dir {tmp_path} --max-update 1"
    assert cause in refusal(f"fairseq-train {stories} {toys.SELECTOR} {resume} {flags}")
