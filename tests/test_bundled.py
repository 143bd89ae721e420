"""The shipped selector, checker and writer, each with its real weights, on a text that none learnt
from. The last two download their backbones, which the other tests replace with tiny ones."""

import json
import subprocess
import sys

import pytest

from commands import ROOT, write_jsonl

pytestmark = pytest.mark.slow

# Model-written. The first line is boilerplate, which a summary should pass over.
ARTICLE = [
    "Sign up for our free daily newsletter.",
    "A night train will run between Lisbon and Madrid again from next April, the two countries' "
    "railways said on Thursday.",
    "The night train was withdrawn in 2020, which left the two capitals with no direct rail link.",
    "Tickets will start at 39 euros for a seat and 85 euros for a bed.",
    "The journey will take ten hours, with stops in Coimbra and Salamanca.",
    "Campaigners had collected 40,000 signatures to bring the service back.",
    "The railways have leased twelve carriages, which are being refitted in Porto.",
    "A second weekly train to Barcelona may follow if the line proves popular.",
    "Airlines now carry almost two million passengers a year between the two cities.",
    "Follow us for more travel news.",
]


@pytest.fixture
def article(tmp_path, monkeypatch):
    monkeypatch.delenv("CTRLSUM_CHECKER")
    return write_jsonl(tmp_path / "article.jsonl", [{"id": "a", "text": " ".join(ARTICLE)}])


def record_of(command):
    """A fresh process, since those of `commands.run` have inherited the name of a tiny checker."""
    argv = [sys.executable, "-m", "ctrlsum_plugin", *command.split(), "--format", "jsonl"]
    return json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout)


def test_the_selector_picks_the_news_and_not_the_first_line(article):
    record = record_of(f"summarize {article} --sentences 2")
    assert record["summary"][0] == ARTICLE[1]
    assert ARTICLE[-1] not in record["summary"]


def test_the_checker_passes_paraphrases_and_flags_what_was_changed(article, tmp_path):
    is_true = {
        "Lisbon and Madrid will be linked by a night train from April.": True,
        "The trip is to last ten hours.": True,
        "The night train was never withdrawn.": False,
        "Campaigners collected signatures to stop the service.": False,
    }
    claims = write_jsonl(tmp_path / "claims.jsonl", [{"id": "a", "summary": list(is_true)}])
    record = record_of(f"check --sources {article} {claims}")
    assert [each["score"] >= 0.5 for each in record["support"]["summary"]] == list(is_true.values())


def test_the_writer_gives_three_outputs_of_the_story(article):
    record = record_of(f"summarize {article} --model writer")
    assert record["category"] in {"travel", "news", "business"}
    assert "train" in record["headline"].lower()
    assert len(record["headline"].split()) <= 14
    assert "Lisbon" in record["summary"][0]
    # Its own words must have passed the check, or the fallback alone would pass this test.
    assert not record["support"]["headline"].get("stand_in")
    assert not all(each.get("stand_in") for each in record["support"]["summary"])


def test_a_headline_does_not_depend_on_its_batch(monkeypatch):
    """Only real sizes and several threads make the runtime split a product."""
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    script = """
import sys, ctrlsum_plugin
writer = ctrlsum_plugin.load("writer", cpu=True)
texts = [document.text[:200] for document in ctrlsum_plugin.read(sys.argv[1])]
backend, search = writer.backend.with_cache(), {"headline": writer.searches["headline"]}
batched, alone = (backend.generate(each, search)["headline"][0] for each in (texts, texts[:1]))
assert batched == alone
"""
    subprocess.run([sys.executable, "-c", script, ROOT / "examples/sample/test.jsonl"], check=True)
