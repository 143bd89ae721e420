"""Plain text, Markdown and web pages, and odd documents in them."""

import json
import string
import textwrap

import pytest

from commands import ROOT
from ctrlsum_plugin.text.script_coverage import MULTILINGUAL_ENCODER, is_barely_covered
from ctrlsum_plugin.text.sentences import split_sentences

MODELS = ROOT / "tests/stored/format-1/models"
FIRST = (
    "The old ferry made its last crossing on Monday, and half the town came down to the quay to "
    "see it go. A bridge will carry the traffic from now on."
)
SECOND = (
    "The captain, who has worked the route for thirty years, said that he would miss the gulls "
    "more than the passengers. He plans to keep bees."
)
STORY = f"{FIRST}\n\n{SECOND}"


@pytest.fixture
def text_of(read):
    return lambda name, content: read(name, content)[0]["text"]


@pytest.mark.parametrize("width", [30, 50, 72, 1000])
def test_hard_wrapping_is_undone(text_of, width):
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in (FIRST, SECOND))
    assert text_of("a.txt", wrapped.replace("\n", "\r\n") + "\r\n") == STORY


def test_rules_are_left_out_and_a_transcript_keeps_its_lines(text_of):
    assert text_of("a.txt", "It sailed --- late.\r\n=====\r\n") == "It sailed --- late."
    assert text_of("a.txt", "so we start\nany objections") == "so we start\nany objections"


def test_wrapped_japanese_gains_no_spaces(text_of):
    text = "古い渡し船は月曜日に最後の航海を終え、町の人々が見送りに集まった。" * 3
    assert text_of("a.txt", textwrap.fill(text, 20)) == text


def test_a_title_and_a_list_in_wrapped_text_stay_apart(text_of):
    text = text_of("a.txt", f"Last ferry\n{textwrap.fill(FIRST, 40)}\n- Cars\n- Vans")
    assert text == f"Last ferry\n\n{FIRST}\n\n- Cars\n\n- Vans"


@pytest.mark.parametrize(
    "text", ["One line.\nAnother line.", "Text, images, and sound\nAll three.", "[1] A note."]
)
def test_other_text_is_left_as_it_is(text_of, text):
    assert text_of("a.txt", text) == text


def test_markdown_gives_what_it_shows(text_of):
    source = """\
        ---
        title: Ferry
        ---
        # The ferry

        It made its **last** [crossing](https://example.org)[^1]
        on `Monday` &amp; sank.<br>![A boat](boat.png)

        ```python
        print("code")
        ```

        - [x] Cars
        - Vans

        > He keeps bees.

        | a | b |
        |---|---|
        | 1 | 2 |

        <div><p>Raw <b>HTML</b>.</p></div>

        [^1]: A note.
        """
    assert text_of("a.md", textwrap.dedent(source)).split("\n\n") == [
        "It made its last crossing on Monday & sank.",
        'print("code")',
        "☒ Cars",
        "Vans",
        "He keeps bees.",
        "a: 1; b: 2",
        "Raw HTML.",
        "A note.",
    ]


def test_markdown_keeps_what_only_looks_like_a_tag(text_of):
    assert text_of("a.md", "Write `<br>` or *<bright* sparks.") == "Write <br> or <bright sparks."


@pytest.mark.parametrize("name", ["page.html", "page.htm", "page.txt", "page"])
def test_a_pages_navigation_comes_after_its_article(text_of, name):
    page = f"""<!DOCTYPE html><html><head><title>Ferry</title><script>var a = 1;</script></head>
        <body><nav><a href="/">Home</a> <a href="/sport">Sport</a></nav>
        <article><h1>Last ferry</h1><p>{FIRST.replace("ferry", "<a href='/f'>ferry</a>")}</p>
        <p>{SECOND}</p></article>
        <aside><p>Read more stories.</p></aside><footer><p>All rights reserved.</p></footer>"""
    assert (
        text_of(name, page)
        == f"{STORY}\n\nHome Sport\n\nRead more stories.\n\nAll rights reserved."
    )


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (
            "<nav>Home Sport</nav><p>Rain fell.</p><footer>Contact</footer>",
            "Rain fell. Home Sport Contact",
        ),
        (f"<table><tr><td>Home</td><td>{FIRST}<br><br>{SECOND}</td></tr></table>", f"Home {STORY}"),
        ("<script>draw();</script>", ""),
        (f'<p>{FIRST}</p><div style="visibility: hidden"><p>Please wait.</p></div>', FIRST),
    ],
    ids=["short", "laid out in a table", "all script", "hidden"],
)
def test_odd_pages(text_of, body, text):
    assert text_of("a.html", f"<html><body>{body}</body></html>").split() == text.split()


