"""MODEL CORPUS: the seconds that summarizing takes once the model is loaded."""

import sys
import time
from pathlib import Path

import ctrlsum_plugin
from ctrlsum_plugin.backends.process import reuse_freed_memory
from ctrlsum_plugin.readers.corpus import read_corpus

reuse_freed_memory()
model = ctrlsum_plugin.load(sys.argv[1], cpu=True)
texts = [document.text for document in read_corpus(Path(sys.argv[2]))]
began = time.perf_counter()
model.summarize(texts)
print(f"seconds={time.perf_counter() - began}")
