"""Input past the limits that docs/input.md states, at their real values."""

import bz2
import gzip
import json
import lzma
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet
from xopen import xopen

MEGABYTE = 1 << 20
TOO_LONG = "longer than the limit of 20,000,000 characters"
TOO_DEEP = "nested deeper than the limit of 100 levels"
TOO_MANY_SENTENCES = "more than the limit of 250,000 sentences"
TOO_MANY_MARKS = "more than the limit of 200,000 tags or marks"
TOO_COMPRESSED = "expands to more than the limit of 100 times its size"

# What comes first, what is repeated and how often, and the message.
PAST_A_LIMIT = {
    "long.txt": ("", "word ", 4_000_001, f": {TOO_LONG}"),
    "long.jsonl": ('{"text": "a"}\n{"text": "', "word ", 4_000_001, f":2: {TOO_LONG}"),
    "long.json": ('[\n{"text": "', "word ", 4_000_001, f":2: {TOO_LONG}"),
    "open-quote.csv": ('text\n"', "a\n", 250_002, ":2: a row is longer than the limit"),
    "long.md": ("", "word ", 1_000_001, ": longer than the limit of 5,000,000 characters"),
    "sentences.txt": ("", "A. ", 250_001, f": {TOO_MANY_SENTENCES}"),
    "empty-lines.jsonl": ("", "\n", 2_000_001, ":1: more than the limit of 2,000,000 empty lines"),
    "marks.md": ("", "[", 200_001, f": {TOO_MANY_MARKS}"),
    "tags.html": ("", "<br>", 200_001, f": {TOO_MANY_MARKS}"),
    "deep.json": ('[{"a":', "[", 100_000, f":1: {TOO_DEEP}"),
    "deep.md": ("", ">", 101, f": {TOO_DEEP}"),
    "deep.html": ("", "<div>", 5000, ": nested deeper than the limit of 256 levels"),
    "number.jsonl": ('{"id": ', "9", 100_000, ":1: not valid JSON (a number is too long)"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(refusal, name):
    opening, piece, count, message = PAST_A_LIMIT[name]
    assert refusal(name, opening + piece * count).startswith(name + message)


def test_the_last_level_of_nesting_is_read(read, refusal):
    def record(levels):
        return '{"text": "a", "more": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"

    assert read("c.jsonl", record(100)) == [{"id": "0", "text": "a"}]
    assert TOO_DEEP in refusal("c.jsonl", record(101))


def test_the_last_sentence_of_a_list_is_read(read, refusal):
    assert len(read("c.jsonl", json.dumps({"text": ["a"] * 250_000}))[0]["text"]) == 250_000
    assert TOO_MANY_SENTENCES in refusal("c.jsonl", json.dumps({"text": ["a"] * 250_001}))


def test_an_oversized_file_is_refused_before_it_is_loaded(save, refusal):
    os.truncate(save("big.pdf", "%PDF-1.7\n"), 500_000_001)
    tracemalloc.start()
    message = refusal("big.pdf")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "larger than the limit of 500 MB" in message and peak < 50e6


def test_folders_nested_too_deep(save, refusal):
    save("a/" * 102 + "b.txt", "Text.")
    assert TOO_DEEP in refusal("a")


def test_a_cell_may_be_far_longer_than_pythons_default_allows(read):
    assert len(read("c.csv", "text\n" + "a" * 3_000_000)[0]["text"]) == 3_000_000


def test_a_small_file_may_compress_as_well_as_it_likes(read):
    assert len(read("c.jsonl.gz", gzip.compress(b'{"text": "Again."}\n' * 5000))) == 5000


def zstandard(content):
    with xopen("piece.zst", "wb", threads=0) as file:
        file.write(content)
    return Path("piece.zst").read_bytes()


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        ("c.jsonl.gz", gzip.compress),
        ("c.csv.bz2", bz2.compress),
        ("a.txt.xz", lzma.compress),
        ("c.json.zst", zstandard),
        ("c.parquet.gz", gzip.compress),
    ],
)
def test_a_bomb_is_refused_in_bounded_memory(save, refusal, name, compress):
    # Each format allows streams to follow one another. These make 4 GB.
    save(name, compress(b"a" * MEGABYTE) * 4096)
    tracemalloc.start()
    try:
        assert refusal(name).startswith(f"{name}: {TOO_COMPRESSED}")
        assert tracemalloc.get_traced_memory()[1] < 200 * MEGABYTE
    finally:
        tracemalloc.stop()


def repeated(text, count):
    return pyarrow.DictionaryArray.from_arrays(np.zeros(count, np.int32), [text])


@pytest.mark.parametrize(
    "column",
    [
        lambda: repeated("a" * 100_000, 40_000),
        lambda: pyarrow.ListArray.from_arrays([0, 10_000], repeated("a" * 100_000, 10_000)),
        lambda: pyarrow.nulls(2_000_000, pyarrow.string()),
    ],
    ids=["one text in many rows", "one sentence many times in a row", "empty rows"],
)
def test_a_parquet_bomb_is_refused_in_bounded_memory(refusal, column):
    parquet.write_table(pyarrow.table({"text": column()}), "c.parquet", store_schema=False)
    assert refusal("c.parquet").startswith(f"c.parquet: {TOO_COMPRESSED}")
    assert pyarrow.default_memory_pool().max_memory() < 200 * MEGABYTE
