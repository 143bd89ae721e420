"""The order of a PDF's text, its kinds, and what is refused."""

import json
import re
import zlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from one_article import drawn

from commands import ROOT
from ctrlsum_plugin import InputError
from ctrlsum_plugin.core.document import marks_over
from ctrlsum_plugin.readers.formats.pdf import extract

SAMPLES = Path(__file__).parents[1] / "samples/pdf"
RULES = json.loads((SAMPLES / "expected.json").read_bytes())
LEFT = [
    "The old ferry made its last crossing on",
    "Monday, and half the town came down to",
    "the quay to see it go. A new bridge will",
    "carry all of the traffic from now on, and",
]
RIGHT = [
    "the captain, who has worked the route for",
    "thirty years, said that he would miss the",
    "gulls more than any of the passengers. He",
    "plans to keep bees.",
]


def parsed(content):
    """Without the process of its own, which takes longer to start than these take to read."""
    return extract.read_pages(content, "a.pdf").document()


def of_kind(found, kind):
    return [found.text[mark.start : mark.end] for mark in found.kinds if mark.value == kind]


def grid(rows, x=60, y=350, width=110, font="Times-Roman"):
    return [
        (x + width * across, y + 14 * down, cell, 10, font)
        for down, row in enumerate(rows)
        for across, cell in enumerate(row)
        if cell
    ]


def column(lines, x=60, y=200):
    return [(x, y + 12 * number, line) for number, line in enumerate(lines)]


@pytest.mark.parametrize(
    "order", [lambda line: line[:2], lambda line: line[1], lambda line: -line[0]]
)
def test_columns_are_read_in_turn_however_they_were_drawn(order):
    wide = "A line as wide as the page stands under both of the columns, and is read last."
    lines = sorted(column(LEFT) + column(RIGHT, x=245), key=order)
    found = parsed(drawn([(60, 300, wide), *lines]))
    assert found.text == " ".join(LEFT + RIGHT) + "\n\n" + wide


def test_a_sentence_runs_past_heads_numbers_footnotes_and_captions():
    def page(number, *lines):
        return [(60, 40, f"Harbour News {number}"), *lines, (300, 770, f"- {number} -")]

    note, caption = "1 It was built in 1961.", "Figure 1: The quay."
    heads = ["Harbour News 1", "Harbour News 2"]
    found = parsed(
        drawn(
            page(1, *column(LEFT), (60, 600, note, 8)), page(2, (60, 150, caption), *column(RIGHT))
        ),
    )
    assert found.text.split("\n\n") == [" ".join(LEFT + RIGHT), note, caption, *heads]
    assert [mark.value for mark in found.kinds] == ["footnote", "caption", *["boilerplate"] * 2]
    start = found.text.index("A new bridge")
    assert marks_over(found.pages, start, found.text.index("He plans")) == [1, 2]
    assert marks_over(found.pages, 0, start) == [1]


def test_prose_that_returns_on_each_page_is_no_running_head():
    pages = [[(60, 70, f"Boat {n} came in."), *column(LEFT + RIGHT, y=100)] for n in range(3)]
    assert parsed(drawn(*pages)).text.count("came in.") == 3


def test_figures_near_the_edge_are_no_running_heads_and_none_is_lost():
    pages = [
        [(60, 50, f"Total: {n} pounds"), *column(LEFT + RIGHT), (60, 760, str(n * 2))]
        for n in (450, 725)
    ]
    found = parsed(drawn(*pages, grid([("7", "8", "9", "10")], y=50)))
    assert "Total: 725 pounds" in found.text and of_kind(found, "boilerplate") == ["900", "1450"]


def test_items_of_a_list_stay_apart_without_stops():
    items = ["1. Drink lots of water", "2. Use sun cream"]
    assert parsed(drawn(column(items))).text.split("\n\n") == items


def test_labels_with_colons_are_no_headers():
    found = parsed(drawn(grid([("Name:", "Ann Lee"), ("Age:", "44")])))
    assert of_kind(found, "table") == ["Name: Ann Lee", "Age: 44"]


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ("The library was re-", "opened today.", "was reopened today"),
        ("It is a very well-", "known boat.", "well-known"),
        ("It sails to Anglo-", "Saxon ports.", "Anglo-Saxon"),
        ("A co-op and a co-", "op met.", "co-op met"),
        ("It ran in 1961-", "1999 daily.", "1961-1999"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line(first, second, joined):
    assert joined in parsed(drawn(column([first, second]))).text


def test_code_and_contents_are_marked_and_a_footnotes_mark_goes():
    contents, code = "Boats . . . . . . . . . . 3", "print(boats)"
    page = [(60, 150, contents), *column(LEFT + RIGHT), (137, 280, "2", 6)]
    found = parsed(drawn([*page, (60, 320, code, 10, "Courier")]))
    assert found.text.split("\n\n") == [contents, " ".join(LEFT + RIGHT), code]
    assert [mark.value for mark in found.kinds] == ["boilerplate", "code"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: drawn(column(LEFT), encrypt="secret"), "locked with a password"),
        (lambda: drawn(column(LEFT))[:300], "not a PDF, or damaged"),
        (lambda: b"", "not a PDF, or damaged"),
    ],
)
def test_what_cannot_be_read_is_named(refusal, content, cause):
    assert refusal("a.pdf", content()).startswith(f"a.pdf: {cause}")


def test_too_many_pages(monkeypatch):
    monkeypatch.setattr(extract, "MAX_PAGES", 2)
    with pytest.raises(InputError, match="pages; divide it"):
        parsed(drawn([], [], []))


