# Tables 5 and 6, CoNLL-2014: +Auto +Mon-Ens. After training, tt-fuse adds the language model.
extends: paper_conll_auto
decoding:
  lm_weight: 0.15
