"""The plugin in examples/extension, through fairseq's commands."""

import json
import re

import pytest

import toys
from commands import ROOT, refusal, run, write_jsonl
from ctrlsum_plugin import InputError, Text, register_output

pytestmark = pytest.mark.fairseq
EXTENSION = ROOT / "examples/extension"
TASK = f"--user-dir {EXTENSION} --task conditional_extraction --num-workers 0"
TRAINING = (
    f"{TASK} --optimizer adam --lr 1e-2 --batch-size 16 --log-format json --no-epoch-checkpoints"
)
WRITING = TRAINING.replace("conditional_extraction", "multitask_summarization")
ARCH = "--arch conv_selector --conv-channels 16"
TEST = toys.STORIES["test"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, stories):
    folder = tmp_path_factory.mktemp("extension")
    log = run(
        f"fairseq-train {stories} {TRAINING} {ARCH} --criterion pairwise_ranking "
        f"--max-epoch 8 --save-dir {folder}"
    )
    return folder / "checkpoint_last.pt", log


def summaries(stories, trained, flags):
    return run(f"fairseq-generate {stories} {TASK} --path {trained[0]} {flags}").lines("D")


def test_it_learns_to_follow_the_code(stories, trained):
    epochs = trained[1].logged("valid")
    assert epochs[-1]["loss"] < epochs[0]["loss"] / 2
    assert "rouge1" in epochs[-1]
    # With no --control, another plugin's model is asked for position.
    early, late = (summaries(stories, trained, flags) for flags in ("", "--control none"))
    leads = [" ".join(story["text"][:3]) for story in TEST]
    marked = [" ".join(s for s in story["text"] if "notably" in s) for story in TEST]
    assert sum(early[i] == lead for i, lead in enumerate(leads)) >= 18
    assert sum(late[i] == wanted for i, wanted in enumerate(marked)) >= 18


@pytest.mark.parametrize(
    "parts",
    [
        f"{ARCH} --criterion selection_bce",
        "--arch bilstm_selector --hidden-size 16 --criterion pairwise_ranking",
    ],
)
def test_its_parts_combine_with_ours(stories, parts):
    log = run(f"fairseq-train {stories} {TRAINING} {parts} --max-epoch 2 --no-save")
    first, second = log.logged("train")
    assert second["loss"] < first["loss"]


def test_its_selector_is_given_the_sub_aspect_that_it_adds(stories, tmp_path):
    flags = f"{ARCH} --criterion selection_sampled_bce --sub-aspects numbers --max-epoch 3"
    log = run(f"fairseq-train {stories} {TRAINING} {flags} --lr 5e-2 --save-dir {tmp_path}")
    valid = log.logged("valid")[-1]
    # Only `members` can tell it which sentences are the most central.
    assert valid["importance_on"] > valid["importance_off"] + 40 and valid["numbers_on"] == 0
    run(f"ctrlsum export {tmp_path}/checkpoint_last.pt {tmp_path}/model --user-dir {EXTENSION}")
    flags = f"--model {tmp_path}/model --user-dir {EXTENSION} --control numbers"
    text = "Bar ber. Bir bor. Bur dar. Der dir. Dor dur. Far 1. Fer 2."
    summary = run(f"ctrlsum summarize - {flags}", text).out
    assert "Far 1." in summary and "Fer 2." in summary


def test_what_needs_our_own_architectures_says_so(stories):
    soft = f"fairseq-train {stories} {TRAINING} {ARCH} --criterion selection_soft_bce --no-save"
    assert "needs --arch feature_selector" in refusal(soft)


def test_its_selector_is_exported_and_needs_its_plugin(stories, trained, tmp_path):
    run(f"ctrlsum export {trained[0]} {tmp_path}/m")
    command = f"ctrlsum summarize {stories}/test.jsonl --model {tmp_path}/m --precision fp32"
    assert "is in the plugin 'extension'; pass that folder as --user-dir" in refusal(command)
    command += f" --user-dir {EXTENSION} --format jsonl --control none --no-enforce"
    found = [" ".join(record["summary"]) for record in run(command).json_lines()]
    assert dict(enumerate(found)) == summaries(stories, trained, "--control none")
    manifest = tmp_path / "m/ctrlsum.json"
    manifest.write_text(manifest.read_text().replace("conv_selector", "transformer_lm"))
    assert "transformer_lm is fairseq's own" in refusal(command)


