"""The recipe of the bundled writer."""

import re
import runpy
import subprocess

import pytest

from commands import ROOT

MIX = runpy.run_path(str(ROOT / "examples/writer/mix.py"))
TEXT = "'A fine day': Ada Quill's boat won two races at the BBC regatta in 2031. Bruno watched."


def plan(recipe, *settings):
    command = ["make", "-ns", "-f", ROOT / "examples" / recipe, *settings]
    printed = subprocess.check_output(command, text=True).replace("\\\n", "")
    return [" ".join(line.split()) for line in printed.splitlines()]


@pytest.mark.parametrize(
    ("headline", "wanted"),
    [
        ("Ada Quills boat wins TWO races", "Ada Quill's boat wins two races"),
        ("TWO races at BBC\xa0regatta", "Two races at BBC regatta"),
        ("Brunos day and hes glad", "Bruno's day and he's glad"),
    ],
)
def test_a_headline_gets_its_spelling_back(headline, wanted):
    assert MIX["mended"](headline, TEXT) == wanted


def test_only_headlines_that_their_text_bears_out_are_learnt():
    headlines = {
        "kept": "Quill's boat wins races in 2031",
        "another number": "Quill's boat wins races in 2032",
        "other words": "Harbour cheers local sailor's boat",
        "a quotation that runs on": "A fine day Quill's boat won races",
    }
    records = [{"id": key, "text": TEXT, "headline": text} for key, text in headlines.items()]
    assert [record["id"] for record in MIX["excerpts"](records, 50)] == ["kept"]
    assert MIX["excerpt"](TEXT, 5) == TEXT.removesuffix(" Bruno watched.")


def test_each_of_the_writers_rounds_decays_over_documents_of_its_own(tmp_path):
    settings = [f"WORK={tmp_path}", "DAILYMAIL=100 260", "BBC=40 30", "SCITLDR=20 30"]
    lines = plan("writer/Makefile", *settings)
    first, second, third, _ = (line for line in lines if "fairseq-train" in line)
    (tmp_path / "corpora").mkdir()
    # The documents over the batch size, rounded up.
    rounds = (first, 160, b"10\n"), (second, 321, b"21\n"), (third, 20, b"3\n")
    for number, (train, documents, wanted) in enumerate(rounds, start=1):
        (tmp_path / f"corpora/round-{number}.jsonl").write_text("{}\n" * documents)
        updates = re.search(r"--total-num-update (.*?) --", train)[1]
        assert subprocess.check_output(["bash", "-c", f"echo {updates}"]) == wanted
    assert f"--finetune-from-model {tmp_path}/model-1" in second and "finetune" not in first
    assert f"--finetune-from-model {tmp_path}/model-2" in third
    mixes = set(re.findall(r"--excerpts (\d+) --after (\d+) --short \d+ --mend", " ".join(lines)))
    assert {("100", "0"), ("260", "100")} < mixes
