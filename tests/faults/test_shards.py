"""`ctrlsum prepare --num-shards` and `ctrlsum prepare merge`."""

import shutil

import pytest
from faults.sabotage import contents, ctrlsum, names

import toys
from commands import write_jsonl
from ctrlsum_plugin import InputError
from ctrlsum_plugin.extraction.store import ExtractiveFolder

pytestmark = pytest.mark.usefixtures("chunked")


def shards(folder, prepare, total):
    for number in range(total):
        ctrlsum(f"{prepare} --num-shards {total} --shard-id {number} --destdir {folder}/{number}")
    return [folder / str(number) for number in range(total)]


def merge(folders, destination):
    ctrlsum(f"prepare merge {' '.join(map(str, folders))} --destdir {destination}")


@pytest.mark.parametrize("total", [3, 14], ids=["three", "more than there are chunks"])
def test_shards_together_give_exactly_the_whole(tmp_path, prepare, unbroken, total):
    folders = shards(tmp_path, prepare, total)
    merge(reversed(folders), tmp_path / "d")
    assert contents(tmp_path / "d") == unbroken
    largest = max(len(contents(folder).get("train.jsonl", b"")) for folder in folders)
    assert largest < len(unbroken["train.jsonl"]) / 2


def test_each_shard_learns_the_same_sentencepiece_model(tmp_path):
    corpus = write_jsonl(tmp_path / "c.jsonl", toys.VISITS["valid"])
    prepare = f"prepare multitask --train {corpus} --tokenizer sentencepiece --vocab-size 80"
    ctrlsum(f"{prepare} --destdir {tmp_path}/whole")
    merge(shards(tmp_path, prepare, 2), tmp_path / "d")
    assert contents(tmp_path / "d") == contents(tmp_path / "whole")


def test_shards_that_do_not_make_a_whole_are_named(tmp_path, prepare):
    first, second, third = shards(tmp_path, prepare, 3)
    corpus = write_jsonl(tmp_path / "other.jsonl", toys.VISITS["test"])
    ctrlsum(f"{prepare} --test {corpus} --num-shards 3 --shard-id 1 --destdir {tmp_path}/other")
    ctrlsum(f"{prepare} --num-shards 2 --shard-id 1 --destdir {tmp_path}/half")
    cut = shutil.copytree(second, tmp_path / "cut")
    (cut / "train.jsonl").write_bytes((second / "train.jsonl").read_bytes()[:-1])
    before = names(tmp_path)
    for middle, cause in [
        ([], "none of the folders is --shard-id 1; give all 3"),
        ([second, first], f"{first}: is shard 0, and so is {first}"),
        ([tmp_path / "other"], "other: was prepared with another --test corpus"),
        ([tmp_path / "half"], "half: was prepared with another --num-shards"),
        ([cut], "cut/train.jsonl: missing or cut short"),
        ([tmp_path / "nowhere"], "nowhere: no such folder"),
    ]:
        with pytest.raises(SystemExit, match=cause):
            merge([first, *middle, third], tmp_path / "d")
    assert names(tmp_path) == before
    with pytest.raises(InputError, match="is only a shard; join them with `ctrlsum prepare merge`"):
        ExtractiveFolder(first)


@pytest.mark.parametrize("flags", ["--num-shards 2", "--num-shards 2 --shard-id 2", "--shard-id 1"])
def test_a_shard_must_be_one_of_the_number(tmp_path, flags):
    with pytest.raises(SystemExit, match="needs a --shard-id from 0 to"):
        ctrlsum(f"prepare extractive --test c.jsonl --destdir {tmp_path}/d {flags}")
