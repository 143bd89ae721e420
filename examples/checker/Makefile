# Rebuilds the bundled checker, and prints its figures for docs/results.md.
DATA = data
WORK = runs/checker
MODEL = ctrlsum_plugin/bundled/checker
CASED = dailymail-2020/train.jsonl bbc/articles peps/train.jsonl scitldr/train.jsonl
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
CTRLSUM = ctrlsum
UPDATES = 540

.PHONY: all weights figures lexicon
.NOTPARALLEL:
.DELETE_ON_ERROR:
all: weights figures

$(WORK)/train.jsonl:
	python $(HERE)training_set.py $(DATA) $(WORK)

$(WORK)/prepared: $(WORK)/train.jsonl
	$(CTRLSUM) prepare claims --train $< --valid $(WORK)/valid.jsonl --destdir $@ --overwrite

$(WORK)/model: $(WORK)/prepared
	fairseq-train $< --user-dir "$$(ctrlsum user-dir)" --task claim_checking \
	  --arch support_classifier --criterion balanced_support --optimizer adam --lr 0.0025 \
	  --lr-scheduler polynomial_decay --warmup-updates 30 --total-num-update $(UPDATES) \
	  --max-update $(UPDATES) --weight-decay 0.05 --clip-norm 1 --batch-size 16 --seed 1 \
	  --num-workers 0 --no-epoch-checkpoints --log-format simple --save-dir $(WORK)/checkpoints
	ctrlsum export $(WORK)/checkpoints/checkpoint_last.pt $@ --overwrite

weights: $(WORK)/model
	cp $</ctrlsum.json $</model.safetensors $(MODEL)/

figures:
	python $(HERE)accuracy.py $(DATA) $(MODEL)

# The counted list of English words. The weights depend on it.
lexicon:
	python $(HERE)lexicon.py $(addprefix $(DATA)/,$(CASED))
