import gzip
import json
import lzma

import pytest

from ctrlsum_plugin import InputError
from ctrlsum_plugin.readers.corpus import read_corpus

LINES = '{"id": 7, "text": "The café’s “menu” costs £5.", "summary": ["Dear."]}\n{"text": "B"}\n'


def read(tmp_path, content, name="c.jsonl"):
    (tmp_path / name).write_bytes(content)
    return [(doc.id, doc.text, doc.references) for doc in read_corpus(tmp_path / name)]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        *((LINES.encode(name), "c") for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        (LINES.replace("\n", "\r\n\r\n").encode(), "c"),
        (LINES.replace('"text"', '"Text"').replace("7", "7.0").encode(), "c"),
        (gzip.compress(LINES.encode()), "c.gz"),
        (lzma.compress(LINES.encode()), "c.xz"),
    ],
    ids=range(8),
)
def test_files_as_people_save_them(tmp_path, content, name):
    first = ("7", "The café’s “menu” costs £5.", {"summary": ["Dear."]})
    assert read(tmp_path, content, name) == [first, ("1", "B", {})]


def test_a_line_separator_inside_a_text_ends_no_line(tmp_path):
    line = json.dumps({"text": "a\u2028b\x85c"}, ensure_ascii=False)
    assert read(tmp_path, line.encode())[0][1] == "a\u2028b\x85c"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "cut', "not valid JSON"),
        ("[" * 100_000, "nested deeper than the limit of 100 levels"),
        ('["text"]', "not a JSON object"),
        ('{"article": "a"}', r"no 'text' field \(found: article\)"),
        ('{"text": 3}', "'text' must be a string or a list of strings"),
        ('{"text": "a", "summary": [["b"]]}', "'summary' must be a string or a list"),
        ('{"text": "\\u0000"}', "holds bytes that are not text"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    with pytest.raises(InputError, match=f"c.jsonl:3: {cause}"):
        read(tmp_path, (LINES + line).encode())


def test_empty_truncated_and_missing_files(tmp_path):
    with pytest.raises(InputError, match="holds no documents"):
        read(tmp_path, b"\n")
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path, lzma.compress(LINES.encode())[:-20], "c.xz")
    with pytest.raises(InputError, match="No such file"):
        next(read_corpus(tmp_path / "nowhere"))
