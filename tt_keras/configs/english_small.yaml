# English with copy actions, at a size for a CPU. A good start for your own corrections.
extends: small
model:
  num_layers: 3
  num_decoder_layers: 2
  d_model: 192
  d_ff: 384
  ff_dropout: 0.0
data:
  front_end: english
  max_leaves: 5000
  num_pieces: 1500
  max_nodes: 500
  align: false
  project_edits: true
  inflections: true
training:
  steps: 12000
  cooldown_steps: 5000
  batch_tokens: 2400
  checkpoint_every: 1000
decoding:
  beam_size: 4
  max_steps_per_node: 2
  max_extra_steps: 20
