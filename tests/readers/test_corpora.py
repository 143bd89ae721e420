"""One corpus in every form, through the reader and through each command."""

import bz2
import gzip
import io
import json
import lzma
import sys
from datetime import date
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet
from xopen import xopen

from commands import ROOT

MODEL = ROOT / "tests/stored/format-1/models/feature_selector"
CLEAN = [
    {"id": "7", "text": "The café’s menu costs £5, they say; few go.", "summary": "Dear, yes."},
    {"id": "8", "text": 'He said "no".\nThen he left.', "summary": "He left."},
    {"id": "9", "text": "Rain fell.", "summary": "Rain."},
]
NUMBERED = [row | {"id": int(row["id"])} for row in CLEAN]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in CLEAN)
TABLE = """id¦text¦summary
7¦"The café’s menu costs £5, they say; few go."¦"Dear, yes."
8¦"He said ""no"".
Then he left."¦He left.
9¦Rain fell.¦Rain.
"""
CSV = TABLE.replace("¦", ",")


def as_parquet(table, **options):
    file = io.BytesIO()
    parquet.write_table(pyarrow.table(table), file, **options)
    return file.getvalue()


def as_zstandard(content):
    file = io.BytesIO()
    with xopen(file, "wb", format="zst", threads=0) as stream:
        stream.write(content)
    return file.getvalue()


PARQUET = as_parquet(pyarrow.Table.from_pylist(NUMBERED))
TEXT_FORMS = {
    "c.jsonl": JSONL,
    "array.json": json.dumps(NUMBERED, ensure_ascii=False),
    "indented.json": json.dumps(NUMBERED, ensure_ascii=False, indent=2),
    "c.csv": CSV,
    "c.tsv": TABLE.replace("¦", "\t"),
}
FORMS = TEXT_FORMS | {
    "c.parquet": PARQUET,
    "c.parquet.gz": gzip.compress(PARQUET),
    "c.jsonl.xz": lzma.compress(JSONL.encode()),
    "c.jsonl.zst": as_zstandard(JSONL.encode()),
    "c.csv.bz2": bz2.compress(CSV.encode()),
    "excel.csv": TABLE.replace("¦", ";").replace("\n", "\r\n").encode("cp1252"),
    "excel.txt": TABLE.replace("¦", "\t").replace("\n", "\r\n").encode("utf-16"),
}
HABITS = {
    "lines.json": JSONL,
    "array.jsonl": json.dumps(CLEAN),
    "objects.json": "\n".join(json.dumps(row, indent=2) for row in CLEAN),
    "no-suffix": JSONL,
    "table-with-no-suffix": CSV,
    "compressed-with-no-suffix": gzip.compress(JSONL.encode()),
    "CAPITALS.CSV.GZ": gzip.compress(CSV.encode()),
    "blank-lines.jsonl": "\n" + JSONL.replace("}\n", "}\n \n"),
    "no-last-line-end.jsonl": JSONL.strip(),
    "keys.jsonl": JSONL.replace('"text"', '"Text"').replace('"id"', '" ID"'),
    "float-ids.jsonl": JSONL.replace('"7"', "7.0"),
    "float-ids.csv": CSV.replace("7,", "7.0,"),
    "pipes.csv": TABLE.replace("¦", "|"),
    "tabs.csv": TABLE.replace("¦", "\t"),
    "spaces.csv": TABLE.replace("¦", ", "),
    "header.csv": CSV.replace("id,text,summary", 'ID,"Text ", SUMMARY'),
    "empty-rows.csv": "\n,,\n" + CSV.replace("\n8", "\n,,\n\n8") + ",,\n" * 50,
    "title.csv": "News, May\nExported by hand\n\n" + CSV,
    "hint.csv": "sep=;\n" + TABLE.replace("¦", ";"),
    "joined.csv": CSV.replace("\n9", "\nid,text,summary\n9"),
    "last-comma.csv": CSV.replace("summary\n", "summary,\n").replace("Rain.\n", "Rain.,\n"),
}


@pytest.mark.parametrize("name", FORMS | HABITS)
def test_a_form_gives_the_clean_files_documents(read, name):
    assert read(name, (FORMS | HABITS)[name]) == CLEAN


