# Rebuilds the bundled writer's adapters. Their model cards describe the training.
DATA = data
WORK = runs/writer
BACKBONE = facebook/bart-large-cnn
# How many documents teach the headline in each of the first two rounds. None is seen twice.
DAILYMAIL = 4200 8000
BBC = 700 660
SCITLDR = 700 940
BATCH = 16
# The model that the third round starts from. With a folder of your own, two rounds are skipped.
SECOND = $(WORK)/model-2

.PHONY: model install
model: $(WORK)/model-3/ctrlsum.json $(WORK)/model-documents/ctrlsum.json
install: model
	cp $(WORK)/model-3/* ctrlsum_plugin/bundled/writer/
	cp $(WORK)/model-documents/* ctrlsum_plugin/bundled/documents/
	python $(WRITER)fit.py $(DATA) $(WORK)/fitting ctrlsum_plugin/bundled/writer --specialists

WRITER := $(dir $(lastword $(MAKEFILE_LIST)))
include $(WRITER)../experiments/common.mk
MIX = python $(WRITER)mix.py
BRIEFS = python $(WRITER)long_documents.py
PREPARE = ctrlsum prepare multitask --train $< --destdir $(@D) --overwrite
FIT = fairseq-train $(<D) $(FAIRSEQ) --task multitask_summarization --arch multitask_pretrained \
    --criterion consistency_coverage --no-schedule --optimizer adam --adam-betas '(0.9, 0.98)' \
    --lr-scheduler polynomial_decay --max-epoch 1 --autocast-bf16 --disable-validation \
    --log-interval 10 --save-interval-updates 25 --keep-interval-updates 1
EXPORT = ctrlsum export $(<D)/checkpoint_last.pt $(@D) --overwrite --no-repeat-ngram-size 3 \
    --fp16-adapters --consistent --language en
# One pass over a corpus, in batches of so many.
ONE_PASS = --batch-size $2 --total-num-update $$((($$(wc -l < $(WORK)/corpora/$1.jsonl) + $2 - 1) / $2))

# The first two rounds teach the headline and the category. In their rules, % is the round's number.
EXCERPTS = --excerpts $(word $*,$1) --after $(word $*,0 $1) --short $(firstword $1)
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
	$(PREPARE) --backbone $(BACKBONE) --max-text-tokens 512 --max-headline-tokens 40
$(WORK)/data/all/ctrlsum.json: $(WORK)/corpora/all.jsonl
	$(PREPARE) --backbone $(BACKBONE) --max-text-tokens 1000 --outputs category

$(WORK)/run-1/done: START = --lr 1.5e-3
$(WORK)/run-2/done: START = --lr 9e-4 --finetune-from-model $(WORK)/model-1
$(WORK)/run-2/done: $(WORK)/model-1/ctrlsum.json
# The summary of news is left to the backbone: these corpora's summaries are teasers.
$(WORK)/run-%/done: $(WORK)/data/round-%/ctrlsum.json $(WORK)/data/all/ctrlsum.json
	@mkdir -p $(@D)
	$(FIT) --consistency-weight 0 --untuned summary --task-weights category=1,summary=0 \
	    --bag-share 0.5 --bag-data $(WORK)/data/all \
	    $(START) --warmup-updates 15 $(call ONE_PASS,round-$*,$(BATCH)) $(SAVE_MODEL)

# The third round adds the consistency loss, and the titles of long documents. The backbone reads
# each teaser, so that the headline and the category have a summary's attention to agree with.
$(WORK)/corpora/round-3.jsonl:
	@mkdir -p $(@D)
	{ $(MIX) $(DATA)/dailymail-2020/train.jsonl --excerpts 256 --after 12200 --short 4200 --mend; \
	  $(BRIEFS) $(DATA)/peps/train.jsonl --titles; \
	  $(BRIEFS) $(DATA)/acl-papers/train.jsonl --titles --documents 48; \
	} $(SAVE)
$(WORK)/data/round-3/ctrlsum.json: $(WORK)/corpora/round-3.jsonl $(SECOND)/ctrlsum.json
	$(PREPARE) --like $(SECOND)
$(WORK)/run-3/done: $(WORK)/data/round-3/ctrlsum.json
	@mkdir -p $(@D)
	$(FIT) --consistency normalized --consistency-weight 2 \
	    --untuned summary --task-weights category=1,summary=0 --finetune-from-model $(SECOND) \
	    --lr 2.5e-4 --warmup-updates 8 $(call ONE_PASS,round-3,8) $(SAVE_MODEL)

# The summary's search is the backbone's own.
$(WORK)/model-%/ctrlsum.json: $(WORK)/run-%/done
	$(EXPORT) --beam headline=4,summary=4 --min-len summary=55 --max-len-b headline=40,summary=140 \
	    --brief-words 260 --headline-words 10

# A second folder writes the summaries of papers and proposals. Its category is a document's kind,
# which the bag of tokens alone tells. One short document of each kind names the classes.
$(WORK)/corpora/kinds.jsonl:
	@mkdir -p $(@D)
	python $(WRITER)kinds.py $(DATA) $(SAVE)
$(WORK)/corpora/documents.jsonl: $(WORK)/corpora/kinds.jsonl
	{ $(BRIEFS) $(DATA)/acl-papers/train.jsonl --documents 240; \
	  $(BRIEFS) $(DATA)/peps/train.jsonl; \
	  for kind in news other paper proposal; do grep -m 1 "\"category\": *\"$$kind\"" $<; done; \
	} $(SAVE)
$(WORK)/data/kinds/ctrlsum.json: $(WORK)/corpora/kinds.jsonl
	$(PREPARE) --backbone $(BACKBONE) --max-text-tokens 1000 --outputs category
$(WORK)/data/documents/ctrlsum.json: $(WORK)/corpora/documents.jsonl
	$(PREPARE) --backbone $(BACKBONE) --max-text-tokens 512 --max-summary-tokens 170 \
	    --outputs category,summary
$(WORK)/run-documents/done: $(WORK)/data/documents/ctrlsum.json $(WORK)/data/kinds/ctrlsum.json
	@mkdir -p $(@D)
	$(FIT) --rank 4 --alpha 8 --consistency-weight 0 --task-weights category=0 \
	    --bag-share 1 --bag-data $(WORK)/data/kinds --max-update 75 \
	    --lr 1.5e-3 --warmup-updates 8 $(call ONE_PASS,documents,4) $(SAVE_MODEL)
$(WORK)/model-documents/ctrlsum.json: $(WORK)/run-documents/done
	$(EXPORT) --beam summary=4 --min-len summary=80 --max-len-b summary=160 --brief-words 320 --no-repeat-ngram-size 5
