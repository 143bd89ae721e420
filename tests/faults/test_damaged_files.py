"""Each file that we write, damaged in turn, is named as the cause; none is ever run as code.

The files are copies of the tiny stored ones.
"""

import argparse
import gc
import json
import pickle
import shutil
from functools import reduce
from operator import getitem

import pytest
import torch
from faults.sabotage import STORED, ctrlsum
from safetensors.torch import load_file

import ctrlsum_plugin
import toys
from commands import refusal, run
from ctrlsum_plugin import InputError
from ctrlsum_plugin.extraction.store import ExtractiveFolder
from ctrlsum_plugin.storage.checkpoints import STATE_KEY, read_checkpoint

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
SELECTOR, WRITER = "models/feature_selector", "models/multitask_pointer_generator"
CHECKPOINT = STORED / "checkpoints/bilstm_selector.pt"
GENERATE = f"fairseq-generate {STORED}/extractive --task conditional_extraction --path"


def use_extractive(path):
    folder = ExtractiveFolder(path)
    return folder.encoding(), [
        (split.texts(1), split[1].oracle_code(folder.oracle), split.relabelled_codes().tolist())
        for split in map(folder.split, ("train", "test"))
    ]


def use_multitask(path):
    from ctrlsum_plugin.generation.store.folder import MultitaskFolder

    folder = MultitaskFolder(path)
    encoded = folder.preprocessor.encode(
        "The bank.", dict.fromkeys(folder.preprocessor.outputs, "sport")
    )
    return encoded, [split.example(1) for split in map(folder.split, ("train", "test"))]


def use_model(path):
    return ctrlsum_plugin.load(path, cpu=True).summarize("Mayor Bar went to the bank. Bar bas.")


USES = {
    "extractive": use_extractive,
    "multitask": use_multitask,
    SELECTOR: use_model,
    WRITER: use_model,
}


