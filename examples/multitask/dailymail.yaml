# @package _global_
# The settings of dailymail.sh, for fairseq-hydra-train.
task:
  _name: multitask_summarization
  data: ???
model:
  _name: multitask_pointer_generator
criterion:
  _name: consistency_coverage
  consistency: paper
  paper_coverage: true
  coverage_start: 24
optimizer:
  _name: adagrad_init
lr_scheduler:
  _name: fixed
optimization:
  lr: [0.15]
  max_epoch: 25
dataset:
  batch_size: 16
checkpoint:
  best_checkpoint_metric: mean_score
  no_epoch_checkpoints: true
