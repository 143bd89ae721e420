"""The selector through fairseq-train and fairseq-generate."""

import json
import re
import shutil

import numpy as np
import pytest
import sacrebleu
import torch
from rouge_score.rouge_scorer import RougeScorer

import toys
from commands import refusal, run, write_jsonl

pytestmark = pytest.mark.fairseq
TEST = toys.STORIES["test"]


def generate(data, selector, flags=""):
    return f"fairseq-generate {data} --task conditional_extraction --path {selector[0]} {flags}"


def test_the_model_learns_to_follow_the_code(stories, selector):
    early = run(generate(stories, selector, "--control position")).lines("D")
    late = run(generate(stories, selector, "--control 0,0,0")).lines("D")
    leads = [" ".join(story["text"][:3]) for story in TEST]
    marked = [" ".join(s for s in story["text"] if "notably" in s) for story in TEST]
    assert sum(early[i] == lead for i, lead in enumerate(leads)) >= 18
    assert sum(late[i] == wanted for i, wanted in enumerate(marked)) >= 18


@pytest.mark.parametrize(
    ("criterion", "controls"),
    [
        ("selection_soft_bce --code-weight 1", ["position", "importance", "diversity"]),
        ("selection_bce", ["position"]),
    ],
)
def test_the_feature_selector_learns_each_control(tmp_path, stories, criterion, controls):
    flags = f"--arch feature_selector --criterion {criterion} --max-epoch 8 --save-dir {tmp_path}"
    log = run(f"fairseq-train {stories} {toys.SELECTOR} {flags} --redundancy none")
    # With no preference the lead and the marked sentences are equally good: 50 is the ceiling.
    assert log.logged("valid")[-1]["rouge2"] > 40
    # The other splits are too small for a steady share.
    command = generate(stories, [tmp_path / "checkpoint_last.pt"], "--gen-subset train")
    for control in ("any", *controls):
        (tmp_path / control).write_text(run(f"{command} --control {control}").out)
    logs = " ".join(f"{control}={tmp_path}/{control}" for control in ("any", *controls))
    report = json.loads(run(f"ctrlsum evaluate --data {stories} {logs} --format json").out)
    for control in controls:
        asked, free = (report[c]["selection"][f"adherence_{control}"] for c in (control, "any"))
        # The toy summaries pull against importance, and nothing is enforced here.
        assert asked >= min(free + 15, 98)


def test_training_and_validation_lose_no_last_batch(selector):
    # 300 documents in batches of 16 are 19 updates; 21 are two batches.
    assert selector[1].logged("train")[0]["num_updates"] == 19
    assert selector[1].logged("valid")[0]["bsz"] == 10.5


def test_validation_logs_loss_and_rouge_and_keeps_the_highest(selector):
    epochs = selector[1].logged("valid")
    assert epochs[-1]["loss"] < epochs[0]["loss"] / 2
    assert epochs[-1]["best_rouge1"] == max(epoch["rouge1"] for epoch in epochs)
    assert min(epoch["rouge1"] for epoch in epochs) < epochs[-1]["best_rouge1"]


@pytest.mark.parametrize("batching", ["--batch-size 1", "--batch-size 16", "--max-tokens 5"])
def test_every_document_gives_the_same_output_at_any_batch_size(stories, selector, batching):
    outputs = run(generate(stories, selector, batching)).lines("D")
    assert sorted(outputs) == list(range(20))
    assert outputs == run(generate(stories, selector)).lines("D")


def test_an_ensemble_averages_its_members_probabilities(tmp_path, stories, selector):
    flags = f"--arch feature_selector --max-update 2 --disable-validation --save-dir {tmp_path}"
    run(f"fairseq-train {stories} {toys.SELECTOR} {flags}")

    def chances(path):
        lines = run(generate(stories, [path], "--sentences 12 --redundancy none")).lines("P")
        return 2 ** np.array([lines[i].split() for i in range(20)], float)

    paths = selector[0], tmp_path / "checkpoint_last.pt"
    one, other = map(chances, paths)
    assert abs(one - other).max() > 0.3
    np.testing.assert_allclose(chances(f"{paths[0]}:{paths[1]}"), (one + other) / 2, atol=1e-3)


def test_shards_together_give_the_whole(stories, selector):
    flags = "--batch-size 3 --num-shards 2 --shard-id"
    first, second = (run(generate(stories, selector, f"{flags} {i}")).lines("D") for i in (0, 1))
    assert not first.keys() & second.keys()
    assert first | second == run(generate(stories, selector)).lines("D")


