"""`ctrlsum split`, and the assignment of groups to splits behind it."""

import gzip
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctrlsum_plugin.cli.main import main
from ctrlsum_plugin.storage.splitting import SplitFractions, assign_splits

TENTHS = SplitFractions(valid=0.1, test=0.1)


def documents_by_split(sizes, shares=TENTHS, seed=1):
    groups = {f"group {number}": size for number, size in enumerate(sizes)}
    counts = Counter()
    for group, split in assign_splits(groups, shares, seed).items():
        counts[split] += groups[group]
    return counts


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("sizes", "train", "held_out"),
    [
        ([1] * 100, 80, [10, 10]),
        ([50, 30] + [1] * 20, 80, [10, 10]),
        ([90, 5, 5], 90, [5, 5]),
        ([40, 37, 12, 11], 77, [11, 12]),
    ],
)
def test_shares_are_as_close_as_the_groups_allow(sizes, train, held_out, seed):
    counts = documents_by_split(sizes, seed=seed)
    assert counts["train"] == train
    assert sorted([counts["valid"], counts["test"]]) == held_out


@settings(derandomize=True, deadline=None)
@given(
    sizes=st.lists(st.integers(1, 1000), min_size=3, max_size=30),
    valid=st.floats(0.001, 0.49),
    test=st.floats(0.001, 0.49),
    seed=st.integers(),
)
def test_no_group_is_lost_and_no_split_is_empty(sizes, valid, test, seed):
    counts = documents_by_split(sizes, SplitFractions(valid, test), seed)
    assert set(counts) == {"train", "valid", "test"}
    assert counts.total() == sum(sizes)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(sizes=st.lists(st.integers(1, 20), min_size=50, max_size=100), seed=st.integers())
def test_a_held_out_split_misses_its_share_by_at_most_half_a_group(sizes, seed):
    counts = documents_by_split(sizes, seed=seed)
    for split in ("valid", "test"):
        assert abs(counts[split] - round(0.1 * sum(sizes))) <= max(sizes) / 2


def test_the_seed_decides_and_the_order_of_the_groups_does_not():
    sizes = {f"firm {number}": 1 + number % 3 for number in range(40)}
    backwards = dict(reversed(sizes.items()))
    assert assign_splits(sizes, TENTHS, 1) == assign_splits(backwards, TENTHS, 1)
    assert assign_splits(sizes, TENTHS, 1) != assign_splits(sizes, TENTHS, 2)


@pytest.fixture
def split(tmp_path):
    def run(lines, *options):
        corpus = tmp_path / "ads.jsonl.gz"
        corpus.write_bytes(gzip.compress("\n".join(lines).encode()))
        main(["split", str(corpus), "--destdir", str(tmp_path / "out"), *options])
        files = (tmp_path / "out").glob("*.jsonl")
        return {path.stem: path.read_text(encoding="utf-8").splitlines() for path in files}

    return run


def ads(*companies):
    return [
        json.dumps({"text": f"求人 {number}", "Company": company, "Pay": [1.5]}, ensure_ascii=False)
        for number, company in enumerate(companies)
    ]


def test_groups_stay_together_and_lines_are_copied_exactly(split, capsys):
    lines = ads(*(number % 10 for number in range(30)))
    splits = split(lines, "--group-by", "company")
    assert sorted(line for part in splits.values() for line in part) == sorted(lines)
    for name in ("valid", "test"):
        assert len({json.loads(line)["Company"] for line in splits[name]}) == 1
    assert capsys.readouterr().out.splitlines() == [
        "train: 24 document(s) in 8 group(s) (80.0%; asked for 80.0%)",
        "valid: 3 document(s) in 1 group(s) (10.0%; asked for 10.0%)",
        "test: 3 document(s) in 1 group(s) (10.0%; asked for 10.0%)",
    ]


def test_spellings_of_one_value_are_one_group(split):
    lines = ads("Acme Ltd", " ACME  ltd", "Ａｃｍｅ Ltd", 7, 7.0, "7", "Other")
    parts = split(lines, "--group-by", "Company").values()
    assert sorted(parts) == [lines[:3], lines[3:6], lines[6:]]


def test_a_share_of_zero_writes_no_file(split):
    splits = split(ads(*"aaaaaaaa"), "--valid", "0", "--test", "0.25")
    assert {name: len(lines) for name, lines in splits.items()} == {"train": 6, "test": 2}


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([*ads("a"), "", '{"text": "x"}'], [], r"gz:3: no value for 'company' \(fields: text\)"),
        (ads("a", " "), [], "gz:2: no value for 'company'"),
        (ads("a", float("nan")), [], "gz:2: no value for 'company'"),
        (ads(["a"]), [], "gz:1: 'company' must be a string or a number"),
        ([*ads("a"), "{"], [], "gz:2: not valid JSON"),
        ([], [], "holds no documents"),
        (ads(*"aab"), [], r"2 group\(s\) of documents cannot fill 3 splits"),
        (ads(*"abc"), ["--test", "10"], "add up to less than 1"),
        (ads(*"abc"), ["--valid", "nan"], "add up to less than 1"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(split, tmp_path, lines, options, message):
    with pytest.raises(SystemExit, match=message):
        split(lines, "--group-by", "company", *options)
    assert [path.name for path in tmp_path.iterdir()] == ["ads.jsonl.gz"]


def test_an_earlier_result_is_replaced_only_when_asked(split):
    split(ads(*"abc"))
    with pytest.raises(SystemExit, match="pass --overwrite"):
        split(ads(*"abc"))
    assert set(split(ads(*"abc"), "--valid", "0", "--overwrite")) == {"train", "test"}


def test_the_corpus_itself_is_never_replaced(split, tmp_path):
    split(ads(*"abcdefghij"))
    out = tmp_path / "out"
    with pytest.raises(SystemExit, match="holds the corpus itself"):
        main(["split", str(out / "train.jsonl"), "--destdir", str(out), "--overwrite"])
