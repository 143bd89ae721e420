# Rebuilds the bundled tagger of minutes, and measures it. Its model card describes both:
# ctrlsum_plugin/bundled/minutes/README.md
DATA = data
WORK = runs/minutes
MODEL = ctrlsum_plugin/bundled/minutes
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
SPLIT = test
UPDATES = 440

.PHONY: all weights figures
.NOTPARALLEL:
.DELETE_ON_ERROR:
all: weights figures

$(WORK)/prepared/backbone.json:
	python $(HERE)prepare_tagger.py $(DATA) $(@D)

$(WORK)/model: $(WORK)/prepared/backbone.json
	fairseq-train $(<D) --user-dir $(HERE)plugin --task minutes_tagging --arch minutes_tagger \
	  --criterion minutes_tags --optimizer adam --adam-eps 0.002 --lr 0.03 --weight-decay 0.15 \
	  --lr-scheduler polynomial_decay --total-num-update $(UPDATES) --max-update $(UPDATES) \
	  --batch-size 12 --seed 1 --cpu --num-workers 0 --disable-validation \
	  --save-interval 100 --log-format simple --save-dir $(WORK)/checkpoints
	python $(HERE)export_tagger.py $(WORK)/checkpoints/checkpoint_last.pt $@

weights: $(WORK)/model
	cp $</ctrlsum.json $</model.safetensors $(MODEL)/

figures:
	python $(HERE)measure_tagger.py $(DATA) $(MODEL) $(SPLIT)
