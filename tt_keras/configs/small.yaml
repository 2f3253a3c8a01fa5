# Both extensions at a size for a CPU. A good start for your own pairs.
extends: paper_base
model:
  num_layers: 2
  d_model: 128
  d_ff: 256
  num_heads: 4
  dropout: 0.1
  attention_dropout: 0.0
  ff_dropout: 0.1
  source_word_dropout: 0.0
  target_word_dropout: 0.0
  norm_first: true
  copy_actions: true
  tree_heads: true
training:
  steps: 4000
  batch_tokens: 2000
  precision: auto
  learning_rate_scale: 0.5
  warmup_steps: 400
  cooldown_steps: 1500
  clip_norm: 1.0
  label_smoothing: 0.0
  checkpoint_every: 500
