# The `c` preset: it fine-tunes a model of Juliet on projects, Juliet and students' programs.
extends: c
model:
  namesakes: true
  locator: true
  dropout: 0.0
  source_word_dropout: 0.0
training:
  steps: 18700
  batch_tokens: 3000
  batch_groups: 2
  warmup_steps: 800
  cooldown_steps: 11200
  checkpoint_every: 4000
  calibration_examples: 5000
decoding:
  min_confidence: 0.8
  pool_twins: true
