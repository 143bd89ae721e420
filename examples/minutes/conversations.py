"""The labelled conversations: QMSum's meetings, and those in `written/`."""

import json
import lzma
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.document import Document, Marked
from ctrlsum_plugin.readers.corpus import read_corpus

HERE = Path(__file__).parent
Mark = tuple[int, str, list[str]]
"""An offset in a sentence, its tag, and whose task it is."""
_TAG = re.compile(r" \[(decision|commitment|assignment|retraction) ?([^]]*)\]")


def records(path: Path) -> dict[str, Any]:
    content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    return {record["id"]: record for record in map(json.loads, content.splitlines())}


def split_file(folder: Path, split: str) -> Path:
    return min(folder.glob(f"{split}.jsonl*"))


def meetings(data: Path, split: str) -> Iterator[tuple[Document, list[int]]]:
    """Each meeting, with the turns after the first at which people marked a topic's start."""
    marked = records(split_file(data / "meeting-topics", split))
    for document in read_corpus(split_file(data / "meetings", split)):
        topics = marked[document.id]["topics"]
        yield document, sorted({int(start) for one in topics for start, _ in one["turns"]} - {0})


def written(split: str) -> Iterator[tuple[Document, list[Mark]]]:
    """Each conversation, with the tags that follow its sentences."""
    blocks = (HERE / "written" / f"{split}.txt").read_text(encoding="utf-8").split("## ")
    for block in blocks[1:]:
        name, *lines = block.strip().splitlines()
        text, turns, tags = "", [], []
        for speaker, said in (line.split(": ", 1) for line in lines):
            text += f"{speaker}: "
            start, (*tagged, rest) = len(text), _TAG.split(said)
            for words, tag, people in zip(tagged[::3], tagged[1::3], tagged[2::3], strict=True):
                text += words
                tags.append((len(text) - 1, tag, (people or speaker).split(", ")))
            text += rest
            turns.append(Marked(start, len(text), speaker))
            text += "\n\n"
        yield Document(name, text, {}, name, speakers=tuple(turns)), tags
