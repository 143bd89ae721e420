# Rebuilds the bundled selector, and measures it. docs/results.md has the figures.
DATA = data
WORK = runs/bundled
# How many articles get sentence vectors in each stage, and so teach the control codes too.
ENCODED_news = 1400
ENCODED_mix = 300
ENCODED_finish = 300
CODES_TEST = 250
MODEL = selector
KINDS = acl-papers ectsum email-threads orangesum-fr klexikon-de easc-ar papers-ru

.PHONY: model install query-weights figures
model: $(WORK)/models/finish/ctrlsum.json
install: model
	cp $(WORK)/models/finish/* ctrlsum_plugin/bundled/
query-weights:
	python $(BUNDLED)query.py fit $(DATA)
	python $(BUNDLED)digests.py fit $(DATA)/neus/train.jsonl $(DATA)/reviews/train.jsonl
figures: $(patsubst %,$(WORK)/report/%.md,cnndm peps meetings kinds codes topics digests)

BUNDLED := $(dir $(lastword $(MAKEFILE_LIST)))
include $(BUNDLED)../experiments/common.mk
PREPARE = ctrlsum prepare extractive --destdir $(@D) --overwrite --oracle rouge --train $<
MEASURE = python $(BUNDLED)measure.py

# It learns from news first, then from the mix of all kinds, and last from more of both.
$(WORK)/corpora/%.encoded.jsonl:
	@mkdir -p $(@D)
	head -n $(ENCODED_$*) $(DATA)/cnndm/train.jsonl $(SAVE)
$(WORK)/corpora/%.words.jsonl:
	@mkdir -p $(@D)
	python $(BUNDLED)training_mix.py $* $(DATA) $(SAVE)

$(WORK)/data/%/encoded/ctrlsum.json: $(WORK)/corpora/%.encoded.jsonl
	$(PREPARE) --encoder sentence-transformers/all-MiniLM-L6-v2 --precision int8
$(WORK)/data/%/words/ctrlsum.json: $(WORK)/corpora/%.words.jsonl
	$(PREPARE) --encoder none

$(WORK)/runs/mix/done: $(WORK)/models/news/ctrlsum.json
$(WORK)/runs/mix/done: private STAGE = --finetune-from-model $(WORK)/models/news --known-languages en \
    --document-dropout 0.15 --searched 3 --lr 2.5e-3 --warmup-updates 60 --batch-size 24 \
    --total-num-update 2900 --max-update 2900
$(WORK)/runs/finish/done: $(WORK)/models/mix/ctrlsum.json
$(WORK)/runs/finish/done: private STAGE = --finetune-from-model $(WORK)/models/mix \
    --document-dropout 0.1 --lr 1e-3 --warmup-updates 60 --batch-size 24 \
    --total-num-update 1100 --max-update 1100
$(WORK)/runs/%/done: $(WORK)/data/%/encoded/ctrlsum.json $(WORK)/data/%/words/ctrlsum.json
	@mkdir -p $(@D)
	$(BUNDLED)../extraction/term_selector.sh $(WORK)/data/$*/encoded $(STAGE) \
	    --unencoded-data $(WORK)/data/$*/words --disable-validation --num-workers 0 $(SAVE_MODEL)
$(WORK)/models/%/ctrlsum.json: $(WORK)/runs/%/done
	ctrlsum export $(<D)/checkpoint_last.pt $(@D) --overwrite

$(WORK)/report/cnndm.md:
	@mkdir -p $(@D)
	$(MEASURE) systems $(DATA)/cnndm/test.jsonl --models $(MODEL) --no-lexrank $(SAVE)
$(WORK)/report/peps.md $(WORK)/report/meetings.md: $(WORK)/report/%.md:
	@mkdir -p $(@D)
	$(MEASURE) systems $(DATA)/$*/test.jsonl --models $(MODEL) --words 100 $(SAVE)
$(WORK)/report/kinds.md:
	@mkdir -p $(@D)
	$(MEASURE) margins $(KINDS:%=$(DATA)/%/test.jsonl) --models $(MODEL) $(SAVE)
$(WORK)/report/codes.md:
	@mkdir -p $(@D)
	$(MEASURE) codes $(DATA)/cnndm/test.jsonl --models $(MODEL) --documents $(CODES_TEST) $(SAVE)
$(WORK)/report/topics.md:
	@mkdir -p $(@D)
	python $(BUNDLED)query.py report $(DATA) --model $(MODEL) $(SAVE)
$(WORK)/report/digests.md:
	@mkdir -p $(@D)
	python $(BUNDLED)digests.py report $(DATA)/neus/test.jsonl $(DATA)/reviews/test.jsonl \
	    --model $(MODEL) $(SAVE)
