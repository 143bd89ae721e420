"""Nothing is overwritten unasked, and a folder that is being replaced is never lost."""

import shutil
import signal

import pytest
from faults.sabotage import attempt, contents, ctrlsum, names, signalled

import toys
from commands import write_jsonl
from ctrlsum_plugin import InputError
from ctrlsum_plugin.storage.folders import new_folder, write_manifest
from ctrlsum_plugin.storage.splitting import CORPUS


@pytest.fixture
def split(tmp_path_factory, tmp_path):
    """A command that has already written the folder `d`."""
    corpus = write_jsonl(tmp_path_factory.mktemp("corpus") / "c.jsonl", toys.VISITS["test"])
    ctrlsum(command := f"split {corpus} --destdir {tmp_path}/d")
    return command


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize("shard", ["", "--num-shards 2 --shard-id 0"])
def test_overwrite_replaces_our_files_and_spares_the_users(tmp_path, prepare, shard):
    command = f"{prepare} --destdir {tmp_path}/d {shard}"
    ctrlsum(command)
    with pytest.raises(SystemExit, match="pass --overwrite"):
        ctrlsum(command)
    (tmp_path / "d/checkpoints").mkdir()
    (tmp_path / "d/checkpoints/checkpoint_best.pt").write_text("days of training")
    before = contents(tmp_path)
    with pytest.raises(SystemExit, match="d/checkpoints: not written by ctrlsum"):
        ctrlsum(f"{command} --overwrite")
    assert contents(tmp_path) == before
    shutil.rmtree(tmp_path / "d/checkpoints")
    ctrlsum(f"{command} --overwrite")
    assert names(tmp_path) == ["d"]


def test_a_file_that_arrives_during_the_run_is_spared(tmp_path, split):
    with (
        pytest.raises(InputError, match=r"notes\.txt: not written by ctrlsum"),
        new_folder(tmp_path / "d", CORPUS, overwrite=True),
    ):
        (tmp_path / "d/notes.txt").write_text("mine")
    assert (tmp_path / "d/notes.txt").read_text() == "mine" and names(tmp_path) == ["d"]


def test_a_second_run_is_kept_out(tmp_path, split):
    with new_folder(tmp_path / "d", CORPUS, overwrite=True) as folder:
        write_manifest(folder, CORPUS, {})
        second = attempt(f"ctrlsum {split} --overwrite")
    assert second.status == 1 and "another run is writing it" in second.err
    assert list(contents(tmp_path)) == ["d/ctrlsum.json"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_between_the_two_renames_loses_nothing(tmp_path, split, number):
    before = contents(tmp_path)
    fault = signalled("pathlib:Path.rename", 2, number)
    assert attempt(f"ctrlsum {split} --seed 2 --overwrite", fault).status in (130, -signal.SIGKILL)
    if number == signal.SIGINT:
        assert before.items() <= contents(tmp_path).items()
    with pytest.raises(SystemExit, match="already exists"):
        ctrlsum(split)
    assert before.items() <= contents(tmp_path).items()
    ctrlsum(f"{split} --overwrite")
    assert contents(tmp_path) == before


def test_killed_runs_leave_no_growing_litter(tmp_path, split):
    before, left = contents(tmp_path), []
    for _ in range(2):
        attempt(f"ctrlsum {split} --overwrite", signalled("pathlib:Path.write_text", 1))
        left.append(contents(tmp_path))
    assert left[0] == left[1] != before
    ctrlsum(f"{split} --overwrite")
    assert contents(tmp_path) == before and names(tmp_path) == ["d"]
