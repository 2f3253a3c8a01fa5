# Tables 5 and 6, GEC pre-training: the language model. It trains on monolingual data.
extends: paper_auto
model:
  architecture: tree_language_model
  source_word_dropout: 0.2
training:
  samples: 0
