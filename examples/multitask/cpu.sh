#!/usr/bin/env bash
# A small multi-task model that learns in about half an hour on one CPU core with bf16.
# Usage: cpu.sh PREPARED_FOLDER [more fairseq-train flags]
exec fairseq-train "$1" --user-dir "$(ctrlsum user-dir)" \
  --task multitask_summarization --arch multitask_pointer_generator \
  --criterion consistency_coverage \
  --hidden-size 128 --attention-size 64 --dropout 0.2 --task-weights category=0.3 \
  --optimizer adam --lr 2e-3 --lr-scheduler fixed --force-anneal 7 --lr-shrink 0.5 \
  --batch-size 32 --max-epoch 9 --autocast-bf16 --num-workers 0 \
  --best-checkpoint-metric mean_score --no-epoch-checkpoints "${@:2}"
