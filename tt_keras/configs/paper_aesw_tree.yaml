# Tables 5 and 6, AESW: the Tree-Transformer, which is +Mon +Mon-Ens on other data.
extends: paper_conll_mon_ens
