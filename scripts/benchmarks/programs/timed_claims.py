"""CORPUS: the seconds of checking each sentence of its summaries, with and without the backbone."""

import sys
import time

import ctrlsum_plugin
from ctrlsum_plugin.checking.arguments import claims_in
from ctrlsum_plugin.checking.checker import Checker

checker = Checker()
work = [(one, claims_in(one.references["summary"])) for one in ctrlsum_plugin.read(sys.argv[1])]
# So that neither is timed loading its model.
checker.source("The ferry was late.").check(["The ferry came on time."])
tokens, began = checker.tokens, time.perf_counter()
for document, claims in work:
    checker.source(document).check(claims)
checked = time.perf_counter()
for document, claims in work:
    list(map(checker.source(document).estimate, claims))
print(f"seconds={checked - began:f} quick={time.perf_counter() - checked:f}")
print(f"claims={sum(len(claims) for _, claims in work)} tokens={checker.tokens - tokens}")
