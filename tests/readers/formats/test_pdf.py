import io
import zlib

import pytest
from one_article import drawn

from ctrlsum_plugin.core.document import marks_over
from ctrlsum_plugin.readers.formats import pdf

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


def column(lines, x=60, y=200):
    return [(x, y + 12 * number, line) for number, line in enumerate(lines)]


@pytest.mark.parametrize(
    "order", [lambda line: line[:2], lambda line: line[1], lambda line: -line[0]]
)
def test_columns_are_read_in_turn_however_they_were_drawn(document, order):
    wide = "A line as wide as the page stands under both of the columns, and is read last."
    lines = sorted(column(LEFT) + column(RIGHT, x=245), key=order)
    found = document("a.pdf", drawn([(60, 300, wide), *lines]))
    assert found.text == " ".join(LEFT + RIGHT) + "\n\n" + wide


def test_a_sentence_runs_past_heads_numbers_footnotes_and_captions(document):
    def page(number, *lines):
        return [(60, 40, f"Harbour News {number}"), *lines, (300, 770, f"- {number} -")]

    note, caption = "1 It was built in 1961.", "Figure 1: The quay."
    found = document(
        "a.pdf",
        drawn(
            page(1, *column(LEFT), (60, 600, note, 8)), page(2, (60, 150, caption), *column(RIGHT))
        ),
    )
    assert found.text.split("\n\n") == [" ".join(LEFT + RIGHT), note, caption]
    assert [found.text[mark.start : mark.end] for mark in found.captions] == [note, caption]
    start = found.text.index("A new bridge")
    assert marks_over(found.pages, start, found.text.index("He plans")) == [1, 2]
    assert marks_over(found.pages, 0, start) == [1]


def test_prose_that_returns_on_each_page_is_no_running_head(document):
    pages = [[(60, 70, f"Boat {n} came in."), *column(LEFT + RIGHT, y=100)] for n in range(3)]
    assert document("a.pdf", drawn(*pages)).text.count("came in.") == 3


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
def test_a_hyphen_at_the_end_of_a_line(document, first, second, joined):
    assert joined in document("a.pdf", drawn(column([first, second]))).text


def test_code_contents_tables_and_footnote_marks_are_left_out(document):
    page = [
        (60, 150, "Boats . . . . . . . . . . 3"),
        *column(LEFT + RIGHT[:-1]),
        (60, 284, "plans to keep bees."),
        (137, 280, "2", 6),
        (60, 320, "print(boats)", 10, "Courier"),
        *[(x, 350, cell) for x, cell in ((60, "Ferry"), (150, "Diesel"), (240, "Sold"))],
    ]
    assert document("a.pdf", drawn(page)).text == " ".join(LEFT + RIGHT)


def picture_pages(*texts):
    from PIL import Image
    from reportlab.pdfgen.canvas import Canvas

    content = io.BytesIO()
    canvas = Canvas(content)
    for text in texts:
        canvas.drawInlineImage(Image.new("L", (8, 8)), 0, 0, 500, 700)
        canvas.drawString(60, 400, text)
        canvas.showPage()
    canvas.save()
    return content.getvalue()


def test_scanned_pages_among_others_draw_a_note(document):
    found = document("a.pdf", picture_pages(" ".join(RIGHT[2:]), ""))
    assert "keep bees" in found.text and found.notes[0].startswith("1 page(s), first page 2,")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: picture_pages("", "2"), "scanned"),
        (lambda: drawn(column(LEFT), encrypt="secret"), "locked with a password"),
        (lambda: drawn(column(LEFT))[:300], "not a PDF, or damaged"),
        (lambda: b"", "not a PDF, or damaged"),
    ],
)
def test_what_cannot_be_read_is_named(refusal, content, cause):
    assert refusal("a.pdf", content()).startswith(f"a.pdf: {cause}")


def test_too_many_pages(refusal, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PAGES", 2)
    assert "pages; divide it" in refusal("a.pdf", drawn([], [], []))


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


def test_the_numbers_of_lines_are_left_out(document):
    numbers = column([str(n) for n in range(7, 15)], x=30)
    lines = sorted(numbers + column(LEFT + RIGHT), key=lambda line: line[1])
    assert document("a.pdf", drawn(lines)).text == " ".join(LEFT + RIGHT)


def test_a_timelines_years_stay(document):
    years = column([str(n) for n in range(2019, 2024)], x=20)
    lines = sorted(years + column(["It grew by a third."] * 5), key=lambda line: line[1])
    assert document("a.pdf", drawn(lines)).text.split()[::6] == [text for *_, text in years]


def test_a_sentence_in_a_tables_row_is_read_without_the_name_after_it(document):
    row = [(60, 300, "Fares"), (150, 300, "They will not rise this year."), (450, 300, "Ann Lee")]
    found = document("a.pdf", drawn([*column(LEFT + RIGHT), *row]))
    assert found.text.split("\n\n")[1:] == ["Fares They will not rise this year."]


def test_raised_citations_go_and_a_power_gets_its_sign(document):
    from reportlab.platypus import Paragraph, SimpleDocTemplate

    content, text = io.BytesIO(), "It left.<sup>1,2</sup> It had 10<sup>6</sup> rivets, not 106."
    SimpleDocTemplate(content).build([Paragraph(text)])
    assert document("a.pdf", content.getvalue()).text == "It left. It had 10^6 rivets, not 106."
