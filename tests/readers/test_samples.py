"""Small model-written files, each with a fault that real ones have, through `ctrlsum summarize`."""

import json
from pathlib import Path

import pytest

from commands import ROOT

SAMPLES = Path(__file__).with_name("samples")
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())
FLAGS = f"--model {ROOT}/tests/stored/format-1/models/feature_selector --format jsonl"


def rows(output):
    return [json.loads(line) for line in output.splitlines()]


def test_all_of_each_samples_prose_comes_back(ctrlsum):
    files = " ".join(str(SAMPLES / name) for name in EXPECTED)
    found = {
        Path(row["id"]).name: [" ".join(sentence.split()) for sentence in row["summary"]]
        for row in rows(ctrlsum(f"summarize {files} --sentences 100 {FLAGS}"))
    }
    assert found == EXPECTED


def test_speech_is_summarized_to_length(ctrlsum, caplog):
    (row,) = rows(ctrlsum(f"summarize {SAMPLES}/no-punctuation.txt --words 30 {FLAGS}"))
    assert 20 <= len(" ".join(row["summary"]).split()) <= 30
    assert "no sentence ends were found" in caplog.text


def test_a_cut_line_costs_only_its_record(ctrlsum, capsys):
    with pytest.raises(SystemExit):
        ctrlsum(f"summarize {SAMPLES}/bad-line.jsonl --keep-going {FLAGS}")
    found = rows(capsys.readouterr().out)
    assert [(row["id"], len(row["summary"])) for row in found] == [("a", 1), ("c", 1), ("d", 1)]


def test_blank_ids_stay_distinct(read):
    assert len({row["id"] for row in read(SAMPLES / "blank-id.csv")}) == 5
