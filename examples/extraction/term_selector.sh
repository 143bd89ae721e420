#!/usr/bin/env bash
# The selector that predicts a summary's words, with the settings of the bundled model's first stage.
# 5000 updates are two epochs of its corpus. For another, set both flags that have that number.
# Usage: term_selector.sh PREPARED_FOLDER [more fairseq-train flags]
exec fairseq-train "$1" --user-dir "$(ctrlsum user-dir)" \
  --task conditional_extraction --arch term_selector --criterion term_bce \
  --optimizer adam --lr 3e-3 --weight-decay 0.05 --clip-norm 5 --lr-scheduler polynomial_decay \
  --warmup-updates 150 --total-num-update 5000 --max-update 5000 \
  --max-tokens 640 --batch-size 32 --no-epoch-checkpoints "${@:2}"
