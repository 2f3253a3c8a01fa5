# `paper_code_lstm` with the weights and the training of `paper_code_tree_cpu`.
extends: paper_code_tree_cpu
model:
  architecture: lstm
  num_layers: 4
