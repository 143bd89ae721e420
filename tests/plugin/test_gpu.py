"""Every stage gives on a GPU what it gives on a CPU."""

import numpy as np
import pytest
import torch

import backbones
import toys
from commands import run, write_jsonl
from ctrlsum_plugin.backends.hardware import pick_device
from ctrlsum_plugin.backends.lstm import Lstm
from ctrlsum_plugin.extraction.store import ExtractiveFolder
from ctrlsum_plugin.storage.checkpoints import read_checkpoint

pytestmark = [pytest.mark.gpu(rehearsed=True), pytest.mark.fairseq]


def test_prepare(tmp_path, stories, encoder):
    flags = f"--destdir {tmp_path}/d --encoder {encoder} --oracle rouge --precision fp32 --cpu"
    run(f"ctrlsum prepare extractive --test {stories}/test.jsonl {flags}")
    gpu, cpu = (ExtractiveFolder(path).split("test") for path in (stories, tmp_path / "d"))
    np.testing.assert_allclose(gpu.vectors, cpu.vectors, atol=2e-3)
    assert (gpu.rows["semantic"] == cpu.rows["semantic"]).all()


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        ("stories", toys.SELECTOR),
        ("stories", f"{toys.SELECTOR} --arch feature_selector --criterion selection_soft_bce"),
        ("stories", f"{toys.SELECTOR} --arch term_selector --criterion term_bce --word-dropout 0"),
        ("stories", toys.AUTOENCODER),
        ("visits", toys.WRITER),
    ],
    ids=["selector", "features", "terms", "autoencoder", "writer"],
)
def test_training(request, tmp_path, data, flags):
    command = f"fairseq-train {request.getfixturevalue(data)} {flags} --dropout 0 --max-update 3"
    weights = []
    for name, flag in (("gpu", "--distributed-world-size 1"), ("cpu", "--cpu")):
        log = run(f"{command} --adam-eps 1e-2 --save-dir {tmp_path}/{name} {flag}")
        assert ("CUDA enviroments" in log.err + log.out) == (
            name == "gpu" and torch.cuda.is_available()
        )
        weights.append(read_checkpoint(tmp_path / name / "checkpoint_last.pt").weights)
    torch.testing.assert_close(*weights, rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("data", "model", "task"),
    [
        ("stories", "selector", "conditional_extraction"),
        ("visits", "writer", "multitask_summarization"),
    ],
)
def test_generate_and_summarize(request, tmp_path, data, model, task):
    data, (checkpoint, _) = map(request.getfixturevalue, (data, model))
    command = f"fairseq-generate {data} --task {task} --path {checkpoint}"
    wanted = run(f"{command} --cpu").lines("D")
    assert run(command).lines("D") == wanted
    for precision in ("--fp16", "--amp", "--autocast-bf16"):
        # Half precision may break a near tie the other way.
        same = run(f"{command} {precision}").lines("D").items() & wanted.items()
        assert len(same) >= 0.9 * len(wanted)
    run(f"ctrlsum export {checkpoint} {tmp_path}/m")
    flags = f"--model {tmp_path}/m --precision fp32 --format jsonl"
    records = run(f"ctrlsum summarize {data}/test.jsonl {flags}")
    assert dict(enumerate(" ".join(item["summary"]) for item in records.json_lines())) == wanted


@pytest.mark.parametrize("family", backbones.FAMILIES)
def test_a_pretrained_generator(tmp_path, family):
    backbone = backbones.save_backbone(tmp_path / "backbone", family)
    splits = (
        f"--{x} {write_jsonl(tmp_path / f'{x}.jsonl', y)}" for x, y in backbones.TRIPS.items()
    )
    run(
        f"ctrlsum prepare multitask {' '.join(splits)} --backbone {backbone} --destdir {tmp_path}/d"
    )
    flags = "--no-schedule --lr 1e-2 --max-epoch 2 --autocast-bf16 --distributed-world-size 1"
    log = run(f"fairseq-train {tmp_path}/d {backbones.MODEL} {flags} --save-dir {tmp_path}")
    first, last = log.logged("valid")
    assert last["loss"] < first["loss"]
    command = (
        f"fairseq-generate {tmp_path}/d --task multitask_summarization --max-len-b 12 "
        f"--path {tmp_path}/checkpoint_last.pt"
    )
    found, wanted = (run(f"{command} {flag}").lines("D") for flag in ("", "--cpu"))
    assert len(found.items() & wanted.items()) >= 18


@torch.no_grad()
def test_an_lstm_over_more_steps_than_cudnn_takes():
    lstm, inputs, device = Lstm(8, 8), torch.randn(1, 70_000, 8), pick_device()
    wanted, _ = lstm(inputs)
    # TF32 would miss by about 1e-4.
    found, _ = lstm.to(device)(inputs.to(device))
    torch.testing.assert_close(found.cpu(), wanted, atol=1e-5, rtol=0)
