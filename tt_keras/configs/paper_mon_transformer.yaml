# `paper_mon` over words, for `paper_aesw_transformer`.
extends: paper_mon
model:
  architecture: language_model
data:
  front_end: english_words
