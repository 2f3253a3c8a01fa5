# Tables 5 and 6, CoNLL-2014: +Mon +Mon-Ens. After training, tt-fuse adds the language model.
extends: paper_conll_mon
decoding:
  lm_weight: 0.15
