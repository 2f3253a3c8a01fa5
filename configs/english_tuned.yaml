# `english` with a locator and low-rank updates, for training the preset further.
extends: english
model:
  locator: true
  update_rank: 16
training:
  steps: 1900
  batch_tokens: 2400
  learning_rate_scale: 0.15
  warmup_steps: 200
  cooldown_steps: 1500
