# `paper_conll` for half an hour of a core. `tt-english-experiment` changes each stage alike.
# `docs/paper.md` gives the reason for each change.
extends: paper_conll
model:
  num_layers: 3
  d_model: 128
  d_ff: 256
  num_heads: 4
  norm_first: true
  dropout: 0.0
  attention_dropout: 0.0
  ff_dropout: 0.0
  source_word_dropout: 0.0
  target_word_dropout: 0.0
data:
  max_leaves: 4000
  num_pieces: 1000
  project_edits: true
training:
  max_minutes: 30
  batch_tokens: 2000
  batch_groups: 2
  learning_rate_scale: 0.7
  warmup_steps: 500
  clip_norm: 1.0
  label_smoothing: 0.0
  checkpoint_every: 500
  best_by: loss
  patience: 0
  samples: 0
decoding:
  step_bonus: 0.3
