# Tables 5 and 6, SATE IV: the 4-layer LSTM with attention over the lexer's tokens.
extends: paper_code_tree
model:
  architecture: lstm
  num_layers: 4
  d_model: 1024
