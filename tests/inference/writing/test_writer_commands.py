"""A trained generator's defaults, precision and `--consistent`, through the commands."""

from types import SimpleNamespace

import pytest
from scripted import ARTICLE, COST, VOTE, Scripted

import backbones
import toys
from commands import run, write_jsonl
from ctrlsum_plugin.core.support import is_weak, support_records
from ctrlsum_plugin.generation.preprocessor import Example
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.tasks.consistent import consistent_nbest

pytestmark = pytest.mark.fairseq


def test_a_folder_with_a_style_writes_as_the_writer_does(tmp_path, adapted_bart):
    defaults = "--brief-words 40 --headline-words 5 --consistent --language en"
    run(f"ctrlsum export {adapted_bart.checkpoint} {tmp_path}/m {defaults} --max-len-b summary=20")
    trips = backbones.TRIPS["test"][:4]
    corpus = write_jsonl(tmp_path / "c.jsonl", [*trips, {"text": ""}])
    command = f"ctrlsum summarize {corpus} --model {tmp_path}/m --format jsonl"
    for flags, words in {"": 5, "--precision bf16 --headline-words 3 --beam 2": 3}.items():
        *records, empty = run(f"{command} --no-consistent {flags}").json_lines()
        for record, trip in zip(records, trips, strict=True):
            assert record["category"] == trip["category"] and record["category_probability"] > 0.5
            assert record["headline"].split()[:3] == trip["headline"].split()[:3]
            assert abs(len(record["headline"].split()) - words) <= 1
            assert record["summary"] == [trip["text"]]
        assert (empty["headline"], empty["summary"]) == ("", [])
    for record, trip in zip(run(command).json_lines(), trips, strict=False):
        assert record["support"]["summary"][0]["offsets"] == [[0, len(trip["text"])]]


def test_only_summarize_replaces_what_the_checker_finds_weak(tmp_path, visits, writer):
    run(f"ctrlsum export {writer[0]} {tmp_path}/m --min-len headline=5,summary=5")
    corpus = write_jsonl(tmp_path / "c.jsonl", toys.VISITS["test"])
    ours = run(f"ctrlsum summarize {corpus} --model {tmp_path}/m --consistent --format jsonl")
    theirs = f"fairseq-generate {visits} --task multitask_summarization --path {writer[0]}"
    theirs += " --output-field headline --min-len 5"
    chosen = run(f"{theirs} --consistent").lines("D")
    assert sum(" visits " in headline for headline in chosen.values()) > 10
    assert not any(is_weak(one) for r in ours.json_lines() for one in support_records(r["support"]))
    assert all(record["summary"] for record in ours.json_lines())


def test_the_chosen_candidate_leads_the_n_best():
    wrong = COST.replace("4", "7")
    backend = Scripted({"summary": [[wrong], [VOTE], [COST]]})
    preprocessor = SimpleNamespace(outputs=["summary"], decode=lambda *_: ARTICLE)
    examples, search = [Example([], [])], SearchConfig(beam=3, nbest=2)
    (ranked,) = consistent_nbest(backend.generate, preprocessor, examples, "summary", search)
    assert [one.text for one in ranked] == [[VOTE], [wrong]]