# fairseq itself reads a multi-task folder's dictionary and ids.
@pytest.fixture(
    params=["extractive", pytest.param("multitask", marks=pytest.mark.fairseq), SELECTOR, WRITER]
)
def stored(request, tmp_path):
    """A folder of each kind, and a function that uses all of it."""
    return shutil.copytree(STORED / request.param, tmp_path / "copy"), USES[request.param]


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_file_that_is_cut_short_or_missing_is_named(stored):
    folder, use = stored
    # No command reads clusters.npz: it is there for plots.
    files = [path for path in folder.rglob("*.*") if path.name != "clusters.npz"]
    for path in files:
        whole = path.read_bytes()
        for size in (max(0, len(whole) - 5), len(whole) // 2, 0, None):
            path.unlink() if size is None else path.write_bytes(whole[:size])
            with pytest.raises(InputError) as refused:
                use(folder)
            assert path.name in str(refused.value) and "\n" not in str(refused.value)
        path.write_bytes(whole)
    assert len(files) > 1 and use(folder)
    gc.collect()


def key_paths(value):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield [key]
        # A missing length limit is found only when a text is encoded.
        if key != "limits":
            yield from ([key, *rest] for rest in key_paths(inner))


def test_a_manifest_that_lacks_a_key_is_named_unless_nothing_needs_it(stored):
    folder, use = stored
    path, wanted = folder / "ctrlsum.json", use(folder)
    whole, refusals = path.read_text(), 0
    for *parents, key in key_paths(json.loads(whole)):
        manifest = json.loads(whole)
        del reduce(getitem, parents, manifest)[key]
        path.write_text(json.dumps(manifest))
        try:
            assert use(folder) == wanted, key
        except InputError as error:
            assert str(error).startswith(str(folder))
            refusals += 1
    assert refusals > 5


@pytest.mark.parametrize(
    ("version", "cause"), [(99, "has format version 99, newer than ours"), ("1", "damaged")]
)
def test_a_folder_of_another_version_is_refused(stored, version, cause):
    folder, use = stored
    edit_json(folder / "ctrlsum.json", format_version=version)
    with pytest.raises(InputError, match=cause):
        use(folder)


@pytest.mark.fairseq
def test_files_of_another_folder_are_named(tmp_path):
    folder = shutil.copytree(STORED / "multitask", tmp_path / "multitask")
    for suffix in ("bin", "idx"):
        shutil.copy(folder / f"train.headline.{suffix}", folder / f"test.headline.{suffix}")
    with pytest.raises(InputError, match=r"test\.headline\.idx: is another folder's"):
        use_multitask(folder)
    folder = shutil.copytree(STORED / "extractive", tmp_path / "extractive")
    (folder / "test.sizes").write_bytes(bytes([3, 0, 0, 0]) * 2)
    with pytest.raises(InputError, match=r"test\.sizes: is another folder's"):
        use_extractive(folder)
    folder = shutil.copytree(STORED / WRITER, tmp_path / "model")
    shutil.copy(STORED / SELECTOR / "model.safetensors", folder)
    with pytest.raises(InputError, match=r"model\.safetensors: .* another model's"):
        use_model(folder)


@pytest.mark.fairseq
def test_another_dictionary_encoder_or_task_is_named(tmp_path):
    folder = shutil.copytree(STORED / "multitask", tmp_path / "multitask")
    words = (folder / "dict.txt").read_text().splitlines(keepends=True)
    (folder / "dict.txt").write_text("".join(reversed(words)))
    with pytest.raises(InputError, match=r"dict\.txt: .* not the dictionary this folder was"):
        use_multitask(folder)
    other = toys.save_encoder(tmp_path / "other", seed=1)
    with pytest.raises(InputError, match=r"needs the encoder 'toy-encoder' .* has other weights"):
        ctrlsum_plugin.load(STORED / SELECTOR, encoder=str(other), cpu=True)
    with pytest.raises(SystemExit, match="was trained for --task conditional_extraction"):
        ctrlsum(f"relabel {STORED}/extractive --autoencoder {CHECKPOINT}")
    with pytest.raises(InputError, match="is a folder of kind 'multitask'"):
        use_extractive(folder)


def test_relabel_names_an_autoencoder_that_does_not_fit(tmp_path):
    path = STORED / "checkpoints/adversarial_autoencoder.pt"
    folder = shutil.copytree(STORED / "extractive", tmp_path / "copy")
    with pytest.raises(SystemExit, match=r"fewer distinct latents .* autoencoder.sh"):
        ctrlsum(f"relabel {folder} --autoencoder {path} --clusters 99")
    edit_json(folder / "ctrlsum.json", encoder="other", fingerprint="0")
    with pytest.raises(SystemExit, match=r"encoder 'toy-encoder', but .* holds those of 'other'"):
        ctrlsum(f"relabel {folder} --autoencoder {path}")


@pytest.fixture
def state():
    torch.serialization.add_safe_globals([argparse.Namespace])
    return torch.load(CHECKPOINT, weights_only=True)


@pytest.mark.parametrize("size", [0, 3, 1000, -1])
def test_a_checkpoint_that_is_cut_short_is_named(tmp_path, size):
    (tmp_path / "c.pt").write_bytes(CHECKPOINT.read_bytes()[:size])
    with pytest.raises(InputError, match=r"c\.pt: cut short"):
        read_checkpoint(tmp_path / "c.pt")


def zero_the_middle(path):
    whole = path.read_bytes()
    start, size = len(whole) // 2, len(whole) // 8
    path.write_bytes(whole[:start] + bytes(size) + whole[start + size :])


@pytest.mark.parametrize("arch", ["bilstm_selector", "multitask_pointer_generator"])
def test_a_checkpoint_whose_middle_is_zeroed_is_named(tmp_path, arch):
    path = tmp_path / "c.pt"
    shutil.copy(STORED / f"checkpoints/{arch}.pt", path)
    zero_the_middle(path)
    with pytest.raises(InputError, match=r"c\.pt: .*damaged .* checksum"):
        read_checkpoint(path)


def test_a_model_file_whose_middle_is_zeroed_is_named(tmp_path, selector):
    ctrlsum(f"export {selector[0]} {tmp_path}/m")
    for name in ("model.safetensors", "encoder/model.safetensors"):
        whole = (path := tmp_path / "m" / name).read_bytes()
        zero_the_middle(path)
        with pytest.raises(InputError, match=f"m/{name}: .*damaged .* checksum"):
            use_model(tmp_path / "m")
        path.write_bytes(whole)
    assert use_model(tmp_path / "m").sentences


@pytest.mark.fairseq
def test_a_newer_checkpoint_or_a_strangers_is_named(tmp_path, state):
    state["task_state"][STATE_KEY]["format_version"] = 99
    torch.save(state, path := tmp_path / "c.pt")
    assert "c.pt: has format version 99, newer than ours" in refusal(f"{GENERATE} {path}")
    for other in (state["model"], torch.ones(2), [], {**state, "task_state": {}}):
        torch.save(other, path)
        with pytest.raises(SystemExit, match=r"c\.pt: not a ctrlsum checkpoint"):
            ctrlsum(f"export {path} {tmp_path}/m")


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.fairseq
def test_no_command_unpickles_code_from_a_checkpoint(tmp_path, state):
    torch.save({**state, "extra": Payload(tmp_path / "ran")}, path := tmp_path / "c.pt")
    for command in (
        f"export {path} {tmp_path}/m",
        f"relabel {STORED}/extractive --autoencoder {path}",
    ):
        with pytest.raises(SystemExit, match="holds more than weights"):
            ctrlsum(command)
    flags = "--task conditional_extraction --arch bilstm_selector --batch-size 8"
    train = f"fairseq-train {STORED}/extractive {flags} --save-dir {tmp_path}"
    assert "holds more than weights" in refusal(f"{train} --continue-once {path}")
    assert not (tmp_path / "ran").exists()


@pytest.mark.fairseq
def test_a_checkpoints_settings_are_not_evaluated(tmp_path, state):
    """fairseq's language model passes this setting to `eval`."""
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    state["cfg"]["model"] = {
        "_name": "transformer_lm",
        "adaptive_input": True,
        "adaptive_input_cutoff": code,
        **{"tokens_per_sample": 1, "max_target_positions": 1, "add_bos_token": False, "tpu": False},
    }
    torch.save(state, tmp_path / "c.pt")
    assert "names the model 'transformer_lm'" in refusal(f"{GENERATE} {tmp_path}/c.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.fairseq
def test_fairseqs_own_tasks_keep_its_architectures(tmp_path):
    for side in "ab":
        (tmp_path / f"train.{side}").write_text("bar bas\n" * 8)
    run(f"fairseq-preprocess -s a -t b --trainpref {tmp_path}/train --destdir {tmp_path}/d")
    run(
        f"fairseq-train {tmp_path}/d --task translation --arch lstm --encoder-embed-dim 4 "
        "--decoder-embed-dim 4 --decoder-out-embed-dim 4 --optimizer adam --batch-size 8 --cpu "
        f"--max-update 1 --num-workers 0 --valid-subset train --save-dir {tmp_path}"
    )
    assert (tmp_path / "checkpoint_last.pt").is_file()


def test_an_encoders_own_code_is_not_run(tmp_path):
    folder = shutil.copytree(STORED / SELECTOR, tmp_path / "copy")
    (folder / "encoder/custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    edit_json(folder / "encoder/config.json", auto_map=classes)
    tokenizers = {"AutoTokenizer": ["custom.Slow", "custom.Fast"]}
    edit_json(folder / "encoder/tokenizer_config.json", auto_map=tokenizers)
    assert use_model(folder) == use_model(STORED / SELECTOR)
    edit_json(folder / "encoder/config.json", model_type="custom")
    with pytest.raises(InputError, match=r"cannot load the encoder .* custom code"):
        use_model(folder)
    assert not (tmp_path / "ran").exists()


def test_an_encoders_pickle_is_not_run(tmp_path):
    folder = shutil.copytree(STORED / SELECTOR, tmp_path / "copy")
    weights = folder / "encoder/model.safetensors"
    pickled = {**load_file(weights), "extra": Payload(tmp_path / "ran")}
    torch.save(pickled, folder / "encoder/pytorch_model.bin")
    assert use_model(folder) == use_model(STORED / SELECTOR)
    weights.unlink()
    with pytest.raises(InputError, match=r"encoder/model\.safetensors: missing"):
        use_model(folder)
    # The manifest can also name an encoder that lies anywhere.
    edit_json(folder / "ctrlsum.json", encoder=str((folder / "encoder").rename(tmp_path / "apart")))
    with pytest.raises((InputError, pickle.UnpicklingError)):
        use_model(folder)
    assert not (tmp_path / "ran").exists()
