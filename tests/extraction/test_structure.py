"""Where sentences stand, and which are items of a list."""

import pytest

from ctrlsum_plugin.core.document import Document, Marked, Section
from ctrlsum_plugin.extraction.layout import Layout, layout_of
from ctrlsum_plugin.extraction.picking.lists import lead_ins
from ctrlsum_plugin.text.sentences import split_document


def test_each_sentence_gets_its_paragraph_section_speaker_and_caption():
    text = "One. Two.\n\nAnn: Three.\n\nFour"
    document = Document(
        "d",
        text,
        {},
        "",
        title="Numbers",
        sections=(Section("Later", 11, 2),),
        speakers=(Marked(16, 22, "Ann"),),
        kinds=(Marked(24, 28, "caption"),),
    )
    assert layout_of(document, split_document(document).spans) == Layout(
        paragraphs=[0, 0, 1, 2],
        sections=[-1, -1, 0, 0],
        speakers=["", "", "Ann", ""],
        captions=[False, False, False, True],
        kinds=["body", "body", "body", "caption"],
        headings=["Later"],
        levels=[2],
        title="Numbers",
    )


def test_a_list_of_sentences_has_no_layout_to_store():
    document = Document("d", ["One.", "Two."], {}, "")
    assert layout_of(document, split_document(document).spans).stated() == {}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("You may:|a) Copy it. Keep the notice.|b) Sell it.|That is all.", [-1, 0, 0, 0, -1]),
        ("Three rules hold.|(a) Pay.|(b) Leave.", [-1, 0, 0]),
        ("Bring:|a tent;|a stove.|Then walk.", [-1, 0, 0, -1]),
        ("Do this:|1. Pack:|- Rope|- Nails|2. Go.", [-1, 0, 1, 1, 0]),
        ("Run this:|Then wait.|- A note.", [-1, -1, 1]),
        ("These are banned.|1. Pets are kept.|2. Music is played.|Ask us.", [-1, 0, 0, -1]),
        ("Ann will:|(a) pay;|(b) never:|(i) smoke;|(ii) sing;|(c) leave.", [-1, 0, 0, 2, 2, 0]),
        ("Ann will:|(h) pay;|(i) leave;|(j) write.", [-1, 0, 0, 0]),
        ("- Rope|- Nails", [-2, -2]),
    ],
)
def test_each_item_of_a_list_has_its_lead_in(text, wanted):
    document = Document("d", text.replace("|", "\n\n"), {}, "")
    sentences, spans, _ = split_document(document)
    assert lead_ins(sentences, layout_of(document, spans)).tolist() == wanted
