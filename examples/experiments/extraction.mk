# Liu, Shi and Chen (2020): sentence selection under control codes. README.md lists the targets.
CORPUS = data/cnndm
MEETINGS = data/ami/test.jsonl
WORK = runs/extraction
TRAIN = 10200
VALID = 500
TEST = 2000
MINILM = sentence-transformers/all-MiniLM-L6-v2
BERT = google-bert/bert-base-uncased
ENCODER = $(MINILM)
EPOCHS = 3
AUTOENCODER_EPOCHS = 3
BATCH = 64
CODES = none importance diversity importance,diversity position importance,position \
    diversity,position importance,diversity,position
BASELINES = lead random semantic rouge
# Weight decay/adversary weight. The first relabels.
AUTOENCODERS = 1e-6/0.2 1e-6/0 1e-3/0.2 1e-3/0
SUBSET = TRAIN=500 VALID=50 TEST=300 EPOCHS=6 BATCH=16 CODES="importance diversity position"

.PHONY: all news shuffled meetings differences autoencoders no-code relabelled encoders
all: news shuffled meetings differences autoencoders
news shuffled meetings no-code relabelled: %: $(WORK)/report/%.text
news: $(WORK)/report/positions.png
differences: $(WORK)/report/importance-position.differ $(WORK)/report/importance-diversity.differ
autoencoders: $(AUTOENCODERS:%=$(WORK)/report/probe/%.json) $(WORK)/report/clusters.png

include $(dir $(lastword $(MAKEFILE_LIST)))common.mk
NEWS = $(WORK)/data/news

# Prepared folders

PREPARE = ctrlsum prepare extractive --encoder $(ENCODER) --destdir $(@D) --overwrite

$(NEWS)/ctrlsum.json: $(SPLITS)
	$(PREPARE) $(SPLIT_FLAGS)
$(WORK)/data/meetings/ctrlsum.json: | $(MEETINGS)
	$(PREPARE) --test $|
$(WORK)/data/shuffled/ctrlsum.json: $(WORK)/shuffled.jsonl
	$(PREPARE) --test $<
$(WORK)/shuffled.jsonl: $(WORK)/test.jsonl
	python $(HERE)shuffle.py $< $(SAVE)

# Models

$(WORK)/selectors/no-code/done: FLAGS = --ignore-control
$(WORK)/selectors/relabelled/done: FLAGS = --labels relabelled
$(WORK)/selectors/relabelled/done: $(WORK)/report/relabel.json
$(WORK)/selectors/%/done: $(NEWS)/ctrlsum.json
	@mkdir -p $(@D)
	$(HERE)../extraction/paper_selector.sh $(NEWS) --num-workers 0 --max-epoch $(EPOCHS) \
	    --batch-size $(BATCH) --batch-size-valid 128 $(FLAGS) $(SAVE_MODEL)

$(WORK)/autoencoders/%/done: $(NEWS)/ctrlsum.json
	@mkdir -p $(@D)
	$(HERE)../extraction/autoencoder.sh $(NEWS) --num-workers 0 --max-epoch $(AUTOENCODER_EPOCHS) \
	    --batch-size $(BATCH) --weight-decay $(*D) --adversary-weight $(*F) $(SAVE_MODEL)

# Picks: outputs/DATA/SELECTOR/CODE.log and outputs/DATA/BASELINE.jsonl

# AMI's reference summaries have 9.5 sentences on average.
SENTENCES = $(if $(filter meetings,$(call part,1)),10,3)

$(WORK)/outputs/%.log: $(WORK)/data/$$(call part,1)/ctrlsum.json $(WORK)/selectors/$$(call part,2)/done
	@mkdir -p $(@D)
	fairseq-generate $(<D) $(FAIRSEQ) --task conditional_extraction --batch-size 128 \
	    --path $(WORK)/selectors/$(call part,2)/checkpoint_best.pt \
	    --control $(*F) --sentences $(SENTENCES) $(SAVE)

$(WORK)/outputs/%.jsonl: $(WORK)/data/$$(*D)/ctrlsum.json
	@mkdir -p $(@D)
	python $(HERE)baselines.py $(*F) $(<D) $(SENTENCES) $(SAVE)

# Reports: NAME.text, NAME.json or NAME.html. Each system is tested against the first.

picks = $(CODES:%=$(WORK)/outputs/$1/%.log)
systems = $(BASELINES:%=$(WORK)/outputs/$1/%.jsonl) $(call picks,$1/codes)
EVALUATE = ctrlsum evaluate --format $* \
    $(foreach file,$^,$(basename $(file:$(WORK)/outputs/%=%))=$(file))

$(WORK)/report/news.%: $(call systems,news)
	$(EVALUATE) --data $(NEWS) $(SAVE)
$(WORK)/report/shuffled.%: $(call systems,shuffled)
	$(EVALUATE) --data $(WORK)/data/shuffled $(SAVE)
$(WORK)/report/meetings.%: $(call systems,meetings)
	$(EVALUATE) --data $(WORK)/data/meetings --sentences 10 $(SAVE)
$(WORK)/report/no-code.%: $(WORK)/outputs/news/no-code/any.log $(call systems,news)
	$(EVALUATE) --data $(NEWS) $(SAVE)
$(WORK)/report/relabelled.%: $(call picks,news/codes) $(call picks,news/relabelled)
	$(EVALUATE) --data $(NEWS) $(SAVE)

$(WORK)/report/positions.png: $(WORK)/report/news.json
	python $(HERE)plots.py positions $@ $<

# The number of articles whose summaries differ under two codes.
$(WORK)/report/%.differ: $$(addsuffix .log,$$(addprefix $(WORK)/outputs/news/codes/,$$(subst -, ,$$*)))
	grep -h ^D- $^ | cut -f 1,3 | sort | uniq -u | cut -f 1 | sort -u | wc -l $(SAVE)

# An autoencoder's loss is one side of a contest, so its lowest point marks no best checkpoint.
$(WORK)/report/probe/%.json: $(WORK)/autoencoders/%/done
	@mkdir -p $(@D)
	python $(HERE)probe.py $(NEWS) $(<D)/checkpoint_last.pt $(SAVE)
$(WORK)/report/relabel.json: $(WORK)/autoencoders/$(firstword $(AUTOENCODERS))/done
	ctrlsum relabel $(NEWS) --autoencoder $(<D)/checkpoint_last.pt --format json $(SAVE)
$(WORK)/report/clusters.png: $(WORK)/report/relabel.json
	python $(HERE)plots.py clusters $@ $< $(NEWS)/relabelled/clusters.npz

# Sub-aspects depend on the vectors, so each encoder has a run of its own.
encoders:
	$(MAKE) -f $(HERE)extraction.mk $(SUBSET) WORK=$(WORK)/minilm ENCODER=$(MINILM) news
	$(MAKE) -f $(HERE)extraction.mk $(SUBSET) WORK=$(WORK)/bert ENCODER=$(BERT) news
	ctrlsum evaluate --data $(WORK)/bert/data/news --metrics rouge \
	    $(WORK)/{minilm,bert}/outputs/news/semantic.jsonl > $(WORK)/bert/report/oracles.text
