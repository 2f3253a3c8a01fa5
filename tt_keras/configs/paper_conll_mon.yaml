# Tables 5 and 6, CoNLL-2014: +Mon. Train it with --init_from a `paper_mon` model.
extends: paper_conll
training:
  needs_init: true
