# Nishino et al. (2019): a category, a headline and a summary that agree. README.md lists the targets.
CORPUS = data/dailymail
WORK = runs/consistency
SEEDS = 1 2
# A further loss, as FORM-WEIGHT.
CHOSEN = normalized-2

ifdef PAPER
EPOCHS = 25
LIMITS = --vocab-size 50000 --max-text-tokens 400 --max-headline-tokens 32 --max-summary-tokens 100
MODEL = --optimizer adagrad_init --lr 0.15 --batch-size 16
COVERAGE = --paper-coverage --coverage-start $(shell expr $(EPOCHS) - 1)
length_headline = --min-len 5 --max-len-b 32
length_summary = --min-len 35 --max-len-b 100
GENERATE_BATCH = 64
else
# The model of ../multitask/cpu.sh in fp32, with each phase of its nine epochs shrunk to fit.
EPOCHS = 3
ninths = $(shell awk 'BEGIN { print $1 * $(EPOCHS) / 9 }')
LIMITS = --vocab-size 8000 --max-text-tokens 120 --max-headline-tokens 40 --max-summary-tokens 60
MODEL = --hidden-size 128 --attention-size 64 --dropout 0.2 --batch-size 32 --optimizer adam \
    --lr 2e-3 --lr-scheduler fixed --force-anneal $$(((7 * $(EPOCHS) + 4) / 9)) --lr-shrink 0.5
SCHEDULE = --task-weights category=0.3 --schedule-alpha $(call ninths,0.5) \
    --task-thresholds headline=$(call ninths,1),summary=$(call ninths,2)
length_headline = --min-len 1 --max-len-b 40
length_summary = --min-len 1 --max-len-b 60
GENERATE_BATCH = 500
endif

.PHONY: all variants schedule seeds losses
all: variants schedule seeds losses
variants schedule losses: %: $(WORK)/report/%.text
seeds: $(SEEDS:%=$(WORK)/report/seed-%.text)

include $(dir $(lastword $(MAKEFILE_LIST)))common.mk
DATA = $(WORK)/data

$(DATA)/ctrlsum.json: $(SPLITS)
	ctrlsum prepare multitask $(SPLIT_FLAGS) $(LIMITS) --destdir $(@D) --overwrite

# Models: separate/FIELD/SEED and joint/VARIANT/SEED

flags_multi-task = --no-schedule --consistency-weight 0
flags_schedule = --consistency-weight 0
flags_paper-loss = --consistency paper
# Any other variant is a FORM-WEIGHT.
VARIANT = $(or $(flags_$(*D)),--consistency $(subst -, --consistency-weight ,$(*D)))

FAIRSEQ_TRAIN = fairseq-train $(DATA) $(FAIRSEQ) --task multitask_summarization \
    --arch multitask_pointer_generator --criterion consistency_coverage $(MODEL) \
    --batch-size-valid $(GENERATE_BATCH) --max-epoch $(EPOCHS) --seed $(*F)

$(WORK)/separate/%/done: $(DATA)/ctrlsum.json
	@mkdir -p $(@D)
	$(FAIRSEQ_TRAIN) --outputs $(*D) --patience 2 --best-checkpoint-metric mean_score $(SAVE_MODEL)
$(WORK)/joint/%/done: $(DATA)/ctrlsum.json
	@mkdir -p $(@D)
	$(FAIRSEQ_TRAIN) --validate-interval $(EPOCHS) $(SCHEDULE) $(COVERAGE) $(VARIANT) $(SAVE_MODEL)

# Outputs: outputs/VARIANT/SEED/SPLIT/FIELD.log

GENERATE = fairseq-generate $(DATA) $(FAIRSEQ) --task multitask_summarization \
    --gen-subset $(notdir $(@D)) --output-field $(*F) --batch-size $(GENERATE_BATCH) \
    $(if $(length_$(*F)),--beam 5 --no-repeat-ngram-size 3 $(length_$(*F)))

$(WORK)/outputs/separate/%.log: $(WORK)/separate/$$(*F)/$$(call part,1)/done
	@mkdir -p $(@D)
	$(GENERATE) --path $(<D)/checkpoint_best.pt $(SAVE)
# The last checkpoint, so that every variant has had the same updates.
$(WORK)/outputs/%.log: $(WORK)/joint/$$(call part,1)/$$(call part,2)/done
	@mkdir -p $(@D)
	$(GENERATE) --path $(<D)/checkpoint_last.pt $(SAVE)

# The three logs as one argument of `ctrlsum evaluate`.
$(WORK)/outputs/%/system: $(foreach field,category headline summary,$(WORK)/outputs/%/$(field).log)
	echo $(call part,1)=$^ | tr ' ' , $(SAVE)

# Reports: NAME.text, NAME.json or NAME.html. Each system is tested against the first.

systems = $(2:%=$(WORK)/outputs/%/$1/system)
EVALUATE = ctrlsum evaluate --data $(DATA) $$(cat $^) --format $(subst .,,$(suffix $@)) $(SAVE)

$(WORK)/report/variants.%: $(call systems,1/test,separate multi-task schedule paper-loss $(CHOSEN))
	$(EVALUATE)
$(WORK)/report/schedule.%: $(call systems,1/test,multi-task schedule)
	$(EVALUATE)
$(WORK)/report/seed-%: $$(call systems,$$(basename $$*)/test,schedule paper-loss $(CHOSEN))
	$(EVALUATE)
$(WORK)/report/losses.text: $(SEEDS:%=$(WORK)/joint/paper-loss/%/done)
	grep -Ho '"train_consistency_loss": "[^"]*"' $(^:done=log) $(SAVE)
