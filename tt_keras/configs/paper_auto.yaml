# Tables 5 and 6, GEC pre-training: the denoising autoencoder. It trains on monolingual data.
extends: paper_conll
model:
  source_word_dropout: 0.4
data:
  align: false
training:
  steps: 500000
  warmup_steps: 4000
  edit_weight: 1
  best_by: loss
  patience: 0
