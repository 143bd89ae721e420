"""What a record says of its text, and turns of speech in it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctrlsum_plugin.core.document import (
    Document,
    Marked,
    Section,
    as_record,
    as_sentences,
    joined,
    json_line,
)
from ctrlsum_plugin.readers.corpus import document_from, read_corpus
from ctrlsum_plugin.text.sentences import split_document

TEXT = "Rain fell.\n\nThe quay in May\n\n\nBoats stayed in."
TALK = "Ann: Shall we start?\n\nDr. Lee (Chair): Yes. One thing: be brief.\n\nAnn: Good."


def document(**record):
    return document_from(record, "c.jsonl:1", 0)


def turns(text):
    return [
        (mark.value, joined(text)[mark.start : mark.end]) for mark in document(text=text).speakers
    ]


def test_sections_and_captions_count_paragraphs():
    found = document(
        text=TEXT,
        sections=[[0, "Weather"], [2, "Boats", 2]],
        captions=[1],
        title="May",
        about=["rain", "boats"],
        language="pt-BR",
    )
    assert found.text == TEXT
    assert found.sections == (Section("Weather", 0), Section("Boats", 30, 2))
    assert found.captions == (Marked(12, 27, None),)
    assert (found.title, found.about, found.language) == ("May", "rain boats", "pt")


@pytest.mark.parametrize("text", [["One.", "Two."], "One.\nTwo."])
def test_with_no_blank_lines_a_paragraph_is_an_item_or_a_line(text):
    assert document(text=text, sections='[[1, "B"]]').sections == (Section("B", 5),)


@pytest.mark.parametrize(
    "field",
    [
        {"sections": ["Sport", "News"]},
        {"sections": [[3, "Past the end"]]},
        {"sections": [[-1, "Before the start"]]},
        {"captions": "A boat"},
        {"language": "English"},
        {"about": {"topic": "rain"}},
        {"structure": {"pages": [[0, 999, 1]]}},
    ],
)
def test_a_column_that_means_something_else_is_passed_over_with_a_warning(field, caplog):
    assert document(text=TEXT, **field) == document(text=TEXT)
    assert f"c.jsonl: passed over a '{min(field)}'" in caplog.text


@pytest.mark.parametrize("text", [TALK, TALK.replace("\n\n", "\n"), TALK.split("\n\n")])
def test_turns_are_marked_less_their_labels(text):
    assert turns(text) == [
        ("Ann", "Shall we start?"),
        ("Dr. Lee (Chair)", "Yes. One thing: be brief."),
        ("Ann", "Good."),
    ]


@pytest.mark.parametrize(
    "label",
    [
        "[{time}] {name}: ",
        "{name} ({time}):\n",
        "{time} {name}: ",
        "{name}   {time}\n",
        "[{name}] {time}\n\n",
    ],
)
def test_a_turn_lasts_until_the_next(label):
    said = [("00:05", "Ann"), ("01:10", "Bo"), ("1:00:00", "Ann")]
    found = document(text="".join(label.format(time=t, name=n) + "Yes.\n" for t, n in said))
    assert [mark.value for mark in found.speakers] == ["Ann", "Bo", "Ann"]
    assert [mark.value for mark in found.times] == [(5, 70), (70, 3600), (3600, 3600)]
    assert split_document(found).sentences == ["Yes."] * 3


@pytest.mark.parametrize("when", ["[10:02 AM] ", "12/03/2024, 10:02 - ", "[3/12/24, 9:02:11 pm] "])
def test_a_chats_time_of_day_is_part_of_its_label(when):
    found = document(text="".join(f"{when}{name}: Yes.\n" for name in ("Ann", "Bo", "Ann")))
    assert ([mark.value for mark in found.speakers], found.times) == (["Ann", "Bo", "Ann"], ())


@pytest.mark.parametrize(
    "text",
    [
        "Note: it rained.\n\nNote: it stopped.",
        "Decision: close it.\nAction: tell them.\n\nDecision: hire two.\nAction: advertise.",
        "Monday 9:00\nTuesday 10:00\nMonday 14:00\nTuesday 15:00",
        "John 3:16\nOne.\nMark 8:28\nTwo.\nJohn 1:13\nThree.\nMark 9:10\nFour.",
        "12/03/2024 10:02 ERROR: It fell.\n12/03/2024 10:03 INFO: It rose.\n" * 2,
        "From: Ann\nTo: Bo\nSubject: Boats\n\nThey are in.",
        "Note: one.\n\nWarning: two.\n\nNote: three." + "\n\nIt rained." * 9,
    ],
)
def test_other_labels_are_no_speakers(text):
    assert turns(text) == []


def test_half_an_emoji_costs_one_character():
    found = document(text="In May \ud83d it rained.")
    assert found.text == "In May \ufffd it rained." and "U+FFFD" in found.notes[0]


def test_a_blank_id_takes_no_other_records_number(read):
    assert [row["id"] for row in read("c.csv", "id,text\n,A.\n0,B.\n,C.")] == ["#0", "0", "#2"]


def test_the_stream_goes_on_past_bad_records_and_files(save):
    save("in/a.jsonl", '{"text": "A."}\n{"text": 7}\n{"body": "?"}\n{"text": "B."}\n')
    save("in/b.txt", b"\0\1\2")
    folder, errors = save("in/c.txt", "C.").parent, []
    found = [(each.id, each.text) for each in read_corpus(folder, on_error=errors.append)]
    assert found == [("0", "A."), ("3", "B."), ("in/c.txt", "C.")]
    places = [str(error).partition(": ")[0] for error in errors]
    assert places == ["in/a.jsonl:2", "in/a.jsonl:3", "in/b.txt:1"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.text("ab ", max_size=3), st.text("xy", min_size=1, max_size=3))))
def test_marks_follow_their_text_into_a_list_of_sentences_and_through_a_file(pieces):
    text, spans = "", []
    for gap, sentence in pieces:
        spans.append((len(text + gap) + 1, len(text + gap + sentence) + 1))
        text += f" {gap}{sentence}"
    pages = tuple(Marked(*span, number) for number, span in enumerate(spans, 1))
    sections = tuple(Section("S", start) for start, _ in spans)
    moved = as_sentences(Document("0", text, {}, "c.jsonl:1", "T", sections, pages=pages), spans)
    assert [joined(moved.text)[mark.start : mark.end] for mark in moved.pages] == moved.text
    assert [each.start for each in moved.sections] == [mark.start for mark in moved.pages]
    assert document(**json.loads(json_line(as_record(moved)))) == moved


@pytest.mark.parametrize(("stated", "warnings"), [(0, 1), (1, 0), (10, 0)])
def test_an_id_that_an_earlier_position_took_draws_a_warning(read, caplog, stated, warnings):
    read("c.jsonl", f'{{"text": "A."}}\n{{"id": {stated}, "text": "B."}}')
    assert caplog.text.count("may equal the position") == warnings
