"""An encoder is converted once, whatever befalls the cache, and then needs no network."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import toys
from commands import ROOT
from ctrlsum_plugin.backends import pretrained, torch_encoder
from ctrlsum_plugin.backends.engines import open_encoder
from ctrlsum_plugin.backends.int8 import cache as int8_cache
from ctrlsum_plugin.backends.int8 import conversion
from ctrlsum_plugin.storage.model_folder import BUNDLED
from ctrlsum_plugin.text.script_coverage import MULTILINGUAL_ENCODER

MODELS = ROOT / "tests/stored/format-2/models"


@pytest.fixture
def conversions(monkeypatch):
    names, convert = [], conversion.convert

    def counted(name, *rest):
        names.append(name)
        convert(name, *rest)

    monkeypatch.setattr(conversion, "convert", counted)
    return names


def vector(encoder):
    model = open_encoder(str(encoder), precision="int8")
    assert model.precision == "int8"
    return model.encode(["bar bas bat."]).vectors.tolist()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_it_is_converted_once_with_a_bar_in_a_terminal(
    encoder, conversions, capsys, monkeypatch, is_terminal
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    first = vector(encoder)
    assert ("to int8, once: 100%" in capsys.readouterr().err) == is_terminal
    assert vector(encoder) == first
    assert (len(conversions), capsys.readouterr().err) == (1, "")


def test_a_file_added_to_a_snapshot_costs_no_conversion(
    encoder, conversions, tmp_path, monkeypatch
):
    monkeypatch.setattr(pretrained, "HF_HUB_CACHE", tmp_path / "hub")
    snapshot = shutil.copytree(encoder, tmp_path / "hub/models--a--b/snapshots" / ("a" * 40))
    first = vector(snapshot)
    (snapshot / "merges.txt").write_text("#version: 0.2")
    assert (vector(snapshot), len(conversions)) == (first, 1)
    toys.save_encoder(snapshot, 5)
    assert vector(snapshot) != first


def test_runs_at_the_same_time_share_one_conversion(encoder, conversions):
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(vector, [encoder] * 3)
    assert others == [first, first] and len(conversions) == 1


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("damage", [flip_a_bit, os.remove, lambda path: os.truncate(path, 9)])
def test_any_damaged_file_is_made_again(encoder, cache, conversions, damage):
    """A run that is killed leaves the same: some file missing or cut short."""
    first = vector(encoder)
    files = [*cache.glob("*.json"), *cache.glob("*/*")]
    for count, path in enumerate(files, 2):
        damage(path)
        assert (vector(encoder), len(conversions)) == (first, count)
    assert len(files) == 4


def test_files_that_passed_are_read_again_only_once_they_change(
    encoder, cache, conversions, monkeypatch
):
    first, readings, plain = vector(encoder), [], int8_cache.checksums
    monkeypatch.setattr(int8_cache, "_SETTLING_SECONDS", -1)
    monkeypatch.setattr(int8_cache, "checksums", lambda folder: readings.append(1) or plain(folder))
    assert ([vector(encoder), vector(encoder)], len(readings)) == ([first, first], 1)
    (graph,) = cache.glob("*/model.onnx")
    before = graph.stat()
    flip_a_bit(graph)
    os.utime(graph, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (vector(encoder), len(conversions)) == (first, 2)


def test_a_folder_whose_weights_change_is_converted_again(tmp_path, cache):
    before, after = (vector(toys.save_encoder(tmp_path / "mine", seed)) for seed in (1, 2))
    assert before != after and len(list(cache.glob("*/model.onnx"))) == 1


def test_with_nowhere_to_write_torch_runs_it(encoder, cache, caplog):
    cache.write_text("a file where the folder should be")
    assert open_encoder(str(encoder), precision="int8").precision != "int8"
    assert "set CTRLSUM_CACHE" in caplog.text


def test_a_model_that_we_name_is_fetched_at_its_revision(tmp_path, monkeypatch, encoder):
    asked, load = [], torch_encoder._from_pretrained

    def from_the_hub(name, dtype, revision):
        asked.append(revision)
        return load(str(encoder), dtype)

    monkeypatch.setattr(pretrained, "HF_HUB_CACHE", tmp_path)
    monkeypatch.setattr(torch_encoder, "_from_pretrained", from_the_hub)
    bundled = json.loads((BUNDLED / "ctrlsum.json").read_bytes())["encoder"]
    for name in (bundled, MULTILINGUAL_ENCODER, "google-bert/bert-base-uncased"):
        open_encoder(name)
    assert [len(revision) for revision in asked] == [40, 40, 40]


# Any use of a socket ends the process, so no library can catch it and try again.
GUARDED = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(3))
from ctrlsum_plugin.cli.main import main
main(sys.argv[1:])
heavy = {"torch", "transformers", "fairseq", "scipy", "sklearn", "nltk", "onnx"}
print(sorted(heavy & set(sys.modules)), os.environ["ORT_DISABLE_TELEMETRY"])
"""


@pytest.mark.slow
def test_a_downloaded_encoder_needs_no_request_and_then_no_torch(tmp_path):
    """It has only `vocab.txt`, as older models have, and no `tokenizer.json`."""
    model = MODELS / "term_selector"
    snapshot = tmp_path / "hub/models--some--encoder/snapshots" / ("a" * 40)
    shutil.copytree(MODELS / "feature_selector/encoder", snapshot)
    vocabulary = json.loads((snapshot / "tokenizer.json").read_bytes())["model"]["vocab"]
    (snapshot / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
    (snapshot / "tokenizer.json").unlink()
    (snapshot.parents[1] / "refs").mkdir()
    (snapshot.parents[1] / "refs/main").write_text(snapshot.name)

    flags = f"summarize --model {model} --encoder some/encoder --precision int8"
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub")}
    del environment["ORT_DISABLE_TELEMETRY"]
    cold, warm = (
        subprocess.run(
            [sys.executable, "-c", GUARDED, *flags.split()],
            input="Bar bas bat.",
            capture_output=True,
            text=True,
            cwd=ROOT,
            env=environment,
        )
        for _ in range(2)
    )
    assert cold.stdout.startswith("Bar bas bat.\n"), (cold.returncode, cold.stderr)
    assert (warm.stdout, warm.stderr) == ("Bar bas bat.\n[] 1\n", "")
