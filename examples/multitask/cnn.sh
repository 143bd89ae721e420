#!/usr/bin/env bash
# CNN, with the settings of Nishino et al. (2019). The coverage phase is the last 2 epochs.
# Usage: cnn.sh PREPARED_FOLDER [more fairseq-train flags]
exec fairseq-train "$1" --user-dir "$(ctrlsum user-dir)" \
  --task multitask_summarization --arch multitask_pointer_generator \
  --criterion consistency_coverage --consistency paper --paper-coverage \
  --optimizer adagrad_init --lr 0.15 --batch-size 16 --max-epoch 47 --coverage-start 45 \
  --best-checkpoint-metric mean_score --no-epoch-checkpoints "${@:2}"
