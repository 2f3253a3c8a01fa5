# A tiny model that trains in under a minute, to try the commands and for tests.
extends: small
model:
  num_layers: 1
  d_model: 32
  d_ff: 64
  dropout: 0.0
  ff_dropout: 0.0
training:
  steps: 400
  batch_tokens: 400
  batch_groups: 1
  warmup_steps: 50
  cooldown_steps: 200
  checkpoint_every: 200
  samples: 0
