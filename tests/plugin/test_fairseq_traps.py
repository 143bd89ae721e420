"""The ways in which fairseq surprises a plugin. The commands' own tests cover the rest."""

import argparse
import os
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import ctrlsum_plugin
from commands import ROOT, USER_DIR
from ctrlsum_plugin.core.batching import batches_of

pytestmark = pytest.mark.fairseq


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_importing_the_package_imports_no_fairseq_and_no_torch():
    code = "import sys, ctrlsum_plugin.cli.main; print(*{'fairseq', 'torch'} & set(sys.modules))"
    assert python(code) == []


def test_registering_twice_keeps_logging_quiet_loading_safe_and_torchaudio_out():
    code = """
import argparse, io, logging, sys, torch, fairseq, ctrlsum_plugin
sys.modules["torchaudio"] = None
ctrlsum_plugin.register()
ctrlsum_plugin.register()
file = io.BytesIO()
torch.save(argparse.Namespace(a=7), file)
file.seek(0)
print(logging.getLogger().level > logging.DEBUG, torch.load(file, weights_only=True).a)
"""
    assert python(code) == ["True", "7"]


def test_the_installed_commands_work_from_anywhere(tmp_path, stories, selector):
    def command(name, *arguments):
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        argv = [Path(sys.executable).with_name(name), *arguments]
        return subprocess.run(argv, capture_output=True, text=True, cwd=tmp_path, env=environment)

    user_dir = command("ctrlsum", "user-dir").stdout.strip()
    flags = ["--user-dir", user_dir, "--task", "conditional_extraction", "--path", selector[0]]
    done = command("fairseq-generate", stories, *flags)
    assert done.stdout.count("\nD-") == 20 and "DEBUG" not in done.stderr
    done = command("fairseq-generate", stories, *flags, "--control", "loud")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith("ctrlsum: error: unknown control code 'loud'")


@pytest.mark.parametrize("parser", ["training", "generation", "interactive_generation"])
def test_no_flag_of_ours_is_swallowed_by_one_of_fairseqs(parser, monkeypatch):
    ctrlsum_plugin.register()
    from fairseq import options
    from fairseq.criterions import CRITERION_DATACLASS_REGISTRY as CRITERIONS
    from fairseq.models import MODEL_DATACLASS_REGISTRY as MODELS
    from fairseq.models import MODEL_REGISTRY
    from fairseq.tasks import TASK_DATACLASS_REGISTRY as TASKS

    monkeypatch.setattr(sys, "argv", ["fairseq"])
    theirs = getattr(options, f"get_{parser}_parser")()
    if parser == "generation":
        MODEL_REGISTRY["wav2vec2"].add_args(theirs)
    registries = [TASKS, MODELS, CRITERIONS] if parser == "training" else [TASKS]
    flags = [
        {
            f"--{item.name.replace('_', '-')}"
            for config in registry.values()
            if config.__module__.startswith(USER_DIR.name)
            for item in fields(config)
            if item.name != "_name"
        }
        for registry in registries
    ]
    ours = set().union(*flags)
    assert "--control" in ours and len(ours) == sum(map(len, flags))
    assert not ours & theirs._option_string_actions.keys()


@given(st.lists(st.integers(0, 30), max_size=40), st.none() | st.integers(1, 60), st.integers(1, 9))
def test_batching_loses_nothing_and_keeps_its_limits(sizes, max_tokens, max_documents):
    batches = list(batches_of(np.arange(len(sizes)), np.array(sizes), max_tokens, max_documents))
    assert [index for batch in batches for index in batch] == list(range(len(sizes)))
    for batch in batches:
        assert 1 <= len(batch) <= max_documents
        if max_tokens and len(batch) > 1:
            assert len(batch) * max(sizes[index] for index in batch) <= max_tokens


def test_a_book_is_not_batched_with_articles():
    sizes = [30] * 5 + [5000] + [30] * 5
    assert list(batches_of(range(11), sizes, None, 64)) == [[0, 1, 2, 3, 4], [5, 6], [7, 8, 9, 10]]


def stepped(name, gradient, **settings):
    ctrlsum_plugin.register()
    from fairseq.optim import build_optimizer

    weight = torch.nn.Parameter(torch.tensor([2.0]))
    optimizer = build_optimizer(argparse.Namespace(optimizer=name, lr=[0.1], **settings), [weight])
    weight.grad = torch.tensor([gradient])
    optimizer.step()
    return weight.item()


def test_adam_l2_adds_the_decay_to_the_gradient():
    # -0.5 + 0.5 * 2 is positive, and Adam's first step is the rate against the gradient's sign.
    assert stepped("adam_l2", -0.5, weight_decay=0.5) == pytest.approx(2 - 0.1)


def test_adagrad_init_starts_from_its_accumulator():
    assert stepped("adagrad_init", 3.0, initial_accumulator=16.0) == pytest.approx(2 - 0.1 * 3 / 5)


def test_amp_steps_by_the_true_gradient():
    ctrlsum_plugin.register()
    from fairseq.optim import build_optimizer
    from fairseq.optim.amp_optimizer import AMPOptimizer

    weight = torch.nn.Parameter(torch.tensor([2.0]))
    settings = argparse.Namespace(optimizer="sgd", lr=[0.1], momentum=0, weight_decay=0)
    amp = AMPOptimizer.__new__(AMPOptimizer)
    amp.fp32_optimizer, amp.min_loss_scale = build_optimizer(settings, [weight]), 1e-4
    amp._grad_scaler = torch.amp.GradScaler("cpu", init_scale=128)
    amp.backward((3 * weight).sum())
    amp.clip_grad_norm(0)
    amp.step()
    assert weight.item() == pytest.approx(2 - 0.1 * 3)
