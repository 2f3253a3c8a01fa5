# The `c_warnings` preset: it fine-tunes `c` on marked trees, of injected flaws and of real fixes.
extends: c_real
data:
  min_count: 20
  max_nodes: 500
training:
  steps: 24000
  warmup_steps: 500
  cooldown_steps: 14000
  checkpoint_every: 2000
  decision_weight: 1
  calibration_examples: 0
decoding:
  beam_size: 10
  min_confidence: 0.0
  pool_twins: false
  max_steps_per_node: 0.3
  max_extra_steps: 100
