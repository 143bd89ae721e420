"""Fine-tuning, averaging, validating and presets, for a selector."""

import pytest
import torch

import toys
from commands import refusal, run
from ctrlsum_plugin import load
from ctrlsum_plugin.storage.checkpoints import read_checkpoint

pytestmark = pytest.mark.fairseq
UNSIZED = toys.SELECTOR.replace("--hidden-size 16", "")
PRESET = """
import ctrlsum_plugin
from fairseq.models import register_model_architecture

ctrlsum_plugin.register()

@register_model_architecture("bilstm_selector", "narrow_selector")
def narrow_selector(args):
    args.hidden_size = getattr(args, "hidden_size", 6)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, selector):
    folder = tmp_path_factory.mktemp("selector") / "folder"
    run(f"ctrlsum export {selector[0]} {folder}")
    return folder


def test_training_starts_from_a_folders_sizes_and_weights(tmp_path, stories, selector, folder):
    command = (
        f"fairseq-train {stories} {UNSIZED} --finetune-from-model {folder} --save-dir {tmp_path} "
        "--optimizer sgd --disable-validation --log-interval 1"
    )
    run(f"{command} --lr 1e-12 --max-update 1")
    before, after = map(read_checkpoint, (selector[0], tmp_path / "checkpoint_last.pt"))
    torch.testing.assert_close(after.weights, before.weights)
    assert after.model["hidden_size"] == 16
    resumed = run(f"{command} --max-update 2").logged("train_inner")
    assert [step["num_updates"] for step in resumed] == [2]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--finetune-from-model {} --hidden-size 8", "has other sizes than the flags give"),
        ("--finetune-from-model {} --arch feature_selector", "pass --arch bilstm_selector"),
        ("--finetune-from-model selector", "vectors of the encoder 'sentence-transformers/all-"),
        ("--criterion label_smoothed_cross_entropy", "needs --criterion selection_bce"),
        ("--arch transformer", "is fairseq's own, and cannot read the batches"),
    ],
)
def test_a_mistake_in_training_gets_one_line(tmp_path, stories, folder, flags, cause):
    command = f"fairseq-train {stories} {UNSIZED} --save-dir {tmp_path} {flags.format(folder)}"
    assert cause in refusal(command)


def test_a_selector_does_not_sample(stories, selector):
    command = f"fairseq-generate {stories} --task conditional_extraction --path {selector[0]}"
    assert "a selector cannot sample" in refusal(f"{command} --sampling")


def test_validate_repeats_the_last_validation(stories, selector):
    flags = f"--task conditional_extraction --path {selector[0]} --batch-size 7 --log-format json"
    (found,) = run(f"fairseq-validate {stories} {flags}").logged("valid")
    wanted = selector[1].logged("valid")[-1]
    assert found["rouge1"] == wanted["rouge1"]
    assert found["loss"] == pytest.approx(wanted["loss"], abs=2e-4)


def test_validate_gives_a_term_selector_the_labels_of_its_words(tmp_path, stories):
    flags = f"{stories} --task conditional_extraction --batch-size 7 --log-format json"
    trained = run(
        f"fairseq-train {flags} --arch term_selector --criterion term_bce --hidden-size 8 "
        f"--buckets 97 --optimizer adam --max-update 1 --num-workers 0 --save-dir {tmp_path}"
    )
    (found,) = run(f"fairseq-validate {flags} --path {tmp_path}/checkpoint_last.pt").logged("valid")
    assert found["loss"] == pytest.approx(trained.logged("valid")[-1]["loss"], rel=1e-3)


def test_a_preset_is_exported_without_its_plugin(tmp_path, stories, selector):
    (tmp_path / "presets").mkdir()
    (tmp_path / "presets/__init__.py").write_text(PRESET)
    flags = f"--user-dir {tmp_path}/presets --arch narrow_selector --disable-validation"
    run(f"fairseq-train {stories} {UNSIZED} {flags} --max-update 1 --save-dir {tmp_path}")
    trained = tmp_path / "checkpoint_last.pt"
    run(f"ctrlsum export {trained} {tmp_path}/folder")
    assert '"hidden_size": 6' in (tmp_path / "folder/ctrlsum.json").read_text()
    (summary,) = load(tmp_path / "folder").summarize([toys.STORIES["test"][0]["text"]])
    assert len(summary.sentences) == 3
    mixed = f"ctrlsum average {trained} {selector[0]} --output {tmp_path}/mean.pt"
    assert "has another architecture or other data" in refusal(mixed)
