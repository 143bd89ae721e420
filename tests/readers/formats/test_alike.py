"""What every format of document has in common."""

import gzip

import one_article
import pytest

import ctrlsum_plugin
from commands import ROOT
from ctrlsum_plugin.core.document import prose_of
from ctrlsum_plugin.text.sentences import split_document, split_sentences

SAVED = {
    "a.txt": one_article.as_text,
    "a.md": one_article.as_markdown,
    "a.rst": one_article.as_rst,
    "a.html": one_article.as_page,
    "a.docx": one_article.as_word,
    "a.pdf": one_article.as_pdf,
    "two columns.PDF": lambda: one_article.as_pdf(columns=2),
    "a.pdf.gz": lambda: gzip.compress(one_article.as_pdf()),
    "a PDF with no suffix": one_article.as_pdf,
    "Word with no suffix": one_article.as_word,
}
SENTENCES = split_sentences("\n\n".join(one_article.PARAGRAPHS))


@pytest.mark.parametrize("name", SAVED)
def test_one_article_gives_the_same_sentences_title_and_sections(document, name):
    found = document(name, SAVED[name]())
    assert split_sentences(prose_of(found)) == SENTENCES
    assert found.title == one_article.TITLE and not found.notes
    assert [
        (
            each.heading,
            each.level,
            found.text[each.start :].removeprefix(each.heading).lstrip()[:13],
        )
        for each in found.sections
    ] == [
        ("The crossing", 1, "The old ferry"),
        ("What comes next", 1, "The council w"),
    ]


def test_a_summary_from_python_is_that_of_the_command(save, ctrlsum):
    folder = ROOT / "tests/stored/format-1/models/feature_selector"
    [summary] = ctrlsum_plugin.load(folder).summarize(
        ctrlsum_plugin.read(save("a.html", one_article.as_page()))
    )
    assert len(summary.sentences) == 3 and set(summary.sentences) < set(SENTENCES)
    printed = ctrlsum(f"summarize a.html --model {folder}")
    assert all(sentence in printed for sentence in summary.sentences)


def test_split_keeps_what_was_read(save, ctrlsum):
    save("in/a.pdf", one_article.as_pdf())
    save("in/~$a.docx", b"Word keeps this beside an open file")
    ctrlsum("split in --destdir out --valid 0 --test 0")
    [before], [after] = ctrlsum_plugin.read("in"), ctrlsum_plugin.read("out/train.jsonl")
    assert len(after.pages) > 1 and len(after.sections) == 2
    assert vars(after) == vars(before) | {"place": "out/train.jsonl:1"}


def test_offsets_into_plain_text_are_offsets_into_the_file(document):
    content = "Rain\n====\n\nIt fell all day.\nFigure 1: The quay.\n\nBoats\n\nThey stayed in.\n"
    found = document("a.txt", content)
    spans = split_document(found).spans
    assert content[slice(*spans[0])] == "It fell all day."
    assert content[slice(*spans[-1])] == "They stayed in."
    assert [content[mark.start : mark.end] for mark in found.captions] == ["Figure 1: The quay."]


@pytest.mark.parametrize(
    "text",
    [
        "Bring these:\nBread\nMilk\nThat is all.",
        "We met.\nCars\nVans\nBuses\nAll came.",
        "WEBVTT is a format.",
        "%PDF-1.7 is a header.",
        "Strip it with\nthe usual tool.",
        "How to repot a fern\n1. Water it.",
    ],
)
def test_text_is_not_taken_for_a_heading_or_a_signature(document, text):
    found = document("a.txt", text)
    assert found.text.split() == text.split() and not found.sections


def test_wrapped_turns_stay_apart(document):
    found = document(
        "a.txt",
        "Ann: We should sell the boat before the\nwinter, or we will pay to keep it in the\n"
        "Bo: In the dry dock, yes. I know that it\ncosts us dear.\nAnn: Quite.",
    )
    assert [(mark.value, found.text[mark.start : mark.end]) for mark in found.speakers] == [
        ("Ann", "We should sell the boat before the winter, or we will pay to keep it in the"),
        ("Bo", "In the dry dock, yes. I know that it costs us dear."),
        ("Ann", "Quite."),
    ]