ODD = {
    "one.txt": ("Rain fell.", ["Rain fell."]),
    "repeated.txt": ("Rain fell. " * 200, ["Rain fell."]),
    "empty.txt": ("", []),
    "no-stop.txt": ("bar bes " * 20 + "bit", ["bar bes " * 20 + "bit"]),
    "blank.md": (" \n\n", []),
    "special.txt": (
        "Use [SEP] here. Then </s> or <unk>.",
        ["Use [SEP] here.", "Then </s> or <unk>."],
    ),
    "empty.html": ("", []),
    "emoji.txt": ("😀👩‍👩‍👧", ["😀👩‍👩‍👧"]),
    "japanese.txt": ("東京は晴れ。大阪は雨。", ["東京は晴れ。", "大阪は雨。"]),
}


@pytest.fixture
def odd_files(save):
    return " ".join(str(save(name, text)) for name, (text, _) in ODD.items())


def test_odd_documents_are_summarized_in_their_places(odd_files, ctrlsum, caplog):
    out = ctrlsum(f"summarize {odd_files} --model {MODELS}/feature_selector --format jsonl")
    found = [(row["id"], row["summary"]) for row in map(json.loads, out.splitlines())]
    assert found == [(name, summary) for name, (_, summary) in ODD.items()]
    for name in ("empty.txt", "blank.md", "empty.html"):
        assert f"{name}: the document has no text" in caplog.messages


def test_a_multitask_model_answers_each_odd_document(odd_files, ctrlsum, caplog):
    model = MODELS / "multitask_pointer_generator"
    out = ctrlsum(f"summarize {odd_files} --model {model} --format jsonl")
    assert [json.loads(line)["id"] for line in out.splitlines()] == list(ODD)
    assert "empty.txt: the document has no text" in caplog.messages


def test_odd_documents_are_prepared_and_scored(save, read, ctrlsum, encoder):
    rows = [{"id": name, "text": text, "summary": "Rain fell."} for name, (text, _) in ODD.items()]
    save("c.json", json.dumps(rows))
    report = ctrlsum(
        f"prepare extractive --train c.json --test c.json --encoder {encoder} --destdir data"
    )
    assert "train: kept 6, skipped 3" in report and "test: kept 9, skipped 0" in report
    assert [row["id"] for row in read("data/test.jsonl")] == list(ODD)
    save("out", ctrlsum(f"summarize c.json --model {MODELS}/feature_selector --format jsonl"))
    scores = json.loads(ctrlsum("evaluate --references c.json out --metrics rouge --format json"))
    assert scores["out"]["summary"]["rouge1"] == pytest.approx(100 * 2 / 9)


def test_a_book_is_read_to_its_end(save, read, ctrlsum):
    sentences = [f"The boat came in on day {day} with fish." for day in range(3000)]
    chapters = (" ".join(sentences[start : start + 50]) for start in range(0, 3000, 50))
    save("book.txt", "\n\n".join(textwrap.fill(chapter, 70) for chapter in chapters))
    assert split_sentences(read("book.txt")[0]["text"]) == sentences
    out = json.loads(
        ctrlsum(f"summarize book.txt --model {MODELS}/feature_selector --format jsonl")
    )
    assert len(out["indices"]) == 3 and out["summary"] == [sentences[i] for i in out["indices"]]


@pytest.mark.parametrize(
    ("text", "warnings"), [("東京は晴れ。大阪は雨。", 1), ("Bar bes 😀 é.", 0)]
)
def test_uncovered_text_draws_one_warning(save, ctrlsum, caplog, text, warnings):
    ctrlsum(f"summarize {save('a.txt', text)} a.txt --model {MODELS}/feature_selector")
    assert caplog.text.count(f"--encoder {MULTILINGUAL_ENCODER}") == warnings


@pytest.mark.parametrize(("words", "is_barely"), [([], True), (["дом", "там"], False)])
def test_a_vocabulary_that_only_spells_a_language_barely_covers_it(words, is_barely):
    from transformers import BertTokenizer

    letters = [
        prefix + letter for letter in string.ascii_lowercase + "домта" for prefix in ("", "##")
    ]
    symbols = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *words]
    tokenizer = BertTokenizer(vocab={symbol: i for i, symbol in enumerate(symbols)})
    assert is_barely_covered(tokenizer.backend_tokenizer, 1, ["дом там"]) == is_barely
    assert not is_barely_covered(tokenizer.backend_tokenizer, 1, [FIRST, "дом там"])
