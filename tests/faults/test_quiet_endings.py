"""Ctrl-C and a closed pipe. The installed commands show what Python itself adds as it exits."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from faults.sabotage import STORED, attempt, in_a_child_process, output_to, signalled

import toys
from commands import USER_DIR


def installed(command, **streams):
    name, *arguments = shlex.split(command)
    return subprocess.Popen(
        [Path(sys.executable).with_name(name), *arguments],
        text=True,
        start_new_session=True,
        # A test run in the background inherits SIGINT as ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
    )


def is_quiet(text):
    return not any(word in text for word in ("Traceback", "Error", "Interrupt", "error"))


def test_ctrlsum_ends_quietly_on_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with installed("ctrlsum user-dir", stdout=writer) as process:
        os.close(writer)
        assert process.stderr.read() == ""
    assert process.returncode == 141


def test_a_closed_standard_output_gets_one_line():
    command = f"{sys.executable} -m ctrlsum_plugin user-dir >&-"
    ended = subprocess.run(command, shell=True, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 1 and ended.stderr.count("\n") == 1
    assert "standard output is closed" in ended.stderr


def test_ctrlsum_ends_quietly_on_ctrl_c_as_it_starts():
    fault = signalled("ctrlsum_plugin.cli.main:import_module", 1, signal.SIGINT)
    result = attempt("ctrlsum user-dir", fault)
    assert (result.status, result.err) == (130, "")


@pytest.mark.fairseq
@pytest.mark.parametrize("ending", ["Ctrl-C", "closed pipe"])
def test_training_ends_quietly_with_its_data_loaders(tmp_path, stories, ending):
    flags = f"--user-dir {USER_DIR} --save-dir {tmp_path} --log-interval 1 --num-workers 1"
    with installed(f"fairseq-train {stories} {toys.SELECTOR} {flags} --max-epoch 500") as process:
        assert any("| train_inner |" in line for line in process.stdout)
        if ending == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
            assert is_quiet(process.stdout.read())
        process.stdout.close()
        assert is_quiet(errors := process.stderr.read()), errors
    assert process.returncode == (130 if ending == "Ctrl-C" else 141)


@pytest.mark.fairseq
@pytest.mark.parametrize("name", ["fairseq-generate", "fairseq-interactive"])
def test_generation_ends_quietly(name):
    path = STORED / "checkpoints/multitask_pointer_generator.pt"
    command = f"{name} {STORED}/multitask --task multitask_summarization --path {path} --nbest 5"
    command += " --gen-subset train"
    step = signalled("fairseq.utils:post_process_prediction", 2, signal.SIGINT)
    for fault, status in ((step, 130), (output_to(None), 141)):
        result = attempt(command, fault, stdin="Mayor Bar went to the bank.\n" * 20)
        assert result.status == status and is_quiet(result.err), result.err[-2000:]


@pytest.mark.fairseq
def test_a_mistake_that_a_child_process_finds_gets_one_line(tmp_path):
    command = f"fairseq-train {tmp_path}/d {toys.SELECTOR} --save-dir {tmp_path}"
    result = attempt(command, in_a_child_process())
    assert result.status == 1 and "Traceback" not in result.err
    assert result.err.splitlines()[-1].startswith(f"ctrlsum: error: {tmp_path}/d: no such folder")
