# Rebuilds the adapters for conversations. docs/conversations.md describes the recipe.
DATA = data
WORK = runs/conversation
BACKBONE = facebook/bart-large-cnn
# Which records of each corpus a round reads. The last has the short briefs that the writer uses.
ROUND-1 = --whole --words 220 --passages 0 220 --topics 0 40 --threads 0 80
ROUND-2 = --whole --words 260 --passages 220 540 --topics 40 190 --threads 60 157
ROUND-3 = --words 120 --passages 220 400 --topics 40 100 --threads 30 157

.PHONY: model install
model: $(WORK)/model-3/ctrlsum.json
install: model
	cp $(WORK)/model-3/* ctrlsum_plugin/bundled/conversation/

RECIPE := $(dir $(lastword $(MAKEFILE_LIST)))
include $(RECIPE)../experiments/common.mk

# In a rule for a round, % is its number.
$(WORK)/round-%.jsonl:
	@mkdir -p $(@D)
	python $(RECIPE)mix.py $(DATA) --seed $* $(ROUND-$*) $(SAVE)

$(WORK)/data-%/ctrlsum.json: $(WORK)/round-%.jsonl
	ctrlsum prepare multitask --backbone $(BACKBONE) --train $< --destdir $(@D) --overwrite \
	    --outputs headline,summary --max-text-tokens 800 --max-headline-tokens 20 \
	    --max-summary-tokens 120

UPDATES = $$(($$(wc -l < $(WORK)/round-$*.jsonl) / $(BATCH) + 1))
$(WORK)/run-1/done: START = --lr 1.2e-3
$(WORK)/run-2/done: START = --lr 8e-4 --finetune-from-model $(WORK)/model-1 --max-update 20
$(WORK)/run-3/done: START = --lr 9e-4 --finetune-from-model $(WORK)/model-2
$(WORK)/run-3/done: BATCH = 10
$(WORK)/run-1/done $(WORK)/run-2/done: BATCH = 6
$(WORK)/run-2/done: $(WORK)/model-1/ctrlsum.json
$(WORK)/run-3/done: $(WORK)/model-2/ctrlsum.json
$(WORK)/run-%/done: $(WORK)/data-%/ctrlsum.json
	@mkdir -p $(@D)
	fairseq-train $(<D) $(FAIRSEQ) --task multitask_summarization --arch multitask_pretrained \
	    --rank 4 --criterion consistency_coverage --no-schedule --consistency-weight 0 \
	    --optimizer adam --adam-betas '(0.9, 0.98)' $(START) --lr-scheduler polynomial_decay \
	    --warmup-updates 6 --total-num-update $(UPDATES) --max-epoch 1 --batch-size $(BATCH) \
	    --required-batch-size-multiple 1 --autocast-bf16 --disable-validation --log-interval 5 \
	    --save-interval-updates 20 --keep-interval-updates 1 $(SAVE_MODEL)

$(WORK)/model-%/ctrlsum.json: $(WORK)/run-%/done
	ctrlsum export $(<D)/checkpoint_last.pt $(@D) --overwrite --fp16-adapters --beam 4 \
	    --min-len summary=16 --max-len-b headline=20,summary=140 \
	    --conversation --brief-words 120 --consistent --language en
