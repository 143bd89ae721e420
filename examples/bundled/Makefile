# Rebuilds the bundled selector, and measures it. docs/selector.md describes both.
DATA = data
WORK = runs/bundled
# How many training documents get sentence vectors, and so teach the control codes too.
ENCODED_NEWS = 1400
ENCODED_MEETINGS = 5
CAPTIONED = 2000
CODES_TEST = 500
MODEL = selector
# Model folders to set beside it on the long documents.
OTHER_MODELS =

.PHONY: model install figures
model: $(WORK)/model/ctrlsum.json
install: model
	cp $(WORK)/model/* ctrlsum_plugin/bundled/
figures: $(addprefix $(WORK)/report/,cnndm.md peps.md meetings.md codes.md topics.md)

BUNDLED := $(dir $(lastword $(MAKEFILE_LIST)))
include $(BUNDLED)../experiments/common.mk
PREPARE = ctrlsum prepare extractive --destdir $(@D) --overwrite --oracle rouge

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

$(WORK)/data/encoded/ctrlsum.json: $(WORK)/corpora/encoded.jsonl
	$(PREPARE) --encoder sentence-transformers/all-MiniLM-L6-v2 --precision int8 --train $<
$(WORK)/data/unencoded/ctrlsum.json: $(WORK)/corpora/unencoded.jsonl
	$(PREPARE) --encoder none --train $<

$(WORK)/run/done: $(WORK)/data/encoded/ctrlsum.json $(WORK)/data/unencoded/ctrlsum.json
	@mkdir -p $(@D)
	$(BUNDLED)../extraction/term_selector.sh $(<D) --unencoded-data $(WORK)/data/unencoded \
	    --disable-validation --num-workers 0 $(SAVE_MODEL)
$(WORK)/model/ctrlsum.json: $(WORK)/run/done
	ctrlsum export $(<D)/checkpoint_last.pt $(@D) --overwrite

$(WORK)/report/cnndm.md:
	@mkdir -p $(@D)
	python $(BUNDLED)measure.py systems $(DATA)/cnndm/test.jsonl $(MODEL) $(SAVE)
$(WORK)/report/peps.md $(WORK)/report/meetings.md: $(WORK)/report/%.md:
	@mkdir -p $(@D)
	python $(BUNDLED)measure.py systems $(DATA)/$*/test.jsonl $(OTHER_MODELS) $(MODEL) --words 100 $(SAVE)
$(WORK)/report/codes.md:
	@mkdir -p $(@D)
	python $(BUNDLED)measure.py codes $(DATA)/cnndm/test.jsonl $(MODEL) --documents $(CODES_TEST) $(SAVE)
$(WORK)/report/topics.md:
	@mkdir -p $(@D)
	python $(BUNDLED)query.py report $(DATA) --model $(MODEL) $(SAVE)
