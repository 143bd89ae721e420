# What the recipes share. Each sets CORPUS, WORK, and the TRAIN, VALID and TEST documents to use.
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
SHELL := bash
.SHELLFLAGS := -o pipefail -ec
# Keep every intermediate file, and let prerequisites use $$*.
.SECONDARY:
.SECONDEXPANSION:

# $(call part,2) is b where % matched a/b/c.
part = $(word $1,$(subst /, ,$*))

# Ends a command whose output is the target. One that is killed leaves nothing that looks finished.
SAVE = > $@.part && mv $@.part $@

FAIRSEQ = --user-dir "$$(ctrlsum user-dir)" --num-workers 0
# Ends a training command, whose target is MODEL/done. fairseq goes on from its last checkpoint.
# It would spread a run over every GPU, and so multiply the batch size.
SAVE_MODEL = --distributed-world-size 1 --no-epoch-checkpoints --log-format json $(TRAIN_FLAGS) \
    --save-dir $(@D) 2>&1 | tee -a $(@D)/log && touch $@

SPLITS = $(WORK)/train.jsonl $(WORK)/valid.jsonl $(WORK)/test.jsonl
SPLIT_FLAGS = --train $(WORK)/train.jsonl --valid $(WORK)/valid.jsonl --test $(WORK)/test.jsonl

$(WORK)/train.jsonl: DOCUMENTS = $(TRAIN)
$(WORK)/valid.jsonl: DOCUMENTS = $(VALID)
$(WORK)/test.jsonl: DOCUMENTS = $(TEST)
# Copied once: a later change to the corpus must not reach models that are half trained.
$(SPLITS): $(WORK)/%: | $(CORPUS)/%
	@mkdir -p $(WORK)/report
	$(if $(DOCUMENTS),head -n $(DOCUMENTS),cat) $| $(SAVE)
