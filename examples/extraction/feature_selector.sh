#!/usr/bin/env bash
# The selector that is told each sentence's sub-aspects and features.
# Usage: feature_selector.sh PREPARED_FOLDER [more fairseq-train flags]
exec fairseq-train "$1" --user-dir "$(ctrlsum user-dir)" \
  --task conditional_extraction --arch feature_selector --criterion selection_soft_bce \
  --optimizer adam --lr 2e-3 --weight-decay 0.05 --lr-scheduler fixed --warmup-updates 100 \
  --force-anneal 3 --lr-shrink 0.5 --batch-size 32 --max-epoch 6 \
  --best-checkpoint-metric rouge1 --no-epoch-checkpoints "${@:2}"
