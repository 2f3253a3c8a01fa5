# Python functions. Another tree-sitter language takes the same few lines.
extends: small
data:
  front_end: declared
  grammar: python
  suffixes: .py
  unit_types: function_definition
  token_types: string
  block_types: block
  clause_types: elif_clause else_clause except_clause finally_clause
  align: false
training:
  calibration_examples: 2000
decoding:
  absolute_confidence: true
