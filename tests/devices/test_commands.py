"""What the commands do about GPUs, shown with ones that are only pretended."""

import socket

import pytest
import torch
from devices.pretence import full_gpu, gpus, telling_of_tf32
from faults.sabotage import attempt

import toys
from commands import finish, refusal, run, start
from ctrlsum_plugin.storage.checkpoints import read_checkpoint

pytestmark = pytest.mark.fairseq


@pytest.fixture
def train(tmp_path, stories):
    flags = f"--max-update 2 --disable-validation --save-dir {tmp_path}"
    return f"fairseq-train {stories} {toys.SELECTOR} {flags}"


def test_cpu_starts_one_rank_and_leaves_the_gpus_alone(train):
    result = attempt(f"{train} --cpu --clip-norm 1", gpus(4), telling_of_tf32())
    assert result.status == 0, result.err[-3000:]
    assert "training on 1 devices" in result.out + result.err
    assert "rnn in" in result.out and "rnn in tf32" not in result.out


def test_cpu_ranks_that_nothing_would_start_are_refused(train):
    assert "with torchrun" in refusal(f"{train} --cpu --distributed-world-size 3")


def test_fairseq_refuses_a_card_that_is_too_old(stories, selector):
    command = f"fairseq-generate {stories} --task conditional_extraction --path {selector[0]}"
    result = attempt(command, gpus(1, (6, 1)))
    assert result.status == 1 and "Traceback" not in result.err
    assert "no kernels for the Card (compute capability 6.1)" in result.err.splitlines()[-1]


def test_a_full_gpu_is_one_line(tmp_path, stories, selector, encoder):
    commands = {
        "torch:zeros": f"ctrlsum prepare extractive --test {stories}/test.jsonl "
        f"--encoder {encoder} --destdir {tmp_path}/d",
        "torch.nn:LSTM.forward": f"fairseq-generate {stories} --task conditional_extraction "
        f"--path {selector[0]}",
    }
    for function, command in commands.items():
        result = attempt(command, full_gpu(function))
        assert result.status == 1 and "Traceback" not in result.err
        assert "GPU ran out of memory; lower --batch-size" in result.err.splitlines()[-1]


def test_c10d_finds_unused_parameters_and_gives_the_weights_of_one_rank(tmp_path, visits):
    # The coverage weights are idle at first, and then others are.
    command = (
        f"fairseq-train {visits} {toys.WRITER} --cpu --coverage-start 0.2 --max-update 4 "
        "--paper-coverage --adam-eps 1e-4 --disable-validation"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    together = (
        f"{command} --save-dir {tmp_path}/two --find-unused-parameters "
        f"--distributed-world-size 2 --distributed-init-method {address}"
    )
    for result in [*map(finish, [start(f"{together} --distributed-rank {n}") for n in (0, 1)])]:
        assert result.status == 0, result.err[-3000:]
    run(f"{command} --save-dir {tmp_path}/one --update-freq 2")
    two, one = (
        read_checkpoint(tmp_path / n / "checkpoint_last.pt").weights for n in ("two", "one")
    )
    torch.testing.assert_close(two, one, rtol=0, atol=1e-5)
