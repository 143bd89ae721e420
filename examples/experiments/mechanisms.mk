# Do the outputs keep to one story, and what does the coverage phase cost? README.md has more.
CORPUS = data/dailymail
WORK = runs/mechanisms
BACKBONE = google/flan-t5-small
SEEDS = 1 2 3

# For each generator: its test documents, and its systems as LOSS+SEARCH.
test_pointer = 750
test_pretrained = 150
systems_pointer = none+greedy none+beam normalized+greedy none+hierarchical
systems_pretrained = none+greedy none+hierarchical

loss_none = --consistency-weight 0
loss_paper = --consistency paper
loss_normalized = --consistency normalized
search_greedy =
search_beam = --beam 4
search_hierarchical = --beam 4 --hierarchical-search
search_unblocked = --beam 4 --no-repeat-ngram-size 0
phase_none =
phase_paper = --coverage-start 0 --paper-coverage
phase_default = --coverage-start 0

.PHONY: all stories coverage
all: stories coverage
stories: $(WORK)/report/pointer.md $(WORK)/report/pretrained.md
coverage: $(foreach search,greedy unblocked,$(SEEDS:%=$(WORK)/report/coverage/%/$(search).text))

include $(dir $(lastword $(MAKEFILE_LIST)))common.mk
SHARED = $(FAIRSEQ) --task multitask_summarization --criterion consistency_coverage --no-schedule \
    --optimizer adam --disable-validation
POINTER = --arch multitask_pointer_generator --embedding-size 64 --hidden-size 64 \
    --attention-size 32 --dropout 0.1 --task-weights category=0.3 --batch-size 32
FROM_BASE = $(POINTER) --finetune-from-model $(WORK)/base/checkpoint_last.pt
# $(call decay,RATE,UPDATES) lets the rate fall to zero.
decay = --lr $1 --lr-scheduler polynomial_decay --total-num-update $2 --max-update $2

# Every pointer-generator starts from this one, which learns from ordinary articles.

$(WORK)/articles/ctrlsum.json: $(SPLITS)
	ctrlsum prepare multitask $(SPLIT_FLAGS) --vocab-size 2000 --max-text-tokens 100 \
	    --max-summary-tokens 50 --destdir $(@D) --overwrite
$(WORK)/base/done: $(WORK)/articles/ctrlsum.json
	@mkdir -p $(@D)
	fairseq-train $(<D) $(SHARED) $(POINTER) $(loss_none) --lr 5e-3 --max-epoch 2 $(SAVE_MODEL)

# Two stories: GENERATOR/SEED/LOSS

$(WORK)/two-%.jsonl: $(WORK)/%.jsonl
	python $(HERE)two_stories.py $< $(SAVE)
$(WORK)/pointer/test.jsonl $(WORK)/pretrained/test.jsonl: $(WORK)/%/test.jsonl: $(WORK)/two-test.jsonl
	@mkdir -p $(@D)
	head -n $(test_$*) $< $(SAVE)

$(WORK)/words/ctrlsum.json: $(WORK)/two-train.jsonl $(WORK)/base/done
	ctrlsum export $(WORK)/base/checkpoint_last.pt $(WORK)/base/folder --overwrite
	ctrlsum prepare multitask --train $< --like $(WORK)/base/folder --max-text-tokens 128 \
	    --destdir $(@D) --overwrite
$(WORK)/pieces-%/ctrlsum.json: $(WORK)/two-train.jsonl
	head -n $* $< > $(@D).jsonl
	ctrlsum prepare multitask --train $(@D).jsonl --backbone $(BACKBONE) --max-text-tokens 128 \
	    --max-summary-tokens 50 --destdir $(@D) --overwrite

$(WORK)/pointer/%/done: $(WORK)/words/ctrlsum.json
	@mkdir -p $(@D)
	fairseq-train $(<D) $(SHARED) $(FROM_BASE) $(call decay,3e-3,250) $(loss_$(*F)) --seed $(*D) \
	    $(SAVE_MODEL)
$(WORK)/pretrained/%/done: $(WORK)/pieces-480/ctrlsum.json $(WORK)/pieces-4000/ctrlsum.json
	@mkdir -p $(@D)
	fairseq-train $(<D) $(SHARED) --arch multitask_pretrained --task-weights category=1 \
	    --bag-share 0.7 --bag-data $(WORK)/pieces-4000 --batch-size 8 $(call decay,5e-3,60) \
	    $(loss_$(*F)) --seed $(*D) $(SAVE_MODEL)

# $(call half,2) is b where % ends in a+b.
half = $(word $1,$(subst +, ,$(*F)))
$(WORK)/outputs/%.jsonl: $(WORK)/$$(*D)/$$(call half,1)/done $(WORK)/$$(call part,1)/test.jsonl
	@mkdir -p $(@D)
	ctrlsum export $(<D)/checkpoint_last.pt $(@:.jsonl=) --overwrite $(search_$(call half,2))
	ctrlsum summarize $(word 2,$^) --model $(@:.jsonl=) --precision fp32 --format jsonl \
	    2> $(@:jsonl=log) $(SAVE)

outputs = $(foreach seed,$(SEEDS),$(systems_$1:%=$(WORK)/outputs/$1/$(seed)/%.jsonl))
$(WORK)/report/%.md: $(WORK)/%/test.jsonl $$(call outputs,$$*)
	python $(HERE)which_story.py $^ $(SAVE)

# Coverage: SEED/PHASE, each for the same number of updates

$(WORK)/coverage/%/done: $(WORK)/base/done
	@mkdir -p $(@D)
	fairseq-train $(WORK)/articles $(SHARED) $(FROM_BASE) $(loss_none) $(call decay,2e-3,120) \
	    $(phase_$(*F)) --seed $(*D) $(SAVE_MODEL)
$(WORK)/coverage/%.log: $(WORK)/coverage/$$(*D)/done
	fairseq-generate $(WORK)/articles $(FAIRSEQ) --task multitask_summarization \
	    --path $(<D)/checkpoint_last.pt --batch-size 250 $(search_$(*F)) $(SAVE)

PHASES = none paper default
$(WORK)/report/coverage/%.text: $$(foreach phase,$(PHASES),$(WORK)/coverage/$$(*D)/$$(phase)/$$(*F).log)
	@mkdir -p $(@D)
	ctrlsum evaluate --data $(WORK)/articles --metrics rouge,length,repetition \
	    $(join $(PHASES:%=%=),$^) $(SAVE)
