#!/usr/bin/env bash
# The adversarial autoencoder of Liu, Shi and Chen (2020), with the paper's settings but for the epochs.
# Usage: paper_autoencoder.sh PREPARED_FOLDER [more fairseq-train flags]
exec fairseq-train "$1" --user-dir "$(ctrlsum user-dir)" \
  --task subaspect_autoencoding --arch adversarial_autoencoder --criterion adversarial_mse \
  --optimizer adam_l2 --lr 1e-3 --weight-decay 1e-3 --batch-size 64 --max-epoch 10 \
  --no-epoch-checkpoints "${@:2}"
