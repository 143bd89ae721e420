#!/usr/bin/env bash
# Japanese job advertisements, with the settings of Nishino et al. (2019).
# Usage: job_ads.sh PREPARED_FOLDER [more fairseq-train flags]
exec fairseq-train "$1" --user-dir "$(ctrlsum user-dir)" \
  --task multitask_summarization --arch multitask_pointer_generator \
  --criterion consistency_coverage --consistency paper \
  --embedding-size 300 --task-weights category=5 --consistency-weight 0.1 \
  --coverage-start 0 \
  --optimizer adam --lr 1e-3 --batch-size 16 --max-epoch 8 \
  --best-checkpoint-metric mean_score --no-epoch-checkpoints "${@:2}"
