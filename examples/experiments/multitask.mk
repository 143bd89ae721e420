# The small multi-task model, beside baselines that need no network. README.md has its commands.
CORPUS = data/dailymail
WORK = runs/multitask
OUTPUTS = category,headline,summary
TOKENIZER = word

.PHONY: all
all: $(WORK)/report/small.text

include $(dir $(lastword $(MAKEFILE_LIST)))common.mk
DATA = $(WORK)/data
comma = ,
LOGS = $(foreach field,$(subst $(comma), ,$(OUTPUTS)),$(WORK)/$(field).log)

$(DATA)/ctrlsum.json: $(SPLITS)
	ctrlsum prepare multitask $(SPLIT_FLAGS) --outputs $(OUTPUTS) --tokenizer $(TOKENIZER) \
	    --vocab-size 8000 --max-text-tokens 120 --max-summary-tokens 60 --max-headline-tokens 40 \
	    --destdir $(@D) --overwrite

$(WORK)/model/done: $(DATA)/ctrlsum.json
	@mkdir -p $(@D)
	$(HERE)../multitask/cpu.sh $(DATA) --consistency paper $(SAVE_MODEL)

$(WORK)/%.log: $(WORK)/model/done
	fairseq-generate $(DATA) $(FAIRSEQ) --task multitask_summarization --output-field $* \
	    --path $(<D)/checkpoint_best.pt --batch-size 64 \
	    --beam 5 --no-repeat-ngram-size 3 --max-len-b 60 $(SAVE)

$(WORK)/openings-%.jsonl: $(SPLITS)
	python $(HERE)openings.py $* $(WORK)/train.jsonl $(WORK)/test.jsonl $(SAVE)

$(WORK)/report/small.%: $(WORK)/openings-svm.jsonl $(WORK)/openings-commonest.jsonl $(LOGS)
	ctrlsum evaluate --data $(DATA) svm=$< commonest=$(word 2,$^) \
	    model=$$(echo $(LOGS) | tr ' ' ,) --format $* $(SAVE)
