# Rebuilds the bundled selector, and measures it. docs/selector.md describes both.
DATA = data
WORK = runs/bundled
# How many training documents get sentence vectors, and so teach the control codes too.
ENCODED_NEWS = 1400
ENCODED_MEETINGS = 5
CAPTIONED = 2000
CODES_TEST = 1000
MODEL = ctrlsum_plugin/bundled
# Model folders to set beside it on the long documents.
OTHER_MODELS =

.PHONY: model install figures
model: $(WORK)/model/ctrlsum.json
install: model
	cp $(WORK)/model/* ctrlsum_plugin/bundled/
figures: $(addprefix $(WORK)/report/,cnndm.md peps.md meetings.md codes.md)

BUNDLED := $(dir $(lastword $(MAKEFILE_LIST)))
include $(BUNDLED)../experiments/common.mk
PREPARE = ctrlsum prepare extractive --destdir $(@D) --overwrite --oracle rouge
ENCODE = $(PREPARE) --encoder sentence-transformers/all-MiniLM-L6-v2 --precision int8

$(WORK)/corpora/encoded.jsonl:
	@mkdir -p $(@D)
	{ head -n $(ENCODED_NEWS) $(DATA)/cnndm/train.jsonl; \
	  head -n $(ENCODED_MEETINGS) $(DATA)/meetings/train.jsonl; \
	} $(SAVE)
$(WORK)/corpora/unencoded.jsonl:
	@mkdir -p $(@D)
	{ sed 1,$(ENCODED_NEWS)d $(DATA)/cnndm/train.jsonl; \
	  sed 1,$(ENCODED_MEETINGS)d $(DATA)/meetings/train.jsonl; \
	  cat $(DATA)/peps/train.jsonl; \
	  head -n $(CAPTIONED) $(DATA)/dailymail-2020/train.jsonl | python $(BUNDLED)mark_captions.py; \
	} $(SAVE)
$(WORK)/corpora/codes.jsonl:
	@mkdir -p $(@D)
	head -n $(CODES_TEST) $(DATA)/cnndm/test.jsonl $(SAVE)

$(WORK)/data/encoded/ctrlsum.json: $(WORK)/corpora/encoded.jsonl
	$(ENCODE) --train $<
$(WORK)/data/unencoded/ctrlsum.json: $(WORK)/corpora/unencoded.jsonl
	$(PREPARE) --encoder none --train $<
$(WORK)/data/test-cnndm/ctrlsum.json:
	$(PREPARE) --encoder none --test $(DATA)/cnndm/test.jsonl
$(WORK)/data/test-codes/ctrlsum.json: $(WORK)/corpora/codes.jsonl
	$(ENCODE) --test $<
$(WORK)/data/test-%/ctrlsum.json:
	$(ENCODE) --test $(DATA)/$*/test.jsonl

$(WORK)/run/done: $(WORK)/data/encoded/ctrlsum.json $(WORK)/data/unencoded/ctrlsum.json
	@mkdir -p $(@D)
	$(BUNDLED)../extraction/term_selector.sh $(<D) --unencoded-data $(WORK)/data/unencoded \
	    --disable-validation --num-workers 0 $(SAVE_MODEL)
$(WORK)/model/ctrlsum.json: $(WORK)/run/done
	ctrlsum export $(<D)/checkpoint_last.pt $(@D) --overwrite

$(WORK)/report/peps.md $(WORK)/report/meetings.md: FLAGS = $(OTHER_MODELS) --words 100
$(WORK)/report/%.md: $(WORK)/data/test-%/ctrlsum.json
	@mkdir -p $(@D)
	python $(BUNDLED)measure.py systems $(<D) $(MODEL) $(FLAGS) $(SAVE)
$(WORK)/report/codes.md: $(WORK)/data/test-codes/ctrlsum.json
	@mkdir -p $(@D)
	python $(BUNDLED)measure.py codes $(<D) $(MODEL) $(SAVE)
