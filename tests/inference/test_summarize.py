"""The bundled selector, from Python and from the command line."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ctrlsum_plugin
from commands import ROOT, USER_DIR, refusal, run, write_jsonl
from ctrlsum_plugin import InputError
from ctrlsum_plugin.core.document import Document, Marked, Section
from ctrlsum_plugin.inference.output import json_lines, plain_text

ARTICLE_FILE = ROOT / "examples/sample/article.txt"
ARTICLE = ARTICLE_FILE.read_text(encoding="utf-8")
WORDS = len(ARTICLE.split())


@pytest.fixture(scope="module")
def model():
    return ctrlsum_plugin.load(precision="fp32")


def test_the_bundled_model_is_small_and_holds_no_pickle():
    files = [path for path in (USER_DIR / "bundled").iterdir() if path.is_file()]
    assert {path.suffix for path in files} <= {".json", ".safetensors", ".md"}
    assert sum(path.stat().st_size for path in files) < 10_000_000


def test_a_summary_is_the_documents_own_characters_in_order(model):
    text = "\r\n  " + ARTICLE.replace("\n", "\r\n").replace("marsh", "mársh 🌊")
    summary = model.summarize(text, sentences=4)
    assert [text[start:end] for start, end in summary.offsets] == summary.sentences
    assert summary.indices == sorted(summary.indices) and len(summary.indices) == 4
    assert all(0 < score < 1 for score in summary.scores) and not summary.notes


def test_codes_give_other_summaries_and_position_is_enforced(model):
    picks = {
        code: model.summarize(ARTICLE, code).indices
        for code in ("importance", "diversity", "position", "none")
    }
    assert len(set(map(tuple, picks.values()))) >= 3
    assert sum(i < 4 for i in picks["position"]) >= 2 > sum(i < 4 for i in picks["none"])


def test_an_impossible_code_is_reported(model):
    summary = model.summarize("Rain fell. Roads shut. The sun came out.", control="none")
    assert len(summary.sentences) == 3
    assert summary.notes == ["no summary of this length meets 'none', so this is the closest"]


@pytest.mark.parametrize("budget", [30, 60, 120])
def test_a_word_budget_is_kept_and_used(model, budget):
    assert 0.85 * budget <= len(model.summarize(ARTICLE, words=budget).text.split()) <= budget


def test_a_ratio_is_a_share_of_the_words(model):
    assert 0.85 * 0.3 <= len(model.summarize(ARTICLE, ratio=0.3).text.split()) / WORDS <= 0.3


@pytest.mark.parametrize(
    ("about", "word"), [("animals", "Wildlife"), ("What was the price?", "4 million")]
)
def test_a_topic_finds_its_sentence(model, about, word):
    summary = model.summarize(ARTICLE, sentences=1, about=about)
    assert word in summary.text and not summary.notes


def test_a_topic_combines_with_a_code(model):
    summary = model.summarize(ARTICLE, "position", about="birds and fish")
    assert sum(i < 4 for i in summary.indices) == 2 and "Wildlife" in summary.text


def test_a_foreign_topic_gives_a_note_and_no_sentence(model):
    summary = model.summarize(ARTICLE, about="compiling a Linux kernel")
    assert summary.sentences == summary.offsets == []
    assert "bears on the topic" in summary.notes[0]


def test_a_records_own_topic_holds_unless_the_flag_is_given(tmp_path):
    records = [{"text": ARTICLE, "about": "birds and fish"}, {"text": ARTICLE, "about": " "}]
    corpus = write_jsonl(tmp_path / "c.jsonl", records)
    command = f"ctrlsum summarize {corpus} --sentences 1 --format jsonl"
    own, _ = run(command).json_lines()
    assert "Wildlife" in own["summary"][0]
    flagged = run(f"{command} --about price").json_lines()
    assert ["4 million" in record["summary"][0] for record in flagged] == [True, True]
    assert [ARTICLE[start:end] for start, end in own["offsets"]] == own["summary"]
    assert not {"speakers", "pages", "times", "headings"} & set(own)


def test_picks_keep_their_heading_speaker_page_and_time(model):
    document = Document(
        "minutes",
        "Ann: We met. It was late.\nBob: The roof leaks.",
        {},
        "",
        sections=(Section("Opening", 0), Section("Empty", 26), Section("Repairs", 26, 2)),
        speakers=(Marked(5, 25, "Ann"), Marked(31, 46, "Bob")),
        pages=(Marked(0, 16, 1), Marked(16, 46, 2)),
        times=(Marked(5, 16, (0.0, 2.0)), Marked(16, 25, (2.0, 3.5))),
        notes=("page 3 has no text",),
    )
    results = list(model.stream(document, per_section=True))
    assert "".join(plain_text(results)) == (
        "# Opening\nAnn: We met.\nAnn: It was late.\n\n## Repairs\nBob: The roof leaks.\n"
    )
    assert json.loads("".join(json_lines(results))) == {
        "id": "minutes",
        "summary": ["We met.", "It was late.", "The roof leaks."],
        "indices": [0, 1, 2],
        "offsets": [[5, 12], [13, 25], [31, 46]],
        "speakers": ["Ann", "Ann", "Bob"],
        "pages": [1, 1, 2],
        "times": [[0, 2], [0, 3.5], None],
        "headings": ["Opening", "Opening", "Repairs"],
        "notes": ["page 3 has no text"],
    }


def test_a_budget_that_nothing_fits_still_gives_a_summary(model):
    summary = model.summarize("It rained all day long. Roads were shut.", words=2)
    assert summary.sentences == ["Roads were shut."] and "no sentence fits" in summary.notes[0]


def test_odd_documents_keep_their_places(model):
    texts = [
        "",
        "no full stop",
        "Again. " * 50,
        ["One. Two.", " ", "[SEP] </s>"],
        "東京は晴れ。",
        "😀",
    ]
    found = model.summarize(texts)
    wanted = [
        [],
        ["no full stop"],
        ["Again."],
        ["One. Two.", "[SEP] </s>"],
        ["東京は晴れ。"],
        ["😀"],
    ]
    assert [summary.sentences for summary in found] == wanted
    assert found[0].notes == ["the document has no text"] and found[3].indices == [0, 2]


@settings(max_examples=30)
@given(
    st.text(st.sampled_from("ab .!\n東😀\u200b"), max_size=40),
    st.sampled_from([None, "1,1,1", "none"]),
)
def test_every_document_with_text_gets_a_summary(model, text, control):
    assert bool(model.summarize(text, control).sentences) == bool(text.strip())
    assert bool(model.summarize(text, control, words=3).sentences) == bool(text.strip())


@pytest.mark.parametrize(
    "arguments",
    [
        *({"control": "loud"}, {"control": (1, 0, 1)}),
        *({"sentences": 0}, {"words": 2.5}, {"sentences": 1, "words": 9}),
        *({"ratio": 0}, {"ratio": 10}, {"ratio": float("nan")}, {"ratio": 0.1, "words": 9}),
        {"about": ["cost"]},
        *({"text_or_texts": None}, {"text_or_texts": {"text": ARTICLE}}),
    ],
)
def test_bad_arguments_raise_input_error(model, arguments):
    with pytest.raises(InputError):
        model.summarize(**{"text_or_texts": ARTICLE} | arguments)


def test_a_topic_that_is_not_text_is_refused(model):
    with pytest.raises(InputError, match="UTF-8"):
        model.summarize(ARTICLE, about=b"caf\xe9".decode(errors="surrogateescape"))


def test_an_endless_budget_gives_the_whole_text(model):
    assert model.summarize(ARTICLE, words=sys.maxsize).text.split() == ARTICLE.split()


def test_a_length_may_come_from_numpy(model):
    assert len(model.summarize(ARTICLE, sentences=np.int64(2)).sentences) == 2


def test_documents_with_no_id_are_numbered_across_files(tmp_path):
    a, b = (write_jsonl(tmp_path / f"{name}.jsonl", [{"text": "Hi."}] * 2) for name in "ab")
    records = run(f"ctrlsum summarize {a} {b} --format jsonl").json_lines()
    assert [record["id"] for record in records] == ["0", "1", "2", "3"]


def test_files_folders_corpora_and_stdin(tmp_path, model):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/a.txt").write_bytes(ARTICLE.replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "in/deep/empty.md").touch()
    (tmp_path / "in/photo.png").write_bytes(b"\0")
    corpus = write_jsonl(tmp_path / "c.jsonl", [{"id": 7, "text": ARTICLE}])
    result = run(
        f"ctrlsum summarize {tmp_path}/in {corpus} - --format jsonl --precision fp32", ARTICLE
    )
    records, wanted = result.json_lines(), model.summarize(ARTICLE)
    assert [r["id"] for r in records] == [
        f"{tmp_path}/in/a.txt",
        f"{tmp_path}/in/deep/empty.md",
        "7",
        "stdin",
    ]
    assert [r["summary"] for r in records] == [wanted.sentences, [], *[wanted.sentences] * 2]
    assert records[0]["indices"] == wanted.indices
    assert (
        "passed over 1 file(s)" in result.err and "empty.md: the document has no text" in result.err
    )
    assert run("ctrlsum summarize --precision fp32", ARTICLE).out.splitlines() == wanted.sentences


def test_bad_input_gets_one_line(tmp_path):
    (tmp_path / "table.csv").write_text("a,b\n")
    (tmp_path / "binary.txt").write_bytes(b"ok\n\0\0\1")
    assert "no such file" in refusal(f"ctrlsum summarize {tmp_path}/nowhere")
    assert "holds no documents" in refusal(f"ctrlsum summarize {tmp_path}/table.csv")
    assert "binary.txt:2: holds bytes that are not text" in refusal(
        f"ctrlsum summarize {tmp_path}/binary.txt"
    )


def python(code, **environment):
    argv = [sys.executable, "-c", f"from ctrlsum_plugin.cli.main import main\n{code}"]
    return subprocess.run(
        argv, capture_output=True, text=True, cwd=ROOT, env=os.environ | environment
    )


def test_summarize_never_imports_fairseq():
    done = python(
        f"import sys; main(['summarize', '{ARTICLE_FILE}']); print('fairseq' in sys.modules)"
    )
    assert done.stdout.endswith("\nFalse\n"), done.stderr


@pytest.mark.slow
def test_with_no_network_one_line_says_what_to_do(tmp_path):
    done = python(
        f"main(['summarize', '{ARTICLE_FILE}', '--control=position'])",
        HF_HUB_OFFLINE="1",
        HF_HUB_CACHE=str(tmp_path),
    )
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert "--encoder FOLDER" in done.stderr
