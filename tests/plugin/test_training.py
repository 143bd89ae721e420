"""What holds for the training of all three tasks."""

import socket

import pytest
import torch
from faults.sabotage import attempt, without_bf16

import toys
from commands import finish, refusal, run, start
from ctrlsum_plugin.storage.checkpoints import read_checkpoint

pytestmark = pytest.mark.fairseq
TASKS = {
    "selector": ("stories", toys.SELECTOR),
    "autoencoder": ("stories", toys.AUTOENCODER),
    "writer": ("visits", f"{toys.WRITER} --coverage-start 0.6 --paper-coverage --dropout 0.1"),
}


@pytest.fixture(params=TASKS)
def command(request):
    data, flags = TASKS[request.param]
    return f"fairseq-train {request.getfixturevalue(data)} {flags}"


def weights(folder):
    return read_checkpoint(folder / "checkpoint_last.pt").weights


def test_a_resumed_run_reaches_the_weights_of_an_unbroken_one(tmp_path, command):
    command += " --cpu --optimizer adam_l2 --weight-decay 0.01"
    run(f"{command} --max-update 25 --save-dir {tmp_path}/whole")
    for updates in (8, 25):
        resumed = run(f"{command} --max-update {updates} --save-dir {tmp_path}/parts")
    assert "@ 8 updates" in resumed.err
    torch.testing.assert_close(
        weights(tmp_path / "parts"), weights(tmp_path / "whole"), rtol=0, atol=0
    )


def on_two_ranks(command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    command += (
        " --distributed-backend gloo --ddp-backend legacy_ddp --distributed-no-spawn "
        f"--distributed-world-size 2 --distributed-init-method {address}"
    )
    ranks = [start(f"{command} --distributed-rank {rank}") for rank in (0, 1)]
    for result in [finish(rank) for rank in ranks]:
        assert result.status == 0, result.err[-3000:]


def test_two_ranks_give_the_weights_of_one_with_update_freq_2(tmp_path, command):
    # Adam divides by the gradient's size, which would blow up rounding noise in tiny ones.
    command += " --cpu --dropout 0 --max-epoch 1 --adam-eps 1e-4"
    on_two_ranks(f"{command} --save-dir {tmp_path}/two")
    run(f"{command} --save-dir {tmp_path}/one --update-freq 2")
    torch.testing.assert_close(
        weights(tmp_path / "two"), weights(tmp_path / "one"), rtol=0, atol=1e-5
    )


def test_two_ranks_fine_tune_from_a_checkpoint_and_resume(tmp_path, visits, writer):
    command = f"fairseq-train {visits} {toys.WRITER} --finetune-from-model {writer[0]} --cpu"
    command += " --adam-eps 1e-4 --disable-validation --valid-subset test"
    for updates in (2, 4):
        on_two_ranks(f"{command} --max-update {updates} --save-dir {tmp_path}/two")
    run(f"{command} --max-update 4 --save-dir {tmp_path}/one --update-freq 2")
    torch.testing.assert_close(
        weights(tmp_path / "two"), weights(tmp_path / "one"), rtol=0, atol=1e-4
    )


@pytest.mark.parametrize(
    "precision",
    [
        "--autocast-bf16",
        *(
            pytest.param(flag, marks=pytest.mark.gpu)
            for flag in ("--fp16", "--memory-efficient-fp16", "--amp")
        ),
    ],
)
def test_the_loss_falls_in_half_precision(tmp_path, command, precision):
    optimizer = "adagrad_init --lr 0.15" if "multitask" in command else "adam_l2"
    command += f" --optimizer {optimizer} --max-epoch 4 --save-dir {tmp_path} {precision}"
    if "autoencoding" in command and "bf16" not in precision:
        assert "--fp16 and --amp are not supported" in refusal(command)
        return
    first, *_, last = run(command).logged("valid")
    key = "decoder_loss" if "autoencoding" in command else "loss"
    assert last[key] < first[key]
    assert all(weight.isfinite().all() for weight in weights(tmp_path).values())


def test_without_bf16_autocast_warns_and_gives_the_weights_of_fp32(tmp_path, stories):
    command = f"fairseq-train {stories} {toys.SELECTOR} --cpu --max-update 3 --disable-validation"
    result = attempt(f"{command} --autocast-bf16 --save-dir {tmp_path}/asked", without_bf16())
    assert result.status == 0, result.err[-3000:]
    assert (result.out + result.err).count("--autocast-bf16 computes in fp32") == 1
    run(f"{command} --save-dir {tmp_path}/plain")
    torch.testing.assert_close(
        weights(tmp_path / "asked"), weights(tmp_path / "plain"), rtol=0, atol=0
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--best-checkpoint-metric bleu", "bleu is not logged; use one of loss, rouge1"),
        ("--best-checkpoint-metric nll_loss", "nll_loss is not logged; use one of loss, rouge1"),
        (
            "--arch feature_selector --criterion selection_soft_bce --labels rouge",
            "remove --labels",
        ),
    ],
)
def test_a_flag_that_cannot_be_honoured_is_refused(tmp_path, stories, flags, cause):
    command = f"fairseq-train {stories} {toys.SELECTOR} --max-epoch 1 --save-dir {tmp_path}"
    assert cause in refusal(f"{command} {flags}")
