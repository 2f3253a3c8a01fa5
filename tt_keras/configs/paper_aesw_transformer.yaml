# Tables 5 and 6, AESW: the sequence Transformer. Its language model is `paper_mon_transformer`.
extends: paper_aesw_tree
model:
  architecture: transformer
data:
  front_end: english_words
