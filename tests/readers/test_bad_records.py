"""A bad record costs only itself, wherever the format shows where the next one begins."""

import bz2
import gzip
import io
import json
import lzma
from datetime import date
from decimal import Decimal
from functools import partial
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.inputs import open_source

OPEN_QUOTE = "a quoted cell is not closed where it ends"


@pytest.fixture
def records(save):
    """Each record's text, or its error less the file's name. An error that ends it has a `!`."""

    def records(name, content):
        source, reader = open_source(save(name, content), {"id": "id", "text": "text"}, "text")
        found = []
        try:
            for record in reader.read(source):
                is_bad = isinstance(record, InputError)
                found.append(str(record).removeprefix(name) if is_bad else record.values["text"])
        except InputError as error:
            found.append("!" + str(error).removeprefix(name))
        return found

    return records


def as_parquet(table):
    file = io.BytesIO()
    parquet.write_table(pyarrow.table(table), file)
    return file.getvalue()


FILES = {
    "cut.jsonl": (
        '{"text": "A."}\n{"text": "B\n7\n{"text": "D."}',
        ["A.", ":2: not valid JSON", ":3: not a JSON object", "D."],
    ),
    "nul.jsonl": (
        '{"text": "A."}\n{"text": "B\0"}\n{"text": "C."}',
        ["A.", ":2: holds bytes that are not text", "C."],
    ),
    "half.jsonl": (
        '{"text": "“Café”"}\n{"text": "é'.encode()[:-1] + '\n{"text": "Zürich"}'.encode(),
        ["“Café”", ":2: holds bytes that are not text", "Zürich"],
    ),
    "member.json": ('[{"text": "A."},\n7,\n{"text": "C."}]', ["A.", ":2: not a JSON object", "C."]),
    "broken.json": ('[{"text": "A."},\n{"text": },\n{"text": "C."}]', ["A.", "!:2: not valid"]),
    "cells.csv": (
        "id,text\n1,A.\n2,B, b.\n1.2E+15,C.\n4,D\0\n5,E.",
        ["A.", ":3: 3 cell(s)", ":4: a spreadsheet", ":5: holds bytes", "E."],
    ),
    "never-closed.csv": ('id,text\n1,A.\n2,"B.\n3,C.\n', ["A.", f":3: {OPEN_QUOTE};", "C."]),
    "twice.csv": ('id,text\n1,"A.\n2,"B.\n3,"C, c."\n', [":2: a quoted", ":3: a quoted", "C, c."]),
    "inner.csv": ('id,text\n1,"A "b" c."\n2,B.\n', [f":2: {OPEN_QUOTE};", "B."]),
    "paragraphs.csv": (
        'id,text\n1,"A.\nThen, b.\nA "c" d."\n2,B.\n',
        [f":2: {OPEN_QUOTE} (it runs to line 4)", "B."],
    ),
    "rest.csv": (
        'id,text\n1,"A.\nA "b" c.\nThen, d."\n2,B.\n',
        [f":2: {OPEN_QUOTE} (it runs to line 4)", "B."],
    ),
    "one.csv": ('text\n"A.\nB.\n"C."\n', [":2: a quoted", "B.", "C."]),
    "signs.csv": ('id,text\n1,"A.\nA "b" c.\n2,$5.\n3,C.\n', [":2: a quoted", "$5.", "C."]),
    "next.csv": ('text,id\n"A "b" c.",1\n"B.\nC.",2\n', [f":2: {OPEN_QUOTE};", "B.\nC."]),
    "padded.csv": ('id, text\n1, "A.\n2, B.\n', [f":2: {OPEN_QUOTE};", "B."]),
}


@pytest.mark.parametrize("name", FILES)
def test_reading_goes_on(records, name):
    content, wanted = FILES[name]
    found = records(name, content)
    assert [text[: len(start)] for text, start in zip(found, wanted, strict=True)] == wanted


@pytest.mark.parametrize(
    "text",
    [
        "It rained.\nThen, it snowed.",
        "It rained.\nSome 1,000 fled.",
        "Dear Ann,\n\nit rained.",
        "Rooms:\n2",
    ],
)
def test_prose_over_several_lines_is_not_taken_for_rows(records, caplog, text):
    assert records("c.csv", f'id,text\n1,"{text}"\n') == [text]
    assert not caplog.text


