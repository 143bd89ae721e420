import pytest

from ctrlsum_plugin.readers.blocks import BLOCK_BYTES

ASCII_MEGABYTE = ('{"text": "' + "a" * 1011 + '"}\n').encode() * 1025


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("The fee was £5m.", "cp1252"),
        ("It’s “naïve” – or so they say…", "cp1252"),
        ("Die Straße führt über die Brücke.", "cp1252"),
        ("The café", "cp1252"),
        ("The café", "utf-8"),
        ("BMW sold more cars.", "utf-8"),
        ("BMW made £5m.", "cp1252"),
        ("東京は晴れです。明日は雨が降るでしょう。", "cp932"),
        ("\ufeff東京は晴れ 😀", "utf-16-be"),
    ],
)
def test_short_texts_are_decoded_and_a_guess_is_reported(read, caplog, text, encoding):
    assert read("a.txt", text.encode(encoding))[0]["text"] == text.lstrip("\ufeff")
    assert ("a.txt: read as " in caplog.text) == encoding.startswith("cp")


def test_a_page_that_was_saved_again_keeps_its_old_declaration(read):
    page = '<html><meta charset="windows-1252"><p>The café’s menu is dear.</p></html>'
    assert read("a.html", page)[0]["text"] == "The café’s menu is dear."


def test_a_first_megabyte_of_ascii_means_utf8(read, refusal):
    last = '{"text": "£5"}'
    assert read("c.jsonl", ASCII_MEGABYTE + last.encode())[-1]["text"] == "£5"
    assert refusal("c.jsonl", ASCII_MEGABYTE + last.encode("cp1252")).startswith(
        "c.jsonl:1026: holds bytes that are not text; save the file as UTF-8"
    )


@pytest.mark.parametrize("offset", range(1, 7))
def test_a_character_or_line_ending_may_lie_across_two_blocks(read, offset):
    opening = "é" + "a" * (BLOCK_BYTES - offset - len("text\r\né".encode()))
    rows = read("c.csv", f"text\r\n{opening}😀\r\nb\r\n")
    assert [row["text"] for row in rows] == [opening + "😀", "b"]


@pytest.mark.parametrize(
    "content",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "No byte-order mark.".encode("utf-16-le"),
        "Cut short.".encode("utf-16")[:-1],
    ],
    ids=["picture", "bare UTF-16", "half a character"],
)
def test_what_is_not_text_is_refused(refusal, content):
    assert refusal("a.txt", content).startswith("a.txt:")
