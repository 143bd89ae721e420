import pytest
from faults.sabotage import CHUNKS, contents, ctrlsum

import toys
from commands import write_jsonl
from ctrlsum_plugin.storage import chunks


@pytest.fixture(scope="session", params=["extractive", "multitask"])
def prepare(request, tmp_path_factory, encoder):
    """A command that lacks only `--destdir`. It has about ten small chunks, and odd documents."""
    if request.param == "extractive":
        documents = toys.STORIES["train"][:20]
        flags = f"--encoder {encoder} --oracle rouge --precision fp32 --cpu"
    else:
        documents, flags = toys.VISITS["train"][:80], "--max-text-tokens 12"
    odd = [{"text": "Bar bas."}, {"text": "", "summary": "Bar."}]
    folder = tmp_path_factory.mktemp("corpora")
    train = write_jsonl(folder / "train.jsonl", [odd[0], *documents, *odd])
    test = write_jsonl(folder / "test.jsonl", [*odd, *documents[:4]])
    return f"prepare {request.param} --train {train} --test {test} {flags}"


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory, prepare):
    """The files that `prepare` writes when nothing goes wrong."""
    folder = tmp_path_factory.mktemp("unbroken")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK_CHARACTERS", CHUNKS)
        ctrlsum(f"{prepare} --destdir {folder}")
    return contents(folder)


@pytest.fixture
def chunked(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_CHARACTERS", CHUNKS)
