# The `english` preset: `english` with a locator and low-rank updates, for training it further.
extends: english
model:
  locator: true
  update_rank: 16
training:
  steps: 1100
  batch_tokens: 2400
  learning_rate_scale: 0.1
  warmup_steps: 100
  cooldown_steps: 900
