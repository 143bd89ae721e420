import json
import sys

import pytest

import ctrlsum_plugin
from ctrlsum_plugin.readers.decompression import BLOCK_BYTES

RUSSIAN = "Совет во вторник решил закрыть старый мост."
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
        (RUSSIAN, "cp1251"),
        ("Rada miasta zamknęła we wtorek stary most, bo groził zawaleniem.", "cp1250"),
        ("Η γέφυρα θα κλείσει την Τρίτη.", "cp1253"),
        ("GIF89a is a format.", "utf-8"),
        ("\ufeff東京は晴れ 😀", "utf-16-be"),
    ],
)
def test_short_texts_are_decoded_and_a_guess_is_reported(read, caplog, text, encoding):
    assert read("a.txt", text.encode(encoding))[0]["text"] == text.lstrip("\ufeff")
    assert ("a.txt: read as " in caplog.text) == encoding.startswith("cp")


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-16"])
def test_a_long_stretch_of_ascii_does_not_decide(read, encoding):
    text = "The council met on Tuesday. " * 2000 + RUSSIAN
    assert read("a.txt", text.encode(encoding))[0]["text"] == text


@pytest.mark.parametrize("encoding", ["koi8-r", "utf-16-le", "utf-8"])
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.txt", "{}"),
        ("a.md", "*{}*"),
        ("a.csv", "text\n{}"),
        ("a.jsonl", '{{"text": "{}"}}'),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n{}"),
    ],
)
def test_a_named_encoding_is_obeyed(save, caplog, name, form, encoding):
    mark = "\ufeff" * (encoding == "utf-8")
    path = save(name, (mark + form.format(RUSSIAN)).encode(encoding))
    assert [each.text for each in ctrlsum_plugin.read(path, encoding=encoding)] == [RUSSIAN]
    assert not caplog.text


def test_a_command_takes_the_encoding(save, ctrlsum):
    save("a.csv", f"text\n{RUSSIAN}".encode("koi8-r"))
    ctrlsum("split a.csv --destdir out --valid 0 --test 0 --encoding KOI8-R")
    assert next(ctrlsum_plugin.read("out/train.jsonl")).text == RUSSIAN


@pytest.mark.parametrize("saved_as", ["koi8-r", "utf-8", "utf-16"])
def test_the_encoding_applies_to_outputs_that_are_not_unicode(save, ctrlsum, saved_as):
    save("a.csv", f"id,text,summary\n1,{RUSSIAN},{RUSSIAN}".encode("koi8-r"))
    save("out.csv", f"id,summary\n1,{RUSSIAN}".encode(saved_as))
    flags = "--encoding koi8-r --metrics rouge --format json"
    scores = json.loads(ctrlsum(f"evaluate --references a.csv out.csv {flags}"))
    assert scores["out.csv"]["summary"]["rouge1"] == 100


@pytest.mark.parametrize("name", ["klingon", "hex", "idna", "unicode_escape"])
def test_what_is_no_encoding_is_refused(save, name):
    with pytest.raises(ctrlsum_plugin.InputError, match=f"unknown encoding '{name}'"):
        ctrlsum_plugin.read(save("a.txt", "It rained."), encoding=name)


def test_a_stray_byte_costs_one_character_but_a_wrong_encoding_is_refused(save, read, caplog):
    text = f"{RUSSIAN}\n" * 30
    assert read("a.txt", text.encode() + b"It\x92s shut.")[0]["text"] == f"{text}It\ufffds shut."
    assert "a.txt:31: a byte that is not text was read as U+FFFD" in caplog.text
    with pytest.raises(ctrlsum_plugin.InputError, match=":1: holds bytes that are not text"):
        next(ctrlsum_plugin.read(save("b.txt", text.encode("cp1251")), encoding="utf-8"))


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_stray_byte_at_the_start_changes_no_other_letter(read, mark):
    content = mark + b"It\x92s shut. " + RUSSIAN.encode()
    assert read("a.txt", content)[0]["text"] == f"It\ufffds shut. {RUSSIAN}"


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


def test_plain_ascii_needs_no_detector(document, monkeypatch):
    monkeypatch.setitem(sys.modules, "chardet", None)
    assert document("a.txt", "It sank.").text == "It sank."
