# The `c` preset's first stage, on Juliet: both extensions, at a size for two CPU cores.
extends: small
model:
  num_layers: 3
  num_decoder_layers: 2
  ff_dropout: 0.0
  source_word_dropout: 0.05
data:
  front_end: c
  align: false
training:
  steps: 12000
  batch_tokens: 2500
  cooldown_steps: 6000
  decision_weight: 3
  calibration_examples: 2000
decoding:
  absolute_confidence: true
  min_confidence: 0.6
  max_steps_per_node: 0.5
  max_extra_steps: 200
