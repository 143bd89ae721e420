# @package _global_
# The settings of job_ads.sh, for fairseq-hydra-train.
task:
  _name: multitask_summarization
  data: ???
model:
  _name: multitask_pointer_generator
  embedding_size: 300
criterion:
  _name: consistency_coverage
  task_weights: category=5
  consistency: paper
  consistency_weight: 0.1
  coverage_start: 0
optimizer:
  _name: adam
lr_scheduler:
  _name: fixed
optimization:
  lr: [0.001]
  max_epoch: 8
dataset:
  batch_size: 16
checkpoint:
  best_checkpoint_metric: mean_score
  no_epoch_checkpoints: true
