"""PREPARED FOLDER: our valid and test tokens and our vocabulary as plain text, for peers."""

import sys
from pathlib import Path

from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.generation.store.folder import MultitaskFolder

prepared, folder = MultitaskFolder(Path(sys.argv[1])), Path(sys.argv[2])
assert isinstance(prepared.preprocessor, WordPreprocessor)
vocabulary = prepared.preprocessor.vocabulary
files = {"vocab": [f"{word}\t1" for word in vocabulary.words]}
for name in ("valid", "test"):
    split = prepared.split(name)
    for example in map(split.example, range(len(split.sizes["text"]))):
        for side, ids in (("src", example.source), ("tgt", example.targets["summary"])):
            line = " ".join(vocabulary.decode(ids, example.unknown))
            # OpenNMT-py reads this character as the start of a word's features.
            files.setdefault(f"{name}.{side}", []).append(line.replace("￨", "|"))
folder.mkdir()
for name, lines in files.items():
    (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
