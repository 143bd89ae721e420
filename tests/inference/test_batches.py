"""A bad file or record costs the others nothing, and no text steers the terminal."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from faults.sabotage import STORED, ctrlsum

import ctrlsum_plugin
from ctrlsum_plugin.core.document import Document, Marked

SUMMARIZE = f"summarize --model {STORED}/models/feature_selector --precision fp32"
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
STEERING = "The \x1b[2J ferry \x9b31m will \u2067run\u2069 at \u202e01\u202c."


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [
        json.dumps({"id": "a", "text": "The bridge closed."}),
        '{"id": "b", "text": "Buses took a lon',
        json.dumps({"id": "c", "text": "Repairs start \ud83d in May."}),
        json.dumps({"id": "d\x1b]0;", "text": STEERING}),
    ]
    Path("c.jsonl").write_text("\n".join(lines))


def failing(flags, capsys):
    with pytest.raises(SystemExit) as ended:
        ctrlsum(f"{SUMMARIZE} {flags}")
    return ended.value.code, capsys.readouterr().out


@pytest.mark.parametrize(
    ("layout", "ending"), [("text", "The bridge closed.\n"), ("jsonl", "}\n"), ("html", "</html>")]
)
def test_what_precedes_a_bad_record_is_written(capsys, layout, ending):
    message, out = failing(f"c.jsonl --format {layout}", capsys)
    assert message.startswith("ctrlsum: error: c.jsonl:2: ")
    assert "The bridge closed." in out and "Repairs" not in out
    assert out.rstrip().endswith(ending.rstrip())


def test_keep_going_names_each_bad_input_and_ends_with_1(capsys, caplog):
    Path("e.txt").write_text("The last file is good.")
    status, out = failing("absent.txt c.jsonl e.txt --keep-going --format jsonl", capsys)
    records = list(map(json.loads, out.splitlines()))
    assert status == 1
    assert [record["id"] for record in records] == ["a", "c", "d\x1b]0;", "e.txt"]
    assert records[2]["summary"] == [STEERING]
    errors = [line.split(": ")[1] for line in caplog.messages if line.startswith("error: ")]
    assert errors == ["absent.txt", "c.jsonl:2"]


def test_keep_going_succeeds_on_good_input(capsys):
    Path("e.txt").write_text("The file is good.")
    ctrlsum(f"{SUMMARIZE} e.txt --keep-going")
    assert capsys.readouterr().out == "The file is good.\n"


@pytest.mark.parametrize("layout", ["text", "jsonl", "html"])
def test_control_characters_are_spelt_out(capsys, layout):
    _, out = failing(f"c.jsonl --keep-going --format {layout}", capsys)
    assert "\\u001b[2J ferry \\u009b31m" in out and not CONTROL.search(out)
    assert ("will run at \\u202e01." in out) == (layout != "jsonl")


def test_a_topic_that_is_asked_for_wins_over_a_records_own(capsys):
    text = "The bridge closed in May. Otters live in the river."
    Path("t.csv").write_text(f"text,about\n{text},Otters live in the river\n")
    ctrlsum(f"{SUMMARIZE} t.csv --sentences 1")
    ctrlsum(f"{SUMMARIZE} t.csv --sentences 1 --about 'The bridge closed in May'")
    assert capsys.readouterr().out == "Otters live in the river.\nThe bridge closed in May.\n"


def test_an_error_spells_them_out_too(capsys):
    message, _ = failing("'\x1b[2J.txt'", capsys)
    assert message.startswith("ctrlsum: error: \\u001b[2J.txt: no such file")


def test_a_writer_reads_no_caption_and_passes_on_notes():
    model = ctrlsum_plugin.load(STORED / "models/multitask_pointer_generator", cpu=True)
    prose, caption = "Mayor Bar went to the bank.", "The stadium, the stadium, the stadium.\n"
    marked = (Marked(0, len(caption), "caption"),)
    pictured = Document("a", caption + prose, {}, "a", kinds=marked, notes=("page 2 is a scan",))
    plain, misled, found = model.summarize([prose, caption + prose, pictured])
    assert found == replace(plain, notes=["page 2 is a scan"]) and misled != plain
