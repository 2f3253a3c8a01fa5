# `paper_conll` for 20 minutes of a CPU. `tt-english-experiment` changes its other configs alike.
extends: paper_conll
model:
  num_layers: 2
  d_model: 128
  d_ff: 256
  num_heads: 4
  dropout: 0.1
  attention_dropout: 0.0
  ff_dropout: 0.0
data:
  max_leaves: 3000
  num_pieces: 1000
training:
  max_minutes: 20
  batch_tokens: 2000
  learning_rate_scale: 0.6
  warmup_steps: 600
  clip_norm: 1.0
  checkpoint_every: 2500
  samples: 0
