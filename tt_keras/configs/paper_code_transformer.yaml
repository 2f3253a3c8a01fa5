# Tables 5 and 6, SATE IV: the base Transformer over the lexer's tokens.
extends: paper_code_tree
model:
  architecture: transformer
