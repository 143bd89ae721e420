# Rebuilds the adapters for conversations. Their model card describes the data:
# ctrlsum_plugin/bundled/conversation/README.md
DATA = data
WORK = runs/conversation
BACKBONE = facebook/bart-large-cnn
BRIEF_WORDS = 120
MIX = --written 3 --passages 480 --topics 120
BATCH = 8

.PHONY: model install
model: $(WORK)/model/ctrlsum.json
install: model
	cp $(WORK)/model/* ctrlsum_plugin/bundled/conversation/

RECIPE := $(dir $(lastword $(MAKEFILE_LIST)))
include $(RECIPE)../experiments/common.mk

$(WORK)/briefs.jsonl:
	@mkdir -p $(@D)
	python $(RECIPE)training_briefs.py $(DATA) --words $(BRIEF_WORDS) $(MIX) $(SAVE)

$(WORK)/data/ctrlsum.json: $(WORK)/briefs.jsonl
	ctrlsum prepare multitask --backbone $(BACKBONE) --train $< --destdir $(@D) --overwrite \
	    --outputs headline,summary --max-text-tokens 800 --max-headline-tokens 20 \
	    --max-summary-tokens 120

# The learning rate falls to zero over one epoch.
UPDATES = $$(($$(wc -l < $(WORK)/briefs.jsonl) / $(BATCH) + 1))
$(WORK)/run/done: $(WORK)/data/ctrlsum.json
	@mkdir -p $(@D)
	fairseq-train $(<D) $(FAIRSEQ) --task multitask_summarization --arch multitask_pretrained \
	    --rank 4 --criterion consistency_coverage --no-schedule --consistency-weight 0 \
	    --optimizer adam --adam-betas '(0.9, 0.98)' --lr 1e-3 --lr-scheduler polynomial_decay \
	    --warmup-updates 8 --total-num-update $(UPDATES) --max-epoch 1 --batch-size $(BATCH) \
	    --required-batch-size-multiple 1 --autocast-bf16 --disable-validation --log-interval 10 \
	    --save-interval-updates 30 --keep-interval-updates 1 $(SAVE_MODEL)

$(WORK)/model/ctrlsum.json: $(WORK)/run/done
	ctrlsum export $(<D)/checkpoint_last.pt $(@D) --overwrite --fp16-adapters --beam 4 \
	    --min-len summary=16 --max-len-b headline=20,summary=140 \
	    --conversation --brief-words $(BRIEF_WORDS) --consistent --language en