@pytest.mark.parametrize("delimiter", [",", ", ", ";", "\t"])
def test_two_stray_quotes_are_valid_csv_and_draw_a_warning(records, caplog, delimiter):
    content = 'id¦text\n1¦"A.\n2¦B.\n3¦27"\n4¦D.'.replace("¦", delimiter)
    assert records("c.csv", content) == ["A.\n2¦B.\n3¦27".replace("¦", delimiter), "D."]
    assert "c.csv:2: the lines up to 4 are read as one row" in caplog.text


def test_a_quote_left_open_on_every_line_is_not_read_over_and_over(records):
    found = records("c.csv", "id,text\n" + 'a",b,"c\n' * 20_000)
    assert len(found) < 10 and "(it runs to line 20001)" in found[-1]


@pytest.mark.parametrize(
    "compress", [partial(gzip.compress, compresslevel=1), partial(lzma.compress, preset=0)]
)
def test_what_comes_before_the_cut_in_a_compressed_file_is_read(records, compress):
    texts = [f"Day {day**3}." for day in range(60_000)]
    content = compress("".join(json.dumps({"text": t}) + "\n" for t in texts).encode())
    *good, error = records("c.jsonl", content[: len(content) // 2])
    assert len(good) > 500 and good == texts[: len(good)]
    assert error.startswith("!: damaged or cut short")


@pytest.mark.parametrize("text", ["BZh is a prefix.", "BZh91 is one too.", "BZh"])
def test_text_may_begin_as_bzip2_does(read, text):
    assert read("a.txt", text)[0]["text"] == text
    assert read("a.txt", bz2.compress(text.encode()))[0]["text"] == text


@pytest.mark.parametrize("piece", ["\\'", '\\"', "'a' ", " "])
def test_a_long_cell_that_only_looks_like_a_list_is_text(records, piece):
    """It would take minutes if each quote began a new search."""
    cell = f"[{piece * 200_000}x]"
    assert records("c.csv", 'text\n"{}"\n'.format(cell.replace('"', '""'))) == [cell]


def test_a_parquet_string_that_is_not_utf8(records):
    texts = pyarrow.array([b"A.", b"\xff", b"C."]).view(pyarrow.string())
    error = ": row 2: holds a string that is not UTF-8; mend it"
    assert records("c.parquet", as_parquet({"text": texts})) == ["A.", error, "C."]


def test_parquet_dates_and_decimals_are_strings_at_any_depth(save, ctrlsum):
    moment, pairs = pyarrow.timestamp("ns", "UTC"), pyarrow.map_(pyarrow.string(), pyarrow.date32())
    table = {
        "text": ["A."],
        "meta": pyarrow.array([{"at": [1]}], pyarrow.struct({"at": pyarrow.list_(moment)})),
        "days": pyarrow.array([[("first", date(2020, 1, 2))]], pairs),
        "prices": [[{"net": Decimal("1.50")}]],
        # Past the year 9999, where Python's dates end.
        "far": pyarrow.array([[2**48]], pyarrow.list_(pyarrow.timestamp("ms"), 1)),
    }
    save("c.parquet", as_parquet(pyarrow.concat_tables([pyarrow.table(table)] * 3)))
    ctrlsum("split c.parquet --destdir parts")
    row = json.loads(Path("parts/train.jsonl").read_bytes().splitlines()[0])
    assert row["meta"] == {"at": ["1970-01-01 00:00:00.000000001Z"]}
    assert (row["days"], row["prices"]) == ([["first", "2020-01-02"]], [{"net": "1.50"}])
    assert row["far"][0].startswith("10889-")


def test_half_an_emoji_in_an_id_costs_no_summary(document):
    found = document("c.jsonl", json.dumps({"id": "a\ud83d", "text": "It rained."}))
    assert found.id == "a\ufffd" and "half of a character" in found.notes[0]


def test_a_reference_that_summarize_does_not_use_may_hold_anything(save, ctrlsum, refusal):
    save("c.jsonl", '{"text": "It left.", "category": ["a", "b"], "summary": {"short": "x"}}')
    assert "It left." in ctrlsum("summarize c.jsonl")
    assert "must be a string" in refusal("c.jsonl")