@pytest.mark.parametrize("name", TEXT_FORMS)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_endings(read, name, ending, encoding):
    assert read(name, TEXT_FORMS[name].replace("\n", ending).encode(encoding)) == CLEAN


@pytest.mark.parametrize("name", FORMS)
def test_every_command_takes_every_form(save, ctrlsum, encoder, name):
    save(name, FORMS[name])
    outputs = ctrlsum(f"summarize {name} --model {MODEL} --format jsonl")
    assert [(row["id"], row["summary"]) for row in map(json.loads, outputs.splitlines())] == [
        ("7", [CLEAN[0]["text"]]),
        ("8", ['He said "no".', "Then he left."]),
        ("9", ["Rain fell."]),
    ]

    scores = ctrlsum(f"evaluate --references {name} {name} --metrics rouge --format json")
    assert json.loads(scores)[name]["summary"]["rouge1"] == 100

    ctrlsum(f"split {name} --destdir parts")
    rows = [json.loads(Path(f"parts/{s}.jsonl").read_bytes()) for s in ("train", "valid", "test")]
    assert sorted(rows, key=lambda row: row["id"]) in (CLEAN, NUMBERED)

    report = ctrlsum(f"prepare extractive --train {name} --encoder {encoder} --destdir data")
    assert report.startswith("train: kept 3, skipped 0\n")
    second = json.loads(Path("data/train.jsonl").read_bytes().splitlines()[1])
    assert (second["id"], second["text"]) == ("8", ['He said "no".', "Then he left."])


def test_every_command_takes_columns(save, read, ctrlsum, encoder):
    save("c.csv", CSV.replace("id,text,summary", "No,Article,Highlights"))
    flag = "--columns id=no,text=article,summary=HIGHLIGHTS"
    save("out.jsonl", ctrlsum(f"summarize c.csv {flag} --model {MODEL} --format jsonl"))
    scores = ctrlsum(f"evaluate --references c.csv {flag} out.jsonl --metrics rouge --format json")
    # No word in common; 2 of 6 words against 2; 1 of 2 against 1.
    rouge1 = json.loads(scores)["out.jsonl"]["summary"]["rouge1"]
    assert rouge1 == pytest.approx((0 + 50 + 200 / 3) / 3)

    ctrlsum(f"split c.csv {flag} --destdir parts --group-by No")
    assert sorted(read("parts"), key=lambda row: row["id"]) == CLEAN

    ctrlsum(f"prepare extractive --test c.csv {flag} --encoder {encoder} --destdir data")
    assert [row["id"] for row in read("data/test.jsonl")] == ["7", "8", "9"]


@pytest.mark.fairseq
def test_prepare_multitask_takes_a_table_and_columns(save, read, ctrlsum):
    save("c.csv", FORMS["excel.csv"].replace(b"summary", b"Title"))
    flags = "--columns headline=title --outputs headline"
    ctrlsum(f"prepare multitask --train c.csv {flags} --destdir data")
    assert [row["headline"] for row in read("data/train.jsonl")] == [r["summary"] for r in CLEAN]


@pytest.mark.parametrize(
    "command",
    [
        f"summarize c.csv --model {MODEL}",
        "split c.csv --destdir out",
        "evaluate --references c.csv c.csv",
        "prepare extractive --train c.csv --destdir out",
    ],
    ids=lambda command: command.split()[0],
)
def test_every_command_refuses_a_bad_row_in_the_same_words(save, ctrlsum, command):
    save("c.csv", CSV + "10,Wind, then rain.,Wet.\n")
    with pytest.raises(SystemExit, match=r"^ctrlsum: error: c.csv:6: 4 cell\(s\), but the header"):
        ctrlsum(command)
    assert not Path("out").exists()


@pytest.mark.parametrize("name", TEXT_FORMS)
def test_standard_input_is_told_by_its_content(read, monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS[name].encode())))
    assert read("-") == CLEAN


def test_a_mapped_column_hides_the_one_with_our_name(read):
    rows = read("c.csv", "text,body,summary\nShort,Long text.,Gist\n", "text=body,headline=text")
    assert rows == [{"id": "0", "text": "Long text.", "headline": "Short", "summary": "Gist"}]


