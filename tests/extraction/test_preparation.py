import json
import shutil

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

import toys
from commands import ROOT, USER_DIR, refusal, run, write_jsonl
from ctrlsum_plugin.backends.engines import open_encoder
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.preparation import encoding
from ctrlsum_plugin.extraction.store import ExtractiveFolder
from ctrlsum_plugin.storage import chunks


@pytest.fixture(scope="module")
def plain_states(encoder):
    """One sentence's last-layer states, straight from transformers."""
    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    return lambda text: model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].detach()


def test_batched_vectors_equal_one_sentence_at_a_time(encoder, plain_states):
    sentences = [" ".join(toys.WORDS[size : 2 * size]) for size in (3, 14, 0, 7, 1)]
    found = open_encoder(str(encoder), precision="fp32").encode(sentences, keep_states=True)
    states = list(map(plain_states, sentences))
    torch.testing.assert_close(
        torch.tensor(found.vectors), torch.stack([part.mean(dim=0) for part in states])
    )
    torch.testing.assert_close(
        found.states.cpu(),
        torch.nn.functional.normalize(torch.cat([part[1:-1] for part in states])),
    )
    assert found.lengths.tolist() == [3, 14, 0, 7, 1]


def test_like_takes_a_models_encoder_and_precision(tmp_path):
    corpus = write_jsonl(tmp_path / "c.jsonl", toys.STORIES["test"][:1])
    command = f"ctrlsum prepare extractive --test {corpus} --destdir {tmp_path}/d --overwrite"
    run(f"{command} --like selector")
    wanted = json.loads((USER_DIR / "bundled/ctrlsum.json").read_bytes())
    assert ExtractiveFolder(tmp_path / "d").encoding().items() <= wanted.items()
    # This one's encoder is inside it, and the path that it records is gone.
    stored = ROOT / "tests/stored/format-1/models/feature_selector"
    run(f"{command} --like {stored}")
    assert ExtractiveFolder(tmp_path / "d").encoder == str(stored.resolve() / "encoder")
    assert "has other weights" in refusal(f"{command} --like selector --encoder {stored}/encoder")


def test_bf16_vectors_are_those_of_transformers_and_survive_saving(tmp_path, encoder):
    text = " ".join(toys.WORDS[:9])
    tokens = AutoTokenizer.from_pretrained(encoder)(text, return_tensors="pt")
    plain = AutoModel.from_pretrained(encoder, dtype=torch.bfloat16, attn_implementation="eager")
    wanted = plain(**tokens).last_hidden_state.detach().float().mean(dim=1)
    first = open_encoder(str(encoder), cpu=True, precision="bf16")
    first.save(tmp_path)
    for model in (first, open_encoder(str(tmp_path), cpu=True, precision="bf16")):
        torch.testing.assert_close(
            torch.tensor(model.encode([text]).vectors), wanted, atol=0.01, rtol=0
        )


def test_a_sentence_longer_than_the_window_is_encoded_whole(encoder, plain_states):
    words = toys.WORDS[:33]
    pieces = [plain_states(" ".join(words[at : at + 14])) for at in (0, 14, 28)]
    found = open_encoder(str(encoder), precision="fp32").encode([" ".join(words)])
    torch.testing.assert_close(torch.tensor(found.vectors[0]), torch.cat(pieces).mean(dim=0))
    assert found.lengths.tolist() == [33]


def test_a_literal_sep_is_text(encoder):
    assert open_encoder(str(encoder)).encode(["[SEP]"]).lengths.tolist() == [3]


def test_an_encoder_that_was_not_copied_whole_is_refused(tmp_path, encoder):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(encoder / name, tmp_path)
    with pytest.raises(InputError, match="has no vocabulary"):
        open_encoder(str(tmp_path))
    (tmp_path / "model.safetensors").write_bytes((encoder / "model.safetensors").read_bytes()[:-9])
    with pytest.raises(InputError, match="cannot load the encoder"):
        open_encoder(str(tmp_path))


def test_documents_stream_in_order_and_find_their_oracles(encoder, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_CHARACTERS", {"cpu": 1000, "cuda": 1000})
    stories, read = toys.STORIES["test"], []

    def documents():
        for story in stories:
            read.append(story)
            yield Document(story["id"], story["text"], {"summary": story["summary"]}, "")

    results = encoding.encode_documents(documents(), open_encoder(str(encoder)))
    for done, (story, (item, encoded)) in enumerate(zip(stories, results, strict=True)):
        assert len(read) <= done + 8
        assert item.document.id == story["id"]
        for oracle in ("semantic", "rouge"):
            assert np.array(story["text"])[encoded.rows[oracle]].tolist() == story["summary"]


def test_counts_and_short_documents(tmp_path, encoder):
    documents = [
        {"text": "Bar bas.", "summary": "Bar bas."},
        {"text": "Dar das. Far fas.", "summary": "Far fas."},
        {"text": "", "summary": "Bar."},
        {"text": "Bar."},
        {"text": "Bar.", "summary": "Zzz"},
    ]
    corpus = write_jsonl(tmp_path / "c.jsonl", documents)
    flags = f"--destdir {tmp_path}/d --encoder {encoder} --oracle rouge"
    report = run(f"ctrlsum prepare extractive --train {corpus} --test {corpus} {flags}").out
    train, test = report.split("test: ")
    assert "train: kept 2, skipped 3" in train and test.startswith("kept 5, skipped 0")
    for reason in ("no text", "no summary", "no sentence matches the summary"):
        assert f"skipped, {reason}: 1" in train and f"kept without labels, {reason}: 1" in test
    # Of two equally central sentences, only the first is the one most important.
    assert "[0,1,1] 1" in train and "[1,1,1] 1" in train
    manifest = json.loads((tmp_path / "d/ctrlsum.json").read_text())
    assert (manifest["format_version"], manifest["encoder"]) == (3, str(encoder))
    assert ExtractiveFolder(tmp_path / "d").split("test").sizes.tolist() == [1, 2, 0, 1, 1]


def test_failures_leave_nothing_and_harm_nothing(tmp_path, encoder):
    good = write_jsonl(tmp_path / "good.jsonl", toys.STORIES["test"])
    (tmp_path / "bad.jsonl").write_text(good.read_text() + "{oops\n")
    command = f"ctrlsum prepare extractive --encoder {encoder} --destdir {tmp_path}/d --train"
    assert "bad.jsonl:21: not valid JSON" in refusal(f"{command} {tmp_path}/bad.jsonl")
    assert "cannot load the encoder" in refusal(f"{command} {good} --encoder {tmp_path}")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.jsonl", "good.jsonl"]
    run(f"{command} {good}")
    assert "pass --overwrite" in refusal(f"{command} {good}")
    refusal(f"{command} {tmp_path}/bad.jsonl --overwrite")
    assert "holds something else" in refusal(f"{command} {good} --overwrite --destdir {tmp_path}")
    assert len(ExtractiveFolder(tmp_path / "d").split("train")) == 20
