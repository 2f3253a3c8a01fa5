# Java methods, in which a change may touch the signature. It needs the package tree-sitter-java.
extends: small
model:
  dropout: 0.2
  namesakes: true
  locator: true
data:
  front_end: declared
  grammar: java
  suffixes: .java
  unit_types: method_declaration constructor_declaration
  token_types: string_literal
  block_types: block constructor_body
  any_change: true
  align: false
training:
  steps: 13000
  cooldown_steps: 4000
  checkpoint_every: 2000
  # The validation loss rises long before the exact matches stop rising.
  best_by: trees_right
decoding:
  beam_size: 10