def test_what_is_passed_over_draws_a_warning(read, caplog):
    read("c.csv", HABITS["title.csv"], "headline=title")
    assert caplog.messages == [
        "c.csv: passed over what is above the header, line 4",
        "c.csv: no 'title' field (found: id, text, summary); check --columns",
    ]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('["One.", "It\'s two."]', ["One.", "It's two."]),
        ("['One.', \"It's two.\"]", ["One.", "It's two."]),
        ("['One.'\n 'Two.']", ["One.", "Two."]),
        ("[Laughs] Yes. [Applause]", "[Laughs] Yes. [Applause]"),
    ],
)
def test_a_cell_may_hold_a_list_of_sentences(read, cell, text):
    assert read("c.csv", 'text\n"{}"\n'.format(cell.replace('"', '""')))[0]["text"] == text


@pytest.mark.parametrize("other", ["Art", "art.", "ａｒｔ"])
def test_a_category_spelled_two_ways_draws_one_warning(read, caplog, other):
    rows = read("c.csv", f"text,category\na,art\nb,{other}\nc,{other}\nd,caf\xe9\ne,cafe\u0301\n")
    assert [row["category"] for row in rows] == ["art", other, other, "café", "café"]
    assert caplog.messages == [
        f"c.csv: 'art' and '{other}' count as two categories; if they are one, spell them alike"
    ]


def test_tsv_with_no_quoting(read):
    assert read("c.tsv", 'id\ttext\n007\t"No," he said.\n') == [
        {"id": "007", "text": '"No," he said.'}
    ]


@pytest.mark.parametrize("title", ["", "Summary\n"])
def test_a_row_or_a_title_that_holds_one_of_our_names_is_no_header(read, title):
    rows = read("c.csv", f"{title}text,Which kind?\nRain,headline\n")
    assert rows == [{"id": "0", "text": "Rain"}]


def test_a_data_frames_index_and_missing_values(read):
    wanted = [{"id": "0", "text": "A."}]
    assert read("c.csv", ",text,summary\n5,A.,\n") == wanted
    assert read("c.json", '[{"text": "A.", "summary": NaN, "headline": null}]') == wanted


def test_parquet_lists_categories_and_dates(read):
    table = {
        "Text": [["One.", "Two."], None],
        "category": pyarrow.array(["sport", "art"]).dictionary_encode(),
        "id": [date(2020, 1, 2), date(2020, 1, 3)],
    }
    assert read("c.parquet", as_parquet(table)) == [
        {"id": "2020-01-02", "text": ["One.", "Two."], "category": "sport"},
        {"id": "2020-01-03", "text": "", "category": "art"},
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"row_group_size": 2},
        {"use_dictionary": False, "compression": "zstd"},
        {"use_dictionary": False, "column_encoding": {"text": "DELTA_BYTE_ARRAY"}},
    ],
    ids=["row groups", "plain", "delta"],
)
def test_parquet_with_other_columns_of_any_type(read, options):
    table = pyarrow.Table.from_pylist(
        [row | {"more": {"tags": [["a"], None], "raw": b"\xff"}, "none": None} for row in CLEAN]
    )
    pairs = pyarrow.array([[("a", "b")]] * 3, pyarrow.map_(pyarrow.string(), pyarrow.string()))
    table = table.append_column("pairs", pairs)
    table = table.append_column("stars", pyarrow.array([1, 2, 1]).dictionary_encode())
    assert read("c.parquet", as_parquet(table, **options)) == CLEAN


