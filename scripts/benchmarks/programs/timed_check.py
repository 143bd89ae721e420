"""MODEL CORPUS: the seconds of writing three sentences for each article, and of checking them."""

import sys
import time

import ctrlsum_plugin
from ctrlsum_plugin.backends.process import reuse_freed_memory
from ctrlsum_plugin.checking.checker import Checker

reuse_freed_memory()
model, checker = ctrlsum_plugin.load(sys.argv[1], cpu=True), Checker()
documents = list(ctrlsum_plugin.read(sys.argv[2]))
# So that neither is timed loading its model.
model.summarize(documents[0], consistent=False)
checker.source("The ferry was late.").check(["The ferry came on time."])
tokens, began = checker.tokens, time.perf_counter()
summaries = model.summarize(documents, sentences=3, consistent=False)
written = time.perf_counter()
for document, summary in zip(documents, summaries, strict=True):
    checker.source(document).check(summary.sentences or [])
print(f"writing={written - began:f} checking={time.perf_counter() - written:f}")
print(f"tokens={checker.tokens - tokens}")
