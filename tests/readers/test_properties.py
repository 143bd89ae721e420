import csv
import io
import json
from contextlib import suppress
from unittest.mock import patch

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ctrlsum_plugin import InputError
from ctrlsum_plugin.readers import decompression
from ctrlsum_plugin.text.wrapping import unwrapped

TEXTS = st.text("ab12 ,;|\t\n\"'\\{}é東😀\u2028", max_size=30).map(lambda text: f"A{text}.")
ROWS = st.lists(st.fixed_dictionaries({"text": TEXTS, "summary": TEXTS}), min_size=1, max_size=5)
PIECES = [
    *(b"text", b"id", b"a", b"1", b" ", b",", b";", b"\t", b"\n", b"\r", b'"', b"[", b"]", b"}"),
    *(b'{"text":', b"<p>", b"<html>", b"<!--", b"- ", b"[^1]", b"\xff\xfe", b"\xc3\xa9", b"\xa3"),
]


def numbered(rows):
    return [{"id": str(number), **row} for number, row in enumerate(rows)]


@given(
    rows=ROWS,
    names=st.permutations(["id", "text", "summary"]),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
@example(
    rows=[{"text": "A list:\n1,eggs,six\n2,milk", "summary": "A."}],
    names=["id", "summary", "text"],
    delimiter=",",
    quoting=csv.QUOTE_MINIMAL,
    encoding="utf-8",
)
def test_what_the_csv_module_writes_is_read_back(read, rows, names, delimiter, quoting, encoding):
    file = io.StringIO()
    writer = csv.DictWriter(file, names, delimiter=delimiter, quoting=quoting)
    writer.writeheader()
    writer.writerows(numbered(rows))
    assert read("c.csv", file.getvalue().encode(encoding)) == numbered(rows)


@given(rows=ROWS, indent=st.sampled_from([None, 0, 2]), block=st.integers(4, 60))
def test_a_json_array_is_read_back_wherever_its_blocks_end(read, rows, indent, block):
    extras = {"numbers": [-1.5e-9, float("-inf")], "flags": [True, None]}
    with patch.object(decompression, "BLOCK_BYTES", block):
        content = json.dumps([row | extras for row in rows], indent=indent)
        assert read("c.json", content) == numbered(rows)


@pytest.mark.parametrize("suffix", ["txt", "md", "html", "json", "csv", "tsv", "parquet", "gz"])
@given(content=st.lists(st.sampled_from(PIECES), max_size=20).map(b"".join))
def test_any_bytes_give_documents_or_an_input_error(read, suffix, content):
    with suppress(InputError):
        assert read(f"a.{suffix}", content)


@given(st.text("ab A.-1)東、 \n\n", max_size=80))
def test_unwrapping_changes_only_white_space(text):
    assert "".join(unwrapped(text).split()) == "".join(text.split())
