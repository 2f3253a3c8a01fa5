# For tasks that are not corrections: the output may be unlike the input, and longer.
extends: small
model:
  d_model: 96
  d_ff: 192
  dropout: 0.0
  ff_dropout: 0.0
data:
  align: false
training:
  steps: 2000
  batch_tokens: 1000
  batch_groups: 2
  warmup_steps: 200
  cooldown_steps: 1000
decoding:
  correction: false
  max_steps_per_node: 10
  max_extra_steps: 200
