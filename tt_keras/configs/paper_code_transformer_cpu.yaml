# `paper_code_transformer` with the weights and the training of `paper_code_tree_cpu`.
extends: paper_code_tree_cpu
model:
  architecture: transformer
  d_ff: 704
