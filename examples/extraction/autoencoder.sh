#!/usr/bin/env bash
# The adversarial autoencoder of Liu, Shi and Chen (2020), changed so that its latent finds roles.
# paper_autoencoder.sh is literal. `loss` is one side of a contest, so it marks no best checkpoint.
# Usage: autoencoder.sh PREPARED_FOLDER [more fairseq-train flags]
exec fairseq-train "$1" --user-dir "$(ctrlsum user-dir)" \
  --task subaspect_autoencoding --arch adversarial_autoencoder --criterion adversarial_mse \
  --relative --hidden-size 64 --adversary-weight 0.5 \
  --optimizer adam_l2 --lr 1e-3 --weight-decay 3e-3 --batch-size 64 --max-epoch 10 \
  --best-checkpoint-metric decoder_loss --no-epoch-checkpoints "${@:2}"