def test_parquet_without_its_extra(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert refusal("c.parquet", PARQUET).endswith("run `pip install 'ctrlsum[parquet]'`")


BAD = {
    "comma.csv": ("id,text\n1,Rain, then sun.\n", ":2: 3 cell(s), but the header on line 1 has 2"),
    "short.csv": ("id,text,summary\n1,Rain.\n", ":2: 2 cell(s), but the header on line 1 has 3"),
    "quote.csv": ('id,text\n1,"Rain.\n2,Sun.\n', ":2: a quoted cell is not closed"),
    "twice.csv": ("text,Text\na,b\n", ":1: two columns are named 'text'"),
    "rounded.csv": ("id,text\n1.23E+15,a\n", ":2: a spreadsheet has rounded a long number"),
    "names.csv": ("article,gist\na,b\n", ":2: no 'text' field (found: article, gist)"),
    "headless.csv": ("1,Rain fell.\n2,Sun came.\n", ":2: no 'text' field (found: 1, rain fell.)"),
    "header-only.csv": ("id,text\n", ": holds no documents"),
    "empty.csv": ("", ": holds no documents"),
    "empty.json": ("[]", ": holds no documents"),
    "twice.jsonl": ('{"text": "a", "Text": "b"}', ":1: two fields differ only in letter case"),
    "id.jsonl": ('{"text": "a", "id": [1]}', ":1: 'id' must be a string or a number"),
    "cut.json": ('[{"text": "a"},\n{"text": "b"}', ":2: not valid JSON (the array is cut short)"),
    "comma.json": ('[{"text": "a"}\n{"text": "b"}]', ":2: not valid JSON (a comma is missing)"),
    "broken.json": ('[\n{"text":\n oops}]', ":3: not valid JSON (Expecting value)"),
    "strings.json": ('["a", "b"]', ":1: not a JSON object"),
    "wrapped.json": ('{"data": [{"text": "a"}]}', ":1: no 'text' field (found: data)"),
    "cut.parquet": (PARQUET[:-30], ": not Parquet, or damaged"),
    "text.parquet": (CSV, ": not Parquet, or damaged"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-20], ": damaged or cut short"),
    "cut.csv.bz2": (FORMS["c.csv.bz2"][:-20], ": damaged or cut short"),
    "cut.jsonl.zst": (FORMS["c.jsonl.zst"][:-20], ": damaged or cut short"),
    "book.xlsx": (b"PK", ": cannot read a .xlsx file; save it as CSV"),
    "paper.pages": (b"PK", ": cannot read a .pages file; save it as .docx, PDF or text"),
    "all.tar.gz": (b"", ": cannot read a .tar file; unpack it"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_line_and_cause(refusal, name):
    content, message = BAD[name]
    assert refusal(name, content).startswith(name + message)


@pytest.mark.parametrize("columns", ["article", "body=article", "text=", "text=a,text=b"])
def test_bad_columns(refusal, columns):
    assert refusal("c.csv", CSV, columns).startswith("--columns: ")


def test_a_folder_is_read_in_order_of_path(save, read, caplog):
    save("in/sport/b.txt", "Goal.")
    save("in/art/a.md.gz", gzip.compress(b"*Paint*."))
    save("in/art/page.html", "<html><p>Clay is soft.</p></html>")
    save("in/index.csv", "file,size\nb.txt,5\n")
    for name in (".hidden.txt", "art/page_files/advert.html", "photo.png"):
        save(f"in/{name}", "Not an article.")
    Path("in/loop").symlink_to(".")
    assert read("in", None, "category=folder") == [
        {"id": "in/art/a.md.gz", "text": "Paint.", "category": "art"},
        {"id": "in/art/page.html", "text": "Clay is soft.", "category": "art"},
        {"id": "in/sport/b.txt", "text": "Goal.", "category": "sport"},
    ]
    assert "in: passed over 2 file(s) of other kinds" in caplog.text
    assert "passed over in/index.csv:2: no 'text' field" in caplog.text


def test_a_link_that_leads_out_of_a_folder_is_counted_and_not_read(save, read, caplog):
    save("in/a.txt", "Shared.")
    save("inner/private.txt", "Private.")
    Path("in/b.txt").symlink_to("a.txt")
    Path("in/c.txt").symlink_to("../inner/private.txt")
    Path("in/d.txt").symlink_to("c.txt")
    Path("same").symlink_to("in")
    assert [each["text"] for each in read("same")] == ["Shared.", "Shared."]
    assert "same: passed over 2 link(s) that lead out of the folder, as same/c.txt" in caplog.text
    assert read("in/c.txt")[0]["text"] == "Private."


def test_a_folder_of_shards_is_one_corpus(save, read):
    save("in/0.parquet", PARQUET)
    save("in/1.csv", "text\nLast.\n")
    assert read("in") == [*CLEAN, {"id": "3", "text": "Last."}]


def test_a_folder_with_nothing_to_read(save, refusal):
    save("in/photo.png", b"")
    assert refusal("in").startswith("in: holds no corpus or document")
