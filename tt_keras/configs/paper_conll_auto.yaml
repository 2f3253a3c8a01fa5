# Tables 5 and 6, CoNLL-2014: +Auto. Train it with --init_from a `paper_auto` model.
extends: paper_conll_mon
