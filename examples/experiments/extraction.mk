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
PRECISION = auto
# Of the paper's selector. The other recipes keep their own.
EPOCHS = 3
BATCH = 64
SEEDS = 1 2 3
CODES = none importance diversity importance,diversity position importance,position \
    diversity,position importance,diversity,position
BASELINES = lead random semantic rouge
# For the selectors that have several seeds.
BITS = none importance diversity position
SUBSET = TRAIN=500 VALID=50 TEST=300 EPOCHS=6 BATCH=16 CODES="importance diversity position"

.PHONY: all news shuffled meetings differences no-code encoders control ablations roles relabelled
all: news shuffled meetings differences
news shuffled meetings no-code control ablations relabelled: %: $(WORK)/report/%.text
control: $(WORK)/report/positions.png
differences: $(WORK)/report/importance-position.differ $(WORK)/report/importance-diversity.differ
AUTOENCODERS = $(SEEDS:%=roles-%) paper-1 no-adversary-1
roles: $(foreach kind,relabel probe,$(AUTOENCODERS:%=$(WORK)/report/$(kind)/%.json)) \
    $(WORK)/report/clusters.png

include $(dir $(lastword $(MAKEFILE_LIST)))common.mk
NEWS = $(WORK)/data/news

# Prepared folders

PREPARE = ctrlsum prepare extractive --encoder $(ENCODER) --precision $(PRECISION) \
    --destdir $(@D) --overwrite

$(NEWS)/ctrlsum.json: $(SPLITS)
	$(PREPARE) $(SPLIT_FLAGS)
$(WORK)/data/meetings/ctrlsum.json: | $(MEETINGS)
	$(PREPARE) --test $|
$(WORK)/data/shuffled/ctrlsum.json: $(WORK)/shuffled.jsonl
	$(PREPARE) --test $<
$(WORK)/shuffled.jsonl: $(WORK)/test.jsonl
	python $(HERE)shuffle.py $< $(SAVE)

# Models. A name that ends in a number has that seed.

RECIPES = $(HERE)../extraction
SEED = --seed $(lastword $(subst -, ,$*))

$(WORK)/selectors/no-code/done: FLAGS = --ignore-control
$(WORK)/selectors/codes/done $(WORK)/selectors/no-code/done: $(NEWS)/ctrlsum.json
	@mkdir -p $(@D)
	$(RECIPES)/paper_selector.sh $(NEWS) --num-workers 0 --max-epoch $(EPOCHS) \
	    --batch-size $(BATCH) --batch-size-valid 128 $(FLAGS) $(SAVE_MODEL)

$(WORK)/selectors/oracle-labels-%/done: FLAGS = --criterion selection_bce
$(WORK)/selectors/%/done: $(NEWS)/ctrlsum.json
	@mkdir -p $(@D)
	$(RECIPES)/bilstm_selector.sh $(NEWS) --num-workers 0 $(SEED) $(FLAGS) $(SAVE_MODEL)
$(WORK)/selectors/relabelled-%/done: $(WORK)/report/relabel/roles-%.json
	@mkdir -p $(@D)
	$(RECIPES)/bilstm_selector.sh $(WORK)/data/roles-$* --num-workers 0 $(SEED) \
	    --criterion selection_bce --labels relabelled $(SAVE_MODEL)
# A later flag cannot undo --membership-input or --feature-input, so they are cut from the recipe.
$(WORK)/selectors/vectors-only-%/done: $(NEWS)/ctrlsum.json
	@mkdir -p $(@D)
	bash <(sed 's/--[a-z]*-input//g' $(RECIPES)/bilstm_selector.sh) $(NEWS) --num-workers 0 \
	    $(SEED) $(SAVE_MODEL)

$(WORK)/autoencoders/no-adversary-%/done: FLAGS = --adversary-weight 0
$(WORK)/autoencoders/%/done: $(NEWS)/ctrlsum.json
	@mkdir -p $(@D)
	$(RECIPES)/$(if $(filter paper-%,$*),paper_)autoencoder.sh $(NEWS) --num-workers 0 \
	    $(SEED) $(FLAGS) $(SAVE_MODEL)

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

bits = $(foreach name,$1,$(BITS:%=$(WORK)/outputs/news/$(name)/%.log))
EVALUATE_BITS = $(EVALUATE) --data $(NEWS) --metrics rouge,selection $(SAVE)

$(WORK)/report/control.%: $(WORK)/outputs/news/lead.jsonl $(call bits,codes $(SEEDS:%=bilstm-%))
	$(EVALUATE_BITS)
$(WORK)/report/ablations.%: $(call bits,vectors-only-1 oracle-labels-1)
	$(EVALUATE_BITS)
$(WORK)/report/relabelled.%: $(call bits,$(SEEDS:%=oracle-labels-%) $(SEEDS:%=relabelled-%))
	$(EVALUATE_BITS)

$(WORK)/report/positions.png: $(WORK)/report/control.json
	python $(HERE)plots.py positions $@ $<

# The number of articles whose summaries differ under two codes.
$(WORK)/report/%.differ: $$(addsuffix .log,$$(addprefix $(WORK)/outputs/news/codes/,$$(subst -, ,$$*)))
	grep -h ^D- $^ | cut -f 1,3 | sort | uniq -u | cut -f 1 | sort -u | wc -l $(SAVE)

# The paper's loss is one side of a contest, so its lowest point marks no best checkpoint.
AUTOENCODER = $(<D)/checkpoint_$(if $(filter paper-%,$*),last,best).pt

$(WORK)/report/probe/%.json: $(WORK)/autoencoders/%/done
	@mkdir -p $(@D)
	python $(HERE)probe.py $(NEWS) $(AUTOENCODER) $(SAVE)
# A folder holds one set of new codes, so each autoencoder relabels its own links to the files.
$(WORK)/report/relabel/paper-%.json: ASSIGNMENT = --assignment paper
$(WORK)/report/relabel/%.json: $(WORK)/autoencoders/%/done
	@mkdir -p $(@D) $(WORK)/data/$* && ln -f $(NEWS)/*.* $(WORK)/data/$*
	ctrlsum relabel $(WORK)/data/$* --autoencoder $(AUTOENCODER) $(ASSIGNMENT) --format json $(SAVE)
$(WORK)/report/clusters.png: $(WORK)/report/relabel/roles-$(firstword $(SEEDS)).json
	python $(HERE)plots.py clusters $@ $<

# Sub-aspects depend on the vectors, so each encoder has a run of its own.
encoders:
	$(MAKE) -f $(HERE)extraction.mk $(SUBSET) WORK=$(WORK)/minilm ENCODER=$(MINILM) news
	$(MAKE) -f $(HERE)extraction.mk $(SUBSET) WORK=$(WORK)/bert ENCODER=$(BERT) news
	ctrlsum evaluate --data $(WORK)/bert/data/news --metrics rouge \
	    $(WORK)/{minilm,bert}/outputs/news/semantic.jsonl > $(WORK)/bert/report/oracles.text
