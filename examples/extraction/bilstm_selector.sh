#!/usr/bin/env bash
# The BiLSTM of Liu, Shi and Chen (2020), trained so that every bit of the code steers. It is told
# each sentence's sub-aspects and sees each document under many codes; paper_selector.sh is literal.
# Usage: bilstm_selector.sh PREPARED_FOLDER [more fairseq-train flags]
exec fairseq-train "$1" --user-dir "$(ctrlsum user-dir)" \
  --task conditional_extraction --arch bilstm_selector --criterion selection_sampled_bce \
  --membership-input --feature-input --hidden-size 64 \
  --optimizer adam --lr 2e-3 --weight-decay 0.05 --lr-scheduler fixed --force-anneal 4 \
  --lr-shrink 0.5 --batch-size 16 --max-epoch 5 --control position --no-epoch-checkpoints "${@:2}"
