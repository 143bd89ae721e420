"""Each experiment from corpus to report, at the smallest size."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import bundled
import consistency
import extraction
import openings
import pytest
import steps
from report import write_report

import commands
import ctrlsum_plugin

SAMPLE = commands.ROOT / "examples" / "sample"


class Forked:
    """The real command, started from the server that has already imported torch and fairseq."""

    def __init__(self, step):
        self.step = step
        self.started = commands.start(shlex.join(step.command))

    def poll(self):
        if self.started[0].is_alive():
            return None
        result = commands.finish(self.started)
        self.step.output.write_text(result.out, encoding="utf-8")
        with self.step.log.open("a", encoding="utf-8") as log:
            log.write(result.err)
        return result.status

    def terminate(self):
        self.started[0].terminate()

    def wait(self):
        commands.finish(self.started)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a script, check what holds for all, and give its results."""
    launch = steps.launch
    monkeypatch.setattr(
        steps,
        "launch",
        lambda step, env: launch(step, env) if step.command[0] == "python" else Forked(step),
    )
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")

    def run_script(script, flags, plots):
        argv = shlex.split(f"--corpus {SAMPLE} --workdir {tmp_path} --jobs 2 {flags}")
        report, rebuilt = tmp_path / "report", tmp_path / "rebuilt"
        script.main(argv)
        first = (report / "results.json").read_text()
        script.main(argv)
        assert (report / "results.json").read_text() == first
        assert str(tmp_path.parent) not in first
        rebuilt.mkdir()
        write_report(Path(shutil.copy(report / "results.json", rebuilt)))
        for path in report.iterdir():
            assert (rebuilt / path.name).read_bytes() == path.read_bytes()
        assert len([path for path in report.glob("*.png") if path.stat().st_size]) == plots
        return json.loads(first)

    return run_script


@pytest.mark.fairseq
def test_extraction(run, encoder):
    results = run(
        extraction,
        f"--encoder {encoder} --second-encoder {encoder} --subset-documents 8 4 4 --epochs 1 "
        f"--meetings {SAMPLE / 'valid.jsonl'} --meeting-sentences 4 --codes importance,position "
        "--subset-epochs 2 --autoencoder-epochs 1 --autoencoder-decays "
        "--train-flags='--hidden-size 8'",
        plots=5,
    )
    figures = results["figures"]
    assert figures["news"]["LEAD-3"]["selection"]["adherence_position"] == 100
    assert figures["meetings"]["importance,position"]["summary"]["sentences"] == 4
    lead = [figures[name]["LEAD-3"]["summary"]["rouge1"] for name in ("news", "shuffled")]
    assert lead[0] != lead[1]
    assert 0 < figures["news-chance"]["adherence_importance"] < 50
    assert figures["relabel"]["after"]["0,0,0"] <= figures["relabel"]["before"]["0,0,0"]
    assert [len(results["training"][name]) for name in ("codes", "second_encoder")] == [1, 2]
    assert figures["encoders/oracle"]["second_encoder"]["summary"]["documents"] == 4
    assert results["counts"]["second_encoder"]["test"]["kept"] == 4


@pytest.mark.fairseq
def test_consistency(run):
    results = run(
        consistency,
        "--epochs 2 --batch-size 8 --seeds 1 --search centered:1 --test-documents 4 "
        "--max-headline-tokens 12 --max-summary-tokens 20 "
        "--train-flags='--hidden-size 8 --embedding-size 8 --attention-size 8'",
        plots=3,
    )
    figures, training = results["figures"], results["training"]
    assert {epochs[-1]["train_num_updates"] for epochs in training.values()} == {12}
    covered = ["train_summary_coverage_loss" in epoch for epoch in training["coverage/seed-1"]]
    assert covered == [False, True]
    assert figures["search"]["centered-1"]["summary"]["documents"] == 8
    tested = figures["shift-proof/seed-1"]["centered-1"]
    assert (tested["baseline"], tested["summary"]["documents"]) == ("schedule", 4)


@pytest.mark.fairseq
def test_bundled(run, encoder, tmp_path):
    twin = json.loads((SAMPLE / "train.jsonl").read_text(encoding="utf-8").splitlines()[0])
    held_out = commands.write_jsonl(tmp_path / "held-out.jsonl", [twin | {"id": "twin"}])
    results = run(
        bundled,
        f"--encoder {encoder} --epochs 1 --search-documents 8 --held-out {held_out} "
        "--train-flags='--hidden-size 8'",
        plots=0,
    )
    train = results["counts"]["news"]["train"]
    assert train["kept"] + sum(train["skipped"].values()) == 48 - 1
    assert results["figures"]["adherence/position-enforced"] == {
        "documents": 8,
        "possible": 8,
        "met": 8,
    }
    assert ctrlsum_plugin.load(tmp_path / "export/model").summarize("One. Two.").indices == [0, 1]


@pytest.mark.parametrize(("kind", "category"), [("commonest", "sport"), ("svm", "food")])
def test_openings(tmp_path, kind, category):
    labels = {"goal match": "sport", "match won": "sport", "soup recipe": "food"}
    train = [{"text": text, "category": label} for text, label in labels.items()]
    text = "A soup recipe.\n\n" + "stir " * 20
    test = [{"id": "a", "text": text, "headline": "h", "summary": "s", "category": "food"}]
    files = [commands.write_jsonl(tmp_path / f"{i}.jsonl", c) for i, c in enumerate((train, test))]
    printed = subprocess.check_output([sys.executable, openings.__file__, kind, *files])
    assert json.loads(printed) == {
        "id": "a",
        "category": category,
        "headline": "A soup recipe." + " stir" * 13,
        "summary": "A soup recipe.",
    }


@pytest.mark.parametrize(
    ("script", "flags", "message"),
    [
        (extraction, "--corpus nowhere", "has no train.jsonl"),
        (extraction, f"--corpus {SAMPLE} --meetings nothing", "no such file"),
        (bundled, f"--corpus {SAMPLE} --samples news", "like news=test.jsonl:3"),
        (consistency, f"--corpus {SAMPLE} --search centered", "like centered:0.5"),
        (consistency, f"--corpus {SAMPLE} --epochs 0", "from 1 up"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, script, flags, message):
    command = [sys.executable, script.__file__, "--workdir", tmp_path, *flags.split()]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode
    (line,) = result.stderr.splitlines()
    assert message in line
