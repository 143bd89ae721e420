# Fine-tunes the bundled selector on a few documents of a new domain, and measures the gain.
CORPUS = data/scitldr
WORK = runs/finetune
TRAIN = 200
UPDATES = 100
LR = 1e-3
# Choose settings with SPLIT=valid.
SPLIT = test
LENGTH = --sentences 1

.PHONY: report
report: $(WORK)/from-nothing/ctrlsum.json $(WORK)/fine-tuned/ctrlsum.json
	python $(BUNDLED)measure.py systems $(CORPUS)/$(SPLIT).jsonl --models selector $(^D) $(LENGTH)

BUNDLED := $(dir $(lastword $(MAKEFILE_LIST)))
include $(BUNDLED)../experiments/common.mk

$(WORK)/data/ctrlsum.json: $(WORK)/train.jsonl
	ctrlsum prepare extractive --train $< --like selector --oracle rouge --destdir $(@D) --overwrite

$(WORK)/runs/fine-tuned/done: START = --finetune-from-model selector --lr $(LR)
$(WORK)/runs/%/done: $(WORK)/data/ctrlsum.json
	@mkdir -p $(@D)
	$(BUNDLED)../extraction/term_selector.sh $(<D) $(START) --warmup-updates 10 \
	    --total-num-update $(UPDATES) --max-update $(UPDATES) --save-interval $(UPDATES) \
	    --disable-validation --num-workers 0 $(SAVE_MODEL)
$(WORK)/from-nothing/ctrlsum.json $(WORK)/fine-tuned/ctrlsum.json: $(WORK)/%/ctrlsum.json: $(WORK)/runs/%/done
	ctrlsum export $(<D)/checkpoint_last.pt $(@D) --overwrite
