"""Exported folders, `fairseq-generate` and `fairseq-interactive` agree."""

import re
import shutil

import pytest

import toys
from commands import refusal, run, write_jsonl

pytestmark = pytest.mark.fairseq
EXTRACTION, MULTITASK = "--task conditional_extraction", "--task multitask_summarization"


@pytest.mark.parametrize("model", ["selector", "feature_selector"])
def test_a_selectors_folder_gives_what_fairseq_generate_gives(request, tmp_path, stories, model):
    checkpoint, _ = request.getfixturevalue(model)
    run(f"ctrlsum export {checkpoint} {tmp_path}/m")
    assert {path.suffix for path in tmp_path.rglob("*.*")} == {".json", ".safetensors"}
    ours = f"ctrlsum summarize {stories}/test.jsonl --model {tmp_path}/m --format jsonl"
    ours += " --precision fp32"
    theirs = f"fairseq-generate {stories} {EXTRACTION} --path {checkpoint}"
    for flags, (our_flag, their_flag) in {
        "--control diversity --sentences 4": ("--no-enforce", ""),
        "--control importance,position": ("", "--enforce-control"),
    }.items():
        records = run(f"{ours} {flags} {our_flag}").json_lines()
        wanted = run(f"{theirs} {flags} {their_flag}").lines("D")
        assert {i: " ".join(record["summary"]) for i, record in enumerate(records)} == wanted


def test_a_multitask_folder_gives_what_fairseq_generate_gives(tmp_path, visits, writer):
    search = "--beam 3 --no-repeat-ngram-size 2"
    run(f"ctrlsum export {writer[0]} {tmp_path}/m {search} --min-len headline=6")
    command = f"ctrlsum summarize {visits}/test.jsonl --model {tmp_path}/m"
    records = run(f"{command} --format jsonl").json_lines()
    for field, flags in {"category": "", "headline": "--min-len 6", "summary": ""}.items():
        theirs = f"fairseq-generate {visits} {MULTITASK} --path {writer[0]} {search} {flags}"
        wanted = run(f"{theirs} --output-field {field}").lines("D")
        assert {i: "".join(record[field]) for i, record in enumerate(records)} == wanted
    assert f">{records[0]['headline']}</" in run(f"{command} --format html").out
    assert "takes no control" in refusal(f"{command} --control position")


def test_fairseq_interactive_takes_raw_text_for_a_selector(stories, selector):
    documents = toys.STORIES["test"][:3]
    lines = [" ".join(story["text"]) for story in documents]
    command = f"fairseq-interactive {stories} {EXTRACTION} --path {selector[0]} --control position"
    result = run(
        f"{command} --buffer-size 3 --batch-size 2", "\n".join([*lines, "", "Zoë <unk>\n"])
    )
    leads = [" ".join(story["text"][:3]) for story in documents]
    assert result.lines("D") == dict(enumerate([*leads, "", "Zoë <unk>"]))


def test_fairseq_interactive_encodes_at_the_precision_asked_for(stories, selector):
    command = f"fairseq-interactive {stories} {EXTRACTION} --path {selector[0]} --encoder-precision"
    line = " ".join(toys.STORIES["test"][0]["text"]) + "\n"
    plain, half = (run(f"{command} {name}", line) for name in ("fp32", "bf16"))
    assert plain.lines("D") == half.lines("D")
    scores = [re.findall(r"^H-0\t(\S+)", result.out, re.MULTILINE) for result in (plain, half)]
    assert scores[0] != scores[1]


def test_fairseq_interactive_takes_raw_text_for_a_multitask_model(visits, writer):
    command = f"fairseq-interactive {visits} {MULTITASK} --path {writer[0]} --output-field headline"
    result = run(command, "bar bas, Mayor Ångström went to the bank bat.\n")
    assert result.lines("D") == {0: "Ångström visits bank"}


def test_a_broken_or_mismatched_folder_is_named(tmp_path, selector_folder, stories):
    corpus = write_jsonl(tmp_path / "c.jsonl", toys.STORIES["test"])
    copy = shutil.copytree(selector_folder, tmp_path / "copy")
    command = f"ctrlsum summarize {corpus} --model {copy}"
    other = toys.save_encoder(tmp_path / "other", seed=1)
    assert "has other weights" in refusal(f"{command} --encoder {other}")
    assert "kind 'extractive'" in refusal(f"{command} --model {stories}")
    weights = copy / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1])
    assert "model.safetensors: changed, damaged or cut short" in refusal(command)


def test_every_command_keeps_to_a_topic(tmp_path, encoder, selector):
    # The selector would take the opening. Each topic is the words of a late sentence.
    text = toys.STORIES["test"][0]["text"]
    own, flagged = [sentence for sentence in text if "notably" not in sentence][-2:]
    corpus = write_jsonl(tmp_path / "c.jsonl", [{"text": text, "about": own}, {"text": text}])
    prepare = f"ctrlsum prepare extractive --test {corpus} --destdir {tmp_path}/d"
    assert "%|" not in run(f"{prepare} --encoder {encoder}").err, "a progress bar is in the log"
    flags = f"{tmp_path}/d {EXTRACTION} --path {selector[0]} --sentences 1 --about '{flagged}'"
    assert run(f"fairseq-generate {flags}").lines("D") == {0: flagged, 1: flagged}
    assert run(f"fairseq-generate {flags.partition('--about')[0]}").lines("D")[0] == own
    assert run(f"fairseq-interactive {flags}", " ".join(text) + "\n").lines("D") == {0: flagged}
