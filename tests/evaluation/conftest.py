import json
from pathlib import Path

import numpy as np
import pytest

from ctrlsum_plugin.cli.main import main
from ctrlsum_plugin.extraction.folder_kinds import EXTRACTIVE
from ctrlsum_plugin.extraction.preparation.annotation import annotate
from ctrlsum_plugin.extraction.store import write_split
from ctrlsum_plugin.generation.store.kind import MULTITASK
from ctrlsum_plugin.storage.folders import write_manifest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write():
    """Write a file of lines: a dict as JSON, a string as it is."""

    def write(name, *lines):
        text = (line if isinstance(line, str) else json.dumps(line) for line in lines)
        Path(name).write_text("".join(f"{line}\n" for line in text), encoding="utf-8")

    return write


@pytest.fixture
def printed(capsys):
    def printed(arguments):
        main(["evaluate", *(arguments.split() if isinstance(arguments, str) else arguments)])
        return capsys.readouterr().out

    return printed


@pytest.fixture
def scores(printed):
    return lambda arguments: json.loads(printed(f"{arguments} --format json"))


@pytest.fixture
def refusal(printed):
    """The one line with which the command gives up."""

    def refusal(arguments):
        with pytest.raises(SystemExit) as stop:
            printed(arguments)
        assert isinstance(stop.value.code, str) and "\n" not in stop.value.code
        return stop.value.code.removeprefix("ctrlsum: error: ")

    return refusal


@pytest.fixture
def extractive_folder():
    """The folder `ext`. In document `a`, sentences 0, 3, 4 and 5 are the hull's corners."""
    sentences = ["Rain fell.", "Rain fell. Then\nhail.", "Roads shut.", "No.", "Sun came.", "End."]
    plane = np.array([[-3, -3], [0, 1], [1, 0], [3, -3], [3, 3], [-3, 3]])
    vectors = np.hstack([plane, -plane, np.tile([9, -9], (6, 1))]).astype(np.float16)
    documents = [
        ({"id": "a", "text": sentences, "summary": ["Hail fell.", "Roads shut."]}, vectors),
        ({"id": "b", "text": ["Owls hunt.", "Mice hide."], "summary": "Owls\nhunt."}, vectors[:2]),
        ({"id": "empty", "text": [], "summary": "Nothing."}, vectors[:0]),
    ]
    folder, splits = Path("ext"), {}
    folder.mkdir()
    for name, kept in {"test": documents, "valid": documents[1::-1]}.items():
        with write_split(folder, name) as writer:
            for record, rows in kept:
                writer.add(record, annotate(record["text"], rows))
        total = sum(len(rows) for _, rows in kept)
        splits[name] = {"kept": len(kept), "sentences": total, "with_reference": len(kept)}
    fields = {"encoder": "made-up", "dimension": 6, "oracle": "rouge", "splits": splits}
    write_manifest(folder, EXTRACTIVE, fields)


@pytest.fixture
def multitask_folder(write):
    """The folder `multi`, with two test documents."""
    Path("multi").mkdir()
    write(
        "multi/train.jsonl",
        {"text": "x", "category": "sport", "headline": "Team wins cup", "summary": "A late goal."},
        {"text": "x", "category": "money", "headline": "Bank cuts rate", "summary": "Shares fell."},
    )
    write(
        "multi/test.jsonl",
        {
            "id": "s",
            "text": "The team scored a goal.",
            "category": "sport",
            "headline": "Team wins",
            "summary": ["The team scored.", "A goal came late."],
        },
        {
            "id": "m",
            "text": "Shares fell.",
            "category": "money",
            "headline": "Bank shares",
            "summary": "Bank shares fell.",
        },
    )
    write_manifest(Path("multi"), MULTITASK, {"splits": {"train": {}, "test": {}}})
