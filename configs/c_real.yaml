# The `c` preset: it fine-tunes a model of Juliet on projects, Juliet and students' programs.
extends: c
model:
  namesakes: true
  locator: true
  dropout: 0.0
  source_word_dropout: 0.02
training:
  steps: 20000
  batch_tokens: 3000
  batch_groups: 2
  warmup_steps: 800
  cooldown_steps: 12000
  checkpoint_every: 2000
  calibration_examples: 5000
