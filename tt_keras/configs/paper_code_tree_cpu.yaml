# `paper_code_tree` at 1.2 million weights, for 45 minutes of one core.
extends: paper_code_tree
model:
  num_layers: 2
  d_model: 128
  d_ff: 256
  num_heads: 4
  dropout: 0.1
  attention_dropout: 0.0
  ff_dropout: 0.0
  source_word_dropout: 0.0
  target_word_dropout: 0.0
training:
  max_minutes: 45
  clock: cpu
  batch_tokens: 2000
  batch_groups: 1
  learning_rate_scale: 0.6
  warmup_steps: 600
  clip_norm: 1.0
  label_smoothing: 0.0
  checkpoint_every: 500
  samples: 0
decoding:
  step_bonus: 0.0
