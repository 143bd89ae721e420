# Does the consistency loss make outputs agree, and does choosing them together? README.md has more.
CORPUS = data/dailymail
WORK = runs/agreement
BACKBONE = google/flan-t5-small
SEEDS = 1 2
TEST = 200
# The first is the baseline. With `+together`, the same model is run with --consistent.
METHODS = none paper normalized none+together

# For each generator: the documents that are prepared, the updates that it gets, and its flags.
documents_pointer = 16000
updates_pointer = 400
tokens_pointer = --vocab-size 4000
model_pointer = --arch multitask_pointer_generator --hidden-size 128 --attention-size 64 \
    --dropout 0.1 --lr 5e-3 --batch-size 24
documents_pretrained = 1200
updates_pretrained = 80
tokens_pretrained = --backbone $(BACKBONE)
model_pretrained = --arch multitask_pretrained --lr 3e-3 --batch-size 8

loss_none = --consistency-weight 0
loss_paper = --consistency paper --consistency-weight 1
# The weight that consistency.mk's `search` chose on valid.
loss_normalized = --consistency normalized --consistency-weight 2

.PHONY: all
all: $(WORK)/report/verdict.md

include $(dir $(lastword $(MAKEFILE_LIST)))common.mk

$(WORK)/data/%/ctrlsum.json: $(WORK)/train.jsonl
	head -n $(documents_$*) $< > $(WORK)/$*.jsonl
	ctrlsum prepare multitask --train $(WORK)/$*.jsonl $(tokens_$*) --max-text-tokens 100 \
	    --max-summary-tokens 50 --destdir $(@D) --overwrite

# Models: GENERATOR/SEED/LOSS. The paper's schedule is shrunk to fit half an epoch.
$(WORK)/models/%/done: $(WORK)/data/$$(call part,1)/ctrlsum.json
	@mkdir -p $(@D)
	fairseq-train $(<D) $(FAIRSEQ) --task multitask_summarization --criterion consistency_coverage \
	    $(model_$(call part,1)) $(loss_$(*F)) --seed $(call part,2) --task-weights category=0.3 \
	    --schedule-alpha 0.03 --task-thresholds headline=0.05,summary=0.1 --optimizer adam \
	    --lr-scheduler polynomial_decay --max-update $(updates_$(call part,1)) \
	    --total-num-update $(updates_$(call part,1)) \
	    --autocast-bf16 --disable-validation $(SAVE_MODEL)
$(WORK)/models/%/folder/ctrlsum.json: $(WORK)/models/%/done
	ctrlsum export $(<D)/checkpoint_last.pt $(@D) --overwrite --beam 4 --no-repeat-ngram-size 3 \
	    --max-len-b headline=32,summary=50

$(WORK)/outputs/%.jsonl: $(WORK)/models/$$(subst +together,,$$*)/folder/ctrlsum.json $(WORK)/test.jsonl
	@mkdir -p $(@D)
	ctrlsum summarize $(WORK)/test.jsonl --model $(<D) --format jsonl \
	    $(if $(findstring +together,$*),--consistent) 2> $(@:jsonl=log) $(SAVE)

# Reports: GENERATOR/SEED
$(WORK)/report/%.json: $(foreach method,$(METHODS),$(WORK)/outputs/%/$(method).jsonl)
	@mkdir -p $(@D)
	ctrlsum evaluate --references $(WORK)/test.jsonl --metrics rouge,support,consistency \
	    $(join $(METHODS:%=%=),$^) --format json $(SAVE)

$(WORK)/report/verdict.md: $(foreach kind,pointer pretrained,$(SEEDS:%=$(WORK)/report/$(kind)/%.json))
	python $(HERE)verdict.py $^ $(SAVE)
