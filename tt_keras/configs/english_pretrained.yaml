# `english_small` with a frozen DistilRoBERTa at the leaves. Its first use downloads 330 MB.
extends: english_small
model:
  pretrained: distilbert/distilroberta-base
  pretrained_layers: 4
  num_layers: 2
