# Rebuilds the bundled writer's adapters. docs/training.md describes the recipe.
DATA = data
WORK = runs/writer
BACKBONE = facebook/bart-large-cnn
# How many documents teach the adapters in each of two rounds. None is seen twice.
DAILYMAIL = 4200 8000
BBC = 700 660
SCITLDR = 700 940
BATCH = 16

.PHONY: model install
model: $(WORK)/model-2/ctrlsum.json
install: model
	cp $(WORK)/model-2/* ctrlsum_plugin/bundled/writer/

WRITER := $(dir $(lastword $(MAKEFILE_LIST)))
include $(WRITER)../experiments/common.mk
MIX = python $(WRITER)mix.py
PREPARE = ctrlsum prepare multitask --backbone $(BACKBONE) --train $< --destdir $(@D) --overwrite

# In a rule for a round, % is its number.
EXCERPTS = --excerpts $(word $*,$1) --after $(word $*,0 $1)
UPDATES = $$((($(word $*,$(DAILYMAIL)) + $(word $*,$(BBC)) + $(word $*,$(SCITLDR))) / $(BATCH)))

$(WORK)/corpora/round-%.jsonl:
	@mkdir -p $(@D)
	{ $(MIX) $(DATA)/dailymail-2020/train.jsonl $(call EXCERPTS,$(DAILYMAIL)) --mend; \
	  $(MIX) $(DATA)/bbc/train.jsonl $(call EXCERPTS,$(BBC)); \
	  $(MIX) $(DATA)/scitldr/train.jsonl $(call EXCERPTS,$(SCITLDR)) --shortest 120; \
	} $(SAVE)
$(WORK)/corpora/all.jsonl:
	@mkdir -p $(@D)
	for corpus in dailymail-2020 bbc scitldr; do $(MIX) $(DATA)/$$corpus/train.jsonl; done $(SAVE)

$(WORK)/data/round-%/ctrlsum.json: $(WORK)/corpora/round-%.jsonl
	$(PREPARE) --max-text-tokens 512 --max-headline-tokens 40
$(WORK)/data/all/ctrlsum.json: $(WORK)/corpora/all.jsonl
	$(PREPARE) --max-text-tokens 1000 --outputs category

$(WORK)/run-1/done: START = --lr 1.5e-3
$(WORK)/run-2/done: START = --lr 9e-4 --finetune-from-model $(WORK)/model-1
$(WORK)/run-2/done: $(WORK)/model-1/ctrlsum.json
# The summary is left to the backbone: these corpora's summaries are teasers of one sentence.
$(WORK)/run-%/done: $(WORK)/data/round-%/ctrlsum.json $(WORK)/data/all/ctrlsum.json
	@mkdir -p $(@D)
	fairseq-train $(<D) $(FAIRSEQ) --task multitask_summarization --arch multitask_pretrained \
	    --criterion consistency_coverage --no-schedule --consistency-weight 0 \
	    --untuned summary --task-weights category=1,summary=0 \
	    --bag-share 0.5 --bag-data $(WORK)/data/all \
	    --optimizer adam --adam-betas '(0.9, 0.98)' $(START) --lr-scheduler polynomial_decay \
	    --warmup-updates 15 --total-num-update $(UPDATES) --max-epoch 1 --batch-size $(BATCH) \
	    --autocast-bf16 --disable-validation --log-interval 10 \
	    --save-interval-updates 25 --keep-interval-updates 1 $(SAVE_MODEL)

# The summary's search is the backbone's own.
$(WORK)/model-%/ctrlsum.json: $(WORK)/run-%/done
	ctrlsum export $(<D)/checkpoint_last.pt $(@D) --overwrite --beam headline=8,summary=4 --no-repeat-ngram-size 3 \
	    --min-len summary=55 --max-len-b headline=40,summary=140 \
	    --brief-words 260 --headline-words 10 --consistent --language en
