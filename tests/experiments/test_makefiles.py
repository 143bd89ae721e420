"""Each rule of each recipe runs once on the sample corpus; a dry run shows the other variants."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import commands

SAMPLE = commands.ROOT / "examples" / "sample"
# Stands in for a command: the test runs the real one, from a process that has imported fairseq.
_RELAY = """#!/usr/bin/env bash
[ "$1" = user-dir ] && exec echo {user_dir}
echo "${{0##*/}} ${{*@Q}}" >&{ask}
read -r status <&{answer}
cat {folder}/out
cat {folder}/err >&2
exit "$status"
"""


class Make:
    def __init__(self, recipe, work, *settings):
        self.work, self.report = work, work / "report"
        self.command = ["make", "-f", commands.ROOT / f"examples/experiments/{recipe}.mk"]
        self.command += [f"CORPUS={SAMPLE}", f"WORK={work}", *settings]

    def plan(self, *arguments):
        """The commands that are left to run, one a line."""
        printed = subprocess.check_output([*self.command, "-ns", *arguments], text=True)
        return [" ".join(line.split()) for line in printed.replace("\\\n", "").splitlines()]

    def run(self, *arguments):
        (asked, ask), (answer, answering) = os.pipe(), os.pipe()
        folder = self.work / "bin"
        folder.mkdir(exist_ok=True)
        relay = _RELAY.format(user_dir=commands.USER_DIR, ask=ask, answer=answer, folder=folder)
        for name in ("ctrlsum", "fairseq-train", "fairseq-generate"):
            (folder / name).write_text(relay)
            (folder / name).chmod(0o755)
        path = f"{folder}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        make = subprocess.Popen(
            [*self.command, *arguments], env=os.environ | {"PATH": path}, pass_fds=(ask, answer)
        )
        os.close(ask)
        os.close(answer)
        with os.fdopen(asked) as requests, os.fdopen(answering, "w") as answers:
            for request in requests:
                result = commands.attempt(request)
                (folder / "out").write_text(result.out, encoding="utf-8")
                (folder / "err").write_text(result.err, encoding="utf-8")
                print(result.status, file=answers, flush=True)
        return make.wait()

    def scores(self, name):
        return json.loads((self.report / f"{name}.json").read_bytes())

    def epochs(self, model):
        return commands.Result(0, (self.work / model / "log").read_text(), "").logged("train")

    def plots(self):
        return {path.stem for path in self.report.glob("*.png") if b"PNG" in path.read_bytes()}


@pytest.mark.fairseq
def test_extraction(tmp_path, encoder):
    settings = [f"ENCODER={encoder}", f"MEETINGS={SAMPLE / 'valid.jsonl'}", "TRAIN=16", "TEST=6"]
    settings += ["EPOCHS=1", "SEEDS=1", "AUTOENCODERS=roles-1", "BASELINES=lead"]
    settings += ["CODES=importance,position", "BITS=position"]
    # Sixteen documents show no roles, so `relabel` would refuse.
    settings += ["TRAIN_FLAGS=--hidden-size 8 --max-epoch 1", "ASSIGNMENT=--assignment paper"]
    make = Make("extraction", tmp_path, *settings)
    reports = [make.report / f"{name}.json" for name in ("shuffled", "meetings", "relabelled")]
    reports += [make.report / "news.json", make.report / "positions.png"]
    assert make.run("roles", *reports) == 0
    assert not make.plan("roles", *reports)

    lead = make.scores("news")["news/lead"]
    assert (lead["selection"]["adherence_position"], lead["summary"]["documents"]) == (100, 6)
    shuffled = make.scores("shuffled")["shuffled/lead"]
    assert shuffled["summary"]["rouge1"] != lead["summary"]["rouge1"]
    assert [row["summary"]["sentences"] for row in make.scores("meetings").values()] == [10, 10]
    assert "news/relabelled-1/position" in make.scores("relabelled")
    relabel = make.scores("relabel/roles-1")
    assert relabel["after"]["0,0,0"] <= relabel["before"]["0,0,0"]
    assert make.scores("probe/roles-1")["latent_deviation"] > 0
    assert make.plots() == {"positions", "clusters"}


def test_extraction_compares_no_code_and_a_second_encoder(tmp_path):
    plan = "\n".join(Make("extraction", tmp_path, "MINILM=a", "BERT=b").plan("no-code", "encoders"))
    assert re.search(r"--ignore-control .* --save-dir \S+/no-code ", plan)
    assert re.search(r"ctrlsum evaluate --format text news/no-code/any=", plan)
    assert re.findall(r"--encoder (\w)", plan) == ["a", "a", "b"]
    assert re.findall(r"--max-epoch (\d)", plan) == ["3", "3", "6", "6"]
    assert re.findall(r"head -n (\d+) \S+/test", plan) == ["2000", "300", "300"]


def test_differences_count_articles_and_not_scores(tmp_path):
    logs = tmp_path / "outputs/news/codes"
    logs.mkdir(parents=True)
    make = Make("extraction", tmp_path)
    make.report.mkdir()
    (logs / "importance.log").write_text("D-0\t-1\tSame.\nD-1\t-1\tOne.\nH-2\t0\tx\n")
    (logs / "position.log").write_text("D-1\t-1\tOther.\nD-0\t-2\tSame.\n")
    assert make.run(make.report / "importance-position.differ") == 0
    assert int((make.report / "importance-position.differ").read_text()) == 1


@pytest.mark.fairseq
def test_consistency(tmp_path):
    flags = "TRAIN_FLAGS=--batch-size 8 --hidden-size 8 --embedding-size 8 --attention-size 8"
    settings = ["TRAIN=16", "TEST=4", "EPOCHS=2", "SEEDS=1", "CHOSEN=", flags]
    settings += ["length_headline=--max-len-b 5", "length_summary=--max-len-b 5"]
    make = Make("consistency", tmp_path, *settings)
    targets = [make.report / "seed-1.json", "losses"]
    targets += [tmp_path / "outputs/separate/1/valid/category.log"]
    assert make.run(*targets) == 0
    assert not make.plan(*targets)

    tested = make.scores("seed-1")["paper-loss"]
    assert (tested["baseline"], tested["summary"]["documents"]) == ("schedule", 4)
    assert len((make.report / "losses.text").read_text().splitlines()) == 2
    runs = [make.epochs(f"joint/{name}/1") for name in ("schedule", "paper-loss")]
    assert [epochs[-1]["num_updates"] for epochs in runs] == [4, 4]
    separate = (tmp_path / "outputs/separate/1/valid/category.log").read_text()
    assert len(re.findall("^D-", separate, re.M)) == 8


@pytest.mark.parametrize(
    ("settings", "phases"),
    [
        ("EPOCHS=9", "--schedule-alpha 0.5 --task-thresholds headline=1,summary=2"),
        ("EPOCHS=18", "--schedule-alpha 1 --task-thresholds headline=2,summary=4"),
        ("PAPER=1", "--paper-coverage --coverage-start 24"),
    ],
)
def test_each_variant_of_consistency_has_its_flags(tmp_path, settings, phases):
    plan = Make("consistency", tmp_path, settings).plan()
    trained = {
        match[1]: line for line in plan if (match := re.search(r"-dir \S+/joint/(\S+)", line))
    }
    expected = {
        "multi-task/1": "--no-schedule --consistency-weight 0 ",
        "schedule/2": "--consistency-weight 0 ",
        "normalized-2/2": "--consistency normalized --consistency-weight 2 ",
    }
    for name, flags in expected.items():
        assert all(part in trained[name] for part in (flags, phases, f"--seed {name[-1]}"))


def test_the_mechanisms_are_compared_on_models_that_differ_in_nothing_else(tmp_path):
    plan = Make("mechanisms", tmp_path).plan()
    trained = {
        re.search(rf"--save-dir {tmp_path}/(\S+)", line)[1]: line.partition(" --distributed")[0]
        for line in plan
        if line.startswith("fairseq-train")
    }
    assert len(trained) == 1 + 3 * (2 + 1 + 3)
    assert (
        trained["coverage/2/default"].replace(" --coverage-start 0", "")
        == trained["coverage/2/none"]
    )
    assert "--paper-coverage --seed 3" in trained["coverage/3/paper"]
    exports = [line for line in plan if line.endswith("--hierarchical-search")]
    assert len(exports) == 2 * 3 and all("/none/checkpoint_last.pt" in line for line in exports)


@pytest.mark.fairseq
def test_a_failed_step_leaves_no_result_and_the_next_run_goes_on(tmp_path):
    make = Make("multitask", tmp_path, "OUTPUTS=category,headline", "TRAIN=16", "TEST=2")
    report = make.report / "small.json"
    assert make.run("TRAIN_FLAGS=--no-such-flag", tmp_path / "model/done") != 0
    left = [line.split()[0] for line in make.plan(tmp_path / "model/done")]
    assert [Path(command).name for command in left] == ["mkdir", "cpu.sh"]
    assert make.run("TRAIN_FLAGS=--max-epoch 1 --hidden-size 8", report) == 0
    scores = make.scores("small")
    assert list(scores) == ["svm", "commonest", "model"]
    assert {"category", "headline"} < scores["model"].keys()


def test_a_missing_corpus_is_named_in_one_line(tmp_path):
    command = Make("consistency", tmp_path, "CORPUS=nowhere").command
    result = subprocess.run(command, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode and "nowhere/train.jsonl" in line
