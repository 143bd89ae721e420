#!/usr/bin/env bash
# The Daily Mail, with the settings of Nishino et al. (2019). The coverage phase is the last epoch.
# Usage: dailymail.sh PREPARED_FOLDER [more fairseq-train flags]
exec fairseq-train "$1" --user-dir "$(ctrlsum user-dir)" \
  --task multitask_summarization --arch multitask_pointer_generator \
  --criterion consistency_coverage --consistency paper --paper-coverage \
  --optimizer adagrad_init --lr 0.15 --batch-size 16 --max-epoch 25 --coverage-start 24 \
  --best-checkpoint-metric mean_score --no-epoch-checkpoints "${@:2}"
