# The `c` preset: both extensions, sized to train on two CPU cores in about an hour.
extends: small
model:
  num_layers: 3
  num_decoder_layers: 2
  dropout: 0.0
  ff_dropout: 0.0
data:
  front_end: c
  align: false
training:
  steps: 10000
  batch_tokens: 2500
  cooldown_steps: 5000
  decision_weight: 3
  checkpoint_every: 1000
decoding:
  max_steps_per_node: 0.5
  max_extra_steps: 200