def test_its_outputs_are_learnt_and_shown_without_the_plugin(tmp_path):
    def extended(visit):
        place = visit["headline"].split()[-1]
        return visit | {"tone": "dry" if place == "bank" else "warm", "teaser": f"see the {place}"}

    train, test = ([*map(extended, toys.VISITS[split])] for split in ("train", "test"))
    corpus = write_jsonl(tmp_path / "test.jsonl", test)
    flags = f"--train {write_jsonl(tmp_path / 'train.jsonl', train)} --valid {corpus}"
    flags += f" --outputs teaser,tone --max-teaser-tokens 6 --destdir {tmp_path}/d"
    run(f"ctrlsum prepare multitask {flags} --user-dir {EXTENSION}")
    flags = f"{toys.WRITER} --task-weights tone=1 --consistency-weight 0 --no-schedule"
    flags += f" --max-epoch 4 --validate-interval 4 --save-interval 4 --save-dir {tmp_path}"
    run(f"fairseq-train {tmp_path}/d {flags}")
    run(f"ctrlsum export {tmp_path}/checkpoint_last.pt {tmp_path}/m")
    found = run(f"ctrlsum summarize {corpus} --model {tmp_path}/m --format jsonl")
    wanted = [{key: visit[key] for key in ("id", "tone", "teaser")} for visit in test]
    assert found.json_lines() == wanted
    (tmp_path / "out.jsonl").write_text(found.out)
    flags = f"--data {tmp_path}/d --split valid m={tmp_path}/out.jsonl --format json"
    report = json.loads(run(f"ctrlsum evaluate {flags} --user-dir {EXTENSION}").out)["m"]
    assert report["tone"]["accuracy"] == report["teaser"]["rouge1"] == 100


@pytest.mark.parametrize("name", ["text", "notes", "a.b", "category", "categories"])
def test_an_output_cannot_take_a_name_of_ours(name):
    with pytest.raises(InputError, match=name):
        register_output(name, Text(limit=9))


def test_its_generator_learns_and_gets_the_habits(tmp_path, visits):
    task = f"--user-dir {EXTENSION} --task multitask_summarization --num-workers 0"
    flags = f"{WRITING} --arch gru_writer --gru-size 32 --criterion focused_attention --lr 2e-2"
    flags += f" --max-epoch 8 --validate-interval 8 --save-interval 8 --save-dir {tmp_path}"
    (valid,) = run(f"fairseq-train {visits} {flags}").logged("valid")
    assert valid["category_accuracy"] == 100
    path = f"--path {tmp_path}/checkpoint_last.pt:{tmp_path}/checkpoint_best.pt"
    log = run(f"fairseq-generate {visits} {task} {path} --output-field headline --print-alignment")
    for number, visit in enumerate(toys.VISITS["test"]):
        assert log.lines("H")[number] == visit["headline"]
        place = visit["text"].split().index(visit["headline"].split()[0])
        assert log.lines("A")[number].startswith(f"{place}-0 ")
    run(f"ctrlsum export {tmp_path}/checkpoint_last.pt {tmp_path}/m")
    flags = f"--model {tmp_path}/m --user-dir {EXTENSION} --format jsonl"
    records = run(f"ctrlsum summarize {visits}/test.jsonl {flags}").json_lines()
    assert dict(enumerate(record["headline"] for record in records)) == log.lines("H")


@pytest.mark.parametrize(
    "parts",
    [
        "--arch gru_writer --gru-size 8 --criterion consistency_coverage --no-schedule "
        "--label-smoothing 0.1 --coverage-start 0.5 --paper-coverage",
        "--arch multitask_pointer_generator --hidden-size 8 --attention-size 8 "
        "--criterion focused_attention",
    ],
)
def test_its_generators_parts_combine_with_ours(visits, parts):
    flags = "--lr 1e-2 --max-epoch 1 --log-interval 4 --no-save --disable-validation"
    steps = run(f"fairseq-train {visits} {WRITING} {parts} {flags}").logged("train_inner")
    assert steps[1]["loss"] < steps[0]["loss"] and len(steps) == 4


def test_it_uses_only_what_the_manual_promises():
    source = "".join(path.read_text(encoding="utf-8") for path in EXTENSION.glob("*.py"))
    taken = set(re.findall(r"ctrlsum_plugin(\.\w+| import .*)", source))
    assert taken == {
        ".register",
        ".register_output",
        ".register_sub_aspect",
        ".Label",
        ".Text",
        " import Decoding, Taught",
    }
    manual = (ROOT / "docs/developing.md").read_text(encoding="utf-8")
    used = re.findall(r'\btask\.\w+|\bsample\["\w+"\]', source)
    assert used
    assert [name for name in used if f"`{name}`" not in manual] == []
