"""A checkpoint cannot choose code of fairseq's own, much of which passes settings to `eval`."""

import argparse

import pytest
import torch

import toys
from commands import attempt, refusal
from ctrlsum_plugin import InputError, register

pytestmark = pytest.mark.fairseq
TASK = "multitask_summarization"


def language_model(state, data, marker):
    """Building this model writes the file `marker`."""
    state["cfg"]["task"] = {"_name": "language_modeling", "data": str(data)}
    cutoff = f"[open({str(marker)!r}, 'w').write('built')]"
    state["cfg"]["model"] = {
        "_name": "transformer_lm",
        "max_target_positions": 8,
        "adaptive_input": True,
        "adaptive_input_cutoff": cutoff,
    }


def saved(checkpoint, path, change):
    state = torch.load(checkpoint, weights_only=False)
    change(state)
    torch.save(state, path)
    return path


@pytest.mark.parametrize(
    "command",
    [
        "fairseq-validate {data} --task {task} --batch-size 4 --path {bad}",
        "fairseq-generate {data} --task {task} --path {good} --lm-path {bad}",
        # fairseq loads this file's neighbour, which is named as its first shard.
        "fairseq-interactive {data} --task {task} --path {beside}",
        "fairseq-train {data} {training} --no-save --max-update 1 --finetune-from-model {bad}",
    ],
)
def test_no_command_builds_the_task_that_a_checkpoint_names(tmp_path, visits, writer, command):
    marker, beside = tmp_path / "marker", tmp_path / "a.pt"
    beside.symlink_to(writer[0])
    bad = saved(writer[0], tmp_path / "a-shard0.pt", lambda s: language_model(s, visits, marker))
    paths = {"data": visits, "good": writer[0], "bad": bad, "beside": beside}
    result = attempt(command.format(task=TASK, training=toys.WRITER, **paths))
    assert not marker.exists()
    assert result.status and "Traceback" not in result.err
    cause = "not support --lm-path" if "--lm-path" in command else "task 'language_modeling'"
    assert cause in result.err.splitlines()[-1]


@pytest.mark.parametrize(
    ("part", "settings", "cause"),
    [
        ("task", {"_name": TASK, "task": "language_modeling"}, "task 'language_modeling'"),
        ("model", {"_name": "transformer_lm"}, "model 'transformer_lm'"),
        ("model", argparse.Namespace(arch="lstm"), "model 'lstm'"),
        ("model", {"_name": "${model.x}", "x": "lstm"}, "model by an interpolation"),
        ("criterion", {"_name": "ctc"}, "criterion 'ctc'"),
        ("criterion", "ctc", "criterion 'ctc'"),
        ("criterion", argparse.Namespace(_name="selection_bce", criterion="ctc"), "'ctc'"),
        ("args", argparse.Namespace(task="language_modeling"), "not a ctrlsum checkpoint"),
    ],
)
def test_each_way_to_name_a_foreign_part_is_refused(tmp_path, writer, part, settings, cause):
    register()
    from fairseq.checkpoint_utils import load_model_ensemble_and_task

    def change(state):
        (state if part == "args" else state["cfg"])[part] = settings

    path = saved(writer[0], tmp_path / "bad.pt", change)
    with pytest.raises(InputError, match=cause):
        load_model_ensemble_and_task([str(path)], {"task": TASK})


def test_validate_refuses_a_criterion_that_is_named_by_interpolation(tmp_path, visits, writer):
    marker = tmp_path / "marker"

    def change(state):
        state["cfg"]["criterion"] = "${common.hidden}"
        state["cfg"]["common"]["hidden"] = argparse.Namespace(
            _name="consistency_coverage",
            criterion="ctc",
            wer_args=f"open({str(marker)!r}, 'w').write('built')",
        )

    path = saved(writer[0], tmp_path / "bad.pt", change)
    result = attempt(f"fairseq-validate {visits} --task {TASK} --batch-size 4 --path {path}")
    assert not marker.exists()
    assert result.status and "by an interpolation" in result.err.splitlines()[-1]


def test_validate_refuses_a_checkpoint_of_another_of_our_tasks(visits, writer):
    flags = f"--task conditional_extraction --batch-size 4 --path {writer[0]}"
    assert f"was trained for --task {TASK}" in refusal(f"fairseq-validate {visits} {flags}")
