"""A full disk gives one line, and harms nothing that is already there."""

import shutil
from pathlib import Path

import pytest
from faults.sabotage import (
    STORED,
    attempt,
    contents,
    ctrlsum,
    disk_fills,
    full_disk,
    names,
    output_to,
)

import toys
from commands import write_jsonl

ADVICE = "File too large; make room and run this again"


def fails_for_want_of_room(command, room, place):
    with full_disk(room), pytest.raises(SystemExit) as ended:
        ctrlsum(command)
    assert str(ended.value) == f"ctrlsum: error: {place}: {ADVICE}"


@pytest.mark.usefixtures("chunked")
def test_prepare_goes_on_once_there_is_room(tmp_path, prepare, unbroken, caplog):
    command = f"{prepare} --destdir {tmp_path}/d --overwrite"
    ctrlsum(command)
    fails_for_want_of_room(command, len(unbroken["train.jsonl"]) - 1, tmp_path / "d")
    assert contents(tmp_path / "d") == unbroken
    ctrlsum(command)
    assert "going on from" in caplog.text
    assert contents(tmp_path / "d") == unbroken and names(tmp_path) == ["d"]


def test_split(tmp_path):
    corpus = write_jsonl(tmp_path / "c.jsonl", toys.VISITS["test"])
    ctrlsum(command := f"split {corpus} --destdir {tmp_path}/d --overwrite")
    before = contents(tmp_path)
    fails_for_want_of_room(f"{command} --seed 2", 1000, tmp_path / "d")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["encoder/config.json", "encoder/model.safetensors"])
def test_export(tmp_path, selector, name):
    ctrlsum(command := f"export {selector[0]} {tmp_path}/d --overwrite")
    before = contents(tmp_path)
    fails_for_want_of_room(command, len(before[f"d/{name}"]) - 1, tmp_path / "d")
    assert contents(tmp_path) == before


def test_relabel(tmp_path):
    data = shutil.copytree(STORED / "extractive", tmp_path / "data")
    command = f"relabel {data} --autoencoder {STORED}/checkpoints/adversarial_autoencoder.pt"
    command += " --assignment paper"
    before = contents(data)
    for room in (100, 800):
        fails_for_want_of_room(command, room, data / "relabelled")
        assert contents(data) == before


@pytest.mark.fairseq
def test_training(tmp_path, stories, selector):
    last = Path(shutil.copy(selector[0], tmp_path))
    command = f"fairseq-train {stories} {toys.SELECTOR} --max-epoch 11 --save-dir {tmp_path}"
    result = attempt(f"{command} --disable-validation", disk_fills(last.stat().st_size // 2))
    assert result.status == 1 and "Traceback" not in result.out + result.err
    assert result.err.endswith(f"ctrlsum: error: {last}: {ADVICE}\n")
    assert contents(tmp_path) == {last.name: selector[0].read_bytes()}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
def test_standard_output():
    result = attempt("ctrlsum user-dir", output_to("/dev/full"))
    assert (result.status, result.err) == (1, "ctrlsum: error: No space left on device\n")