def test_odd_documents_are_printed_exactly(tmp_path, encoder, selector):
    documents = [
        {"text": ["Zoë said <unk> and </s>,  twice.", "東京は晴れ。 😀"], "summary": "<pad> Zoë"},
        {"text": "", "summary": "Nothing."},
        {"text": "One sentence\nover two lines."},
    ]
    corpus = write_jsonl(tmp_path / "odd.jsonl", documents)
    run(f"ctrlsum prepare extractive --test {corpus} --destdir {tmp_path}/d --encoder {encoder}")
    result = run(generate(tmp_path / "d", selector, "--scoring rouge"))
    wanted = {0: " ".join(documents[0]["text"]), 1: "", 2: "One sentence over two lines."}
    assert result.lines("S") == result.lines("H") == result.lines("D") == wanted
    assert result.lines("T") == {0: "<pad> Zoë", 1: "Nothing.", 2: ""}
    assert "(2 documents; 1 more have no reference)" in result.out


def test_a_split_with_no_references_is_summarized(tmp_path, encoder, selector):
    corpus = write_jsonl(tmp_path / "plain.jsonl", [{"text": story["text"]} for story in TEST])
    run(f"ctrlsum prepare extractive --test {corpus} --destdir {tmp_path}/d --encoder {encoder}")
    result = run(generate(tmp_path / "d", selector, "--sentences 5"))
    assert [line.count(".") for line in result.lines("D").values()] == [5] * 20
    assert not result.lines("T")


def test_scorers_and_evaluate_agree_with_the_libraries(tmp_path, stories, selector):
    result = run(generate(stories, selector, "--scoring rouge --sentences 4"))
    outputs = [result.lines("D")[i] for i in range(20)]
    scorer = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)
    scores = [
        scorer.score("\n".join(story["summary"]), output.replace(" . ", " .\n"))
        for story, output in zip(TEST, outputs, strict=True)
    ]
    wanted = 100 * np.mean([[value.fmeasure for value in row.values()] for row in scores], axis=0)
    assert list(map(float, re.findall(r"ROUGE-. = ([\d.]+)", result.out))) == pytest.approx(
        wanted, abs=0.006
    )

    (tmp_path / "log").write_text(result.out + result.err)
    report = json.loads(
        run(f"ctrlsum evaluate --data {stories} m={tmp_path}/log --format json").out
    )
    assert [report["m"]["summary"][f"rouge{n}"] for n in "12L"] == pytest.approx(wanted)

    bleu = sacrebleu.corpus_bleu(outputs, [[" ".join(story["summary"]) for story in TEST]]).score
    assert (
        f"BLEU = {bleu:.2f}"
        in run(generate(stories, selector, "--scoring sacrebleu --sentences 4")).out
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--control brevity", "unknown control code 'brevity'"),
        ("--control 1,0", "unknown control code '1,0'"),
        ("--sentences 0", "--sentences must be 1 or more"),
        ("--gen-subset dev", "has no split 'dev'"),
        ("--sampling --nbest 5", "does not support --nbest"),
        ("--bf16", "use --autocast-bf16"),
        ("--path missing.pt", "missing.pt: no such checkpoint"),
    ],
)
def test_bad_flags_get_one_line(stories, selector, flags, cause):
    assert cause in refusal(generate(stories, selector, flags))


def test_a_checkpoint_of_another_encoder_is_refused(tmp_path, selector):
    other = toys.save_encoder(tmp_path / "other", seed=1)
    corpus = write_jsonl(tmp_path / "c.jsonl", TEST)
    splits = f"--train {corpus} --valid {corpus} --test {corpus}"
    run(f"ctrlsum prepare extractive {splits} --destdir {tmp_path}/d --encoder {other}")
    assert f"holds those of '{other}'" in refusal(generate(tmp_path / "d", selector))
    resume = f"fairseq-train {tmp_path}/d {toys.SELECTOR} --save-dir {selector[0].parent}"
    assert f"holds those of '{other}'" in refusal(resume)


def test_a_moved_encoder_is_still_the_same_one(tmp_path, encoder, selector):
    moved = shutil.copytree(encoder, tmp_path / "moved")
    corpus = write_jsonl(tmp_path / "c.jsonl", TEST)
    run(f"ctrlsum prepare extractive --test {corpus} --destdir {tmp_path}/d --encoder {moved}")
    assert len(run(generate(tmp_path / "d", selector)).lines("D")) == 20


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_broken_checkpoints_are_named_and_never_run(tmp_path, stories, selector):
    path = tmp_path / "bad.pt"
    path.write_bytes(selector[0].read_bytes()[:5000])
    assert "cut short" in refusal(generate(stories, [path]))
    torch.save({"model": Payload(tmp_path / "ran")}, path)
    assert "holds more than weights" in refusal(generate(stories, [path]))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["test.vectors", "test.jsonl", "test.sentences"])
def test_a_truncated_folder_is_named(tmp_path, stories, selector, name):
    copy = shutil.copytree(stories, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:-9])
    assert re.search(f"{name}: .*cut short", refusal(generate(copy, selector)))


def test_a_newer_format_is_refused(tmp_path, stories, selector):
    manifest = shutil.copytree(stories, tmp_path / "copy") / "ctrlsum.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    assert "format version 99" in refusal(generate(manifest.parent, selector))
