"""The consistency loss and the coverage phase do their work, or training says that they do not."""

import pytest
import torch

import toys
from commands import run

pytestmark = pytest.mark.fairseq


def train(data, folder, flags):
    log = run(f"fairseq-train {data} {toys.WRITER} --no-schedule --save-dir {folder} {flags}")
    return log, log.out + log.err


def test_the_default_loss_is_learnt_from_and_the_papers_is_reported_idle(tmp_path, visits):
    def after(name, flags):
        log, text = train(visits, tmp_path / name, f"--max-epoch 3 --disable-validation {flags}")
        return log.logged("train")[-1]["consistency_loss"], "consistency loss is idle" in text

    unheeded, _ = after("off", "--consistency-weight 1e-9")
    default, is_idle = after("default", "--consistency-weight 5")
    assert 0 < default < unheeded / 2 and not is_idle
    assert after("paper", "--consistency-weight 5 --consistency paper")[1]


def test_coverage_keeps_attention_from_returning(tmp_path, visits):
    def after(name, flags):
        flags += " --coverage-start 0 --outputs summary --max-epoch 3 --disable-validation"
        return train(visits, tmp_path / name, flags)[0].logged("train")[-1]["summary_coverage_loss"]

    assert after("on", "--coverage-weights summary=3") < 0.7 * after(
        "off", "--coverage-weights summary=0"
    )


def test_the_best_checkpoint_is_of_the_coverage_phase(tmp_path, visits):
    def updates(name):
        state = torch.load(tmp_path / f"checkpoint_{name}.pt", weights_only=True)
        return state["optimizer_history"][-1]["num_updates"]

    # With the loss maximized each update is worse than the last, so the first would stay the best.
    flags = "--maximize-best-checkpoint-metric --save-interval-updates 1 --coverage-start 0.15"
    _, text = train(visits, tmp_path, f"{flags} --patience 1 --max-update 9")
    # At 19 updates an epoch, the fourth is the first of the phase.
    assert [updates(name) for name in ("best_before_coverage", "best", "last")] == [1, 4, 5]
    assert "checkpoint_best_before_coverage.pt" in text
    train(visits, tmp_path, f"{flags} --max-update 6")
    assert [updates(name) for name in ("best_before_coverage", "best", "last")] == [1, 4, 6]


def test_a_phase_that_training_never_reaches_is_reported(tmp_path, visits):
    _, text = train(visits, tmp_path, "--coverage-start 1 --max-update 1 --disable-validation")
    assert "the coverage loss is idle: training ends before --coverage-start 1" in text
