import os
from functools import partial

# Test processes run side by side, and their matrices are tiny.
os.environ["OMP_NUM_THREADS"] = "1"

import pytest
import torch
from hypothesis import settings

import backbones
import commands
import toys
from commands import run, write_jsonl
from entailers import save_checker
from sharing import made_once, trained_once

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out training and commands")
    parser.addoption("--rehearse", action="store_true", help="run the GPU tests that a CPU can")


def pytest_configure(config):
    if config.getoption("quick"):
        config.option.markexpr = "not fairseq and not slow"
        settings.register_profile("quickest", settings.default, max_examples=10)
        settings.load_profile("quickest")
        commands.start = lambda *_: pytest.skip("starts a command")


def pytest_ignore_collect(collection_path, config):
    """These folders are about training, and even importing them is slow."""
    training = {"autoencoder", "devices", "experiments", "faults", "plugin", "stored"}
    return (config.getoption("quick") and collection_path.name in training) or None


def pytest_runtest_setup(item):
    marker = item.get_closest_marker("gpu")
    is_rehearsed = marker and marker.kwargs.get("rehearsed") and item.config.getoption("rehearse")
    if marker and not is_rehearsed and not torch.cuda.is_available():
        pytest.skip("no CUDA device")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session", autouse=True)
def entailer(tmp_path_factory):
    """It comes before the first command, and so is in every command's environment."""
    os.environ["CTRLSUM_CHECKER"] = str(made_once(tmp_path_factory, "entailer", save_checker))


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """Tiny models' conversions would pile up in the user's own."""
    os.environ["CTRLSUM_CACHE"] = str(made_once(tmp_path_factory, "cache", str))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return made_once(tmp_path_factory, "encoder", partial(toys.save_encoder, seed=0))


def prepare(kind, corpora, flags, root):
    files = [
        f"--{name} {write_jsonl(root / f'{name}.jsonl', docs)}" for name, docs in corpora.items()
    ]
    run(f"ctrlsum prepare {kind} {' '.join(files)} --destdir {root / 'data'} {flags}")
    return root / "data"


@pytest.fixture(scope="session")
def stories(tmp_path_factory, encoder):
    """A prepared folder of `toys.story`."""
    flags = f"--encoder {encoder} --oracle rouge --precision fp32"
    return made_once(
        tmp_path_factory, "stories", partial(prepare, "extractive", toys.STORIES, flags)
    )


@pytest.fixture(scope="session")
def selector(tmp_path_factory, stories):
    """The checkpoint of a selector trained on `stories`, and its log."""
    flags = "--max-epoch 10 --control none --best-checkpoint-metric rouge1"
    return trained_once(tmp_path_factory, "selector", f"{stories} {toys.SELECTOR} {flags}")


@pytest.fixture(scope="session")
def visits(tmp_path_factory):
    """A prepared folder of `toys.visit`."""
    return made_once(tmp_path_factory, "visits", partial(prepare, "multitask", toys.VISITS, ""))


@pytest.fixture(scope="session")
def writer(tmp_path_factory, visits):
    """The checkpoint of a multi-task model trained on `visits`, and its log."""
    flags = "--max-epoch 8 --coverage-start 7 --paper-coverage --best-checkpoint-metric mean_score"
    return trained_once(tmp_path_factory, "writer", f"{visits} {toys.WRITER} {flags}")


@pytest.fixture(scope="session", params=backbones.FAMILIES)
def adapted(request, tmp_path_factory):
    """`backbones.Adapted`, for BART and then for T5."""
    return adapted_once(tmp_path_factory, request.param)


@pytest.fixture(scope="session")
def adapted_bart(tmp_path_factory):
    return adapted_once(tmp_path_factory, "bart")


def adapted_once(tmp_path_factory, family):
    def make(root):
        backbone = backbones.save_backbone(root / "backbone", family)
        data = prepare("multitask", backbones.TRIPS, f"--backbone {backbone}", root)
        flags = f"{backbones.TRAINING} {backbones.BUDGETS[family]}"
        log = run(f"fairseq-train {data} {flags} --save-dir {root}")
        checkpoint, model = root / "checkpoint_last.pt", root / "model"
        run(f"ctrlsum export {checkpoint} {model} --max-len-b headline=20,summary=20")
        return backbones.Adapted(family, backbone, data, checkpoint, log, model)

    return made_once(tmp_path_factory, f"adapted-{family}", make)
