# Rebuilds ctrlsum_plugin/checking/fitted/, and measures it. docs/checking.md describes both.
DATA = data
CASED = dailymail-2020/train.jsonl bbc/articles peps/train.jsonl scitldr/train.jsonl
HERE := $(dir $(lastword $(MAKEFILE_LIST)))

.PHONY: all lexicon weights figures
.NOTPARALLEL:
all: lexicon weights figures
lexicon:
	python $(HERE)lexicon.py $(addprefix $(DATA)/,$(CASED))
weights:
	python $(HERE)fit.py $(DATA)/qags/valid.jsonl
figures:
	python $(HERE)accuracy.py $(DATA)/qags/test.jsonl