@pytest.mark.slow
def test_a_stream_that_expands_without_end_is_stopped(refusal):
    packer = zlib.compressobj()
    head, piece = (
        packer.compress(b" " * (1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12"
    )
    stream = head + piece * 900
    content = (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>"
    ) % (len(stream), stream)
    assert "expands past the limit of 515 MB" in refusal("a.pdf", content)


def test_the_numbers_of_lines_are_left_out():
    numbers = column([str(n) for n in range(7, 15)], x=30)
    lines = sorted(numbers + column(LEFT + RIGHT), key=lambda line: line[1])
    assert parsed(drawn(lines)).text == " ".join(LEFT + RIGHT)


def test_a_timelines_years_stay():
    years = column([str(n) for n in range(2019, 2024)], x=20)
    lines = sorted(years + column(["It grew by a third."] * 5), key=lambda line: line[1])
    assert parsed(drawn(lines)).text.split("\n\n") == [
        f"{year}: It grew by a third." for year in range(2019, 2024)
    ]


def test_numbered_clauses_are_prose_and_no_table():
    page = [(20, 200, "1.1"), *column(LEFT + RIGHT), (20, 310, "1.2"), (60, 310, "Fares stay.")]
    found = parsed(drawn(page))
    assert found.text == f"1.1 {' '.join(LEFT + RIGHT)}\n\n1.2 Fares stay." and not found.kinds


@pytest.mark.parametrize("x", [10, 260])
def test_a_note_in_either_margin_stays_out_of_the_sentence(x):
    found = parsed(drawn([*column(LEFT + RIGHT), (x, 224, "New", 8), (x, 233, "bridge", 8)]))
    assert found.text.split("\n\n") == [" ".join(LEFT + RIGHT), "New bridge"]
    assert of_kind(found, "sidebar") == ["New bridge"]


@pytest.mark.parametrize(("cap", "rest"), [("T", "he old"), ("A", "n old")])
def test_a_drop_cap_opens_its_word(cap, rest):
    lines = [rest + LEFT[0][7:], *LEFT[1:], *RIGHT]
    page = [(60, 224, cap, 44), *column(lines[:3], x=93), *column(lines[3:], y=236)]
    assert parsed(drawn(page)).text == cap + " ".join(lines)


def test_a_tables_rows_are_read_with_their_headers_and_an_empty_cell_shifts_nothing():
    rows = [("Boat", "Crew", "Fare"), ("Tern", "4", "4"), ("Gull", "", "12.50")]
    found = parsed(drawn([*column(LEFT + RIGHT), *grid(rows)]))
    assert of_kind(found, "table") == ["Boat: Tern; Crew: 4; Fare: 4", "Boat: Gull; Fare: 12.50"]


def test_a_table_keeps_its_headers_over_a_page_and_an_empty_column_its_name():
    first = grid([("Boat", "Crew", "Fare", "Notes"), ("Tern", "4", "9")])
    assert of_kind(parsed(drawn(first)), "table") == ["Boat: Tern; Crew: 4; Fare: 9", "Notes"]
    second = grid([("Gull", "6", "12"), ("Puffin", "2", "5")], y=200)
    assert of_kind(parsed(drawn(first[:3] + first[4:], second)), "table")[1:] == [
        "Boat: Gull; Crew: 6; Fare: 12",
        "Boat: Puffin; Crew: 2; Fare: 5",
    ]


def test_a_table_in_one_column_leaves_the_other_whole():
    table = grid([("Boat", "Crew"), ("Tern", "4"), ("Gull", "6")], y=270, width=80)
    right = column(LEFT * 2 + RIGHT, x=260)
    found = parsed(drawn([*column([*LEFT[:2], "the quay."]), *table, *right]))
    assert found.text.split("\n\n")[1:] == [
        "Boat: Tern; Crew: 4",
        "Boat: Gull; Crew: 6",
        " ".join(LEFT * 2 + RIGHT),
    ]


def test_a_merged_cell_draws_a_note():
    rows = [
        ("Boat", "May", "June"),
        ("Tern", "4", "5"),
        ("Gull", "laid up for repairs until the autumn"),
    ]
    [note] = parsed(drawn(grid([*rows, ("Puffin", "6", "7")], width=70))).notes
    assert note.startswith("page 1: a table has merged cells")


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.sets(st.tuples(st.integers(0, 7), st.integers(0, 14)), min_size=1, max_size=40))
def test_no_word_is_lost_wherever_it_stands(places):
    words = {(x, y): f"word{chr(97 + x)}{chr(97 + y)}" for x, y in places}
    found = parsed(drawn([(40 + 65 * x, 200 + 13 * y, word) for (x, y), word in words.items()]))
    read = " ".join([found.title, found.text, *(each.heading for each in found.sections)])
    assert set(re.findall(r"\w+", read)) == set(words.values())


@pytest.mark.slow
def test_the_rules_of_the_samples_hold(ctrlsum, capsys, caplog):
    model = ROOT / "tests/stored/format-1/models/feature_selector"
    files = " ".join(str(SAMPLES / name) for name in RULES)
    with pytest.raises(SystemExit):
        ctrlsum(f"summarize {files} --sentences 100 --format jsonl --keep-going --model {model}")
    printed = capsys.readouterr()
    rows = {Path(row["id"]).name: row for row in map(json.loads, printed.out.splitlines())}
    for name, rules in RULES.items():
        sentences = rows.get(name, {}).get("summary", [])
        text = " ".join(sentences)
        said = [line for line in (printed.err + caplog.text).splitlines() if name in line]
        assert all(part in text for part in rules.get("has", [])), name
        assert not any(part in text for part in rules.get("lacks", [])), name
        assert "sentence" not in rules or rules["sentence"] in sentences, name
        assert re.search(rules.get("says", ""), " ".join(said)), name
