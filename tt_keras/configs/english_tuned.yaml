# The `english` preset: `english` with a fifth pretrained layer, a locator and low-rank updates.
extends: english
model:
  pretrained_layers: 5
  adapted_layers: 5
  locator: true
  update_rank: 16
training:
  steps: 1400
  batch_tokens: 2400
  learning_rate_scale: 0.15
  warmup_steps: 200
  cooldown_steps: 1100
decoding:
  fix_confidence: 0.9
