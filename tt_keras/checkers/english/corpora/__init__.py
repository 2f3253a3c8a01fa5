"""Corpora of English, and synthetic errors.

`tt-prepare --corpus` names the format, and commas part the files of `--input`:

- `m2` takes M2 files, such as NUCLE, Lang-8 and W&I. Each annotator gives one target.
- `bea` takes BEA-2019's JSON, as FCE has it. Of two edits that overlap, the first is made.
- `aesw` takes AESW's XML. It has read a stand-in, but not AESW's own files.
- `parallel` and `source`, with an English config, take sentences or documents before and after
  their correction.
- `monolingual` takes correct text, with whole sentences on each line.
- `documents` takes folders of correct documents, in any format that the preset reads but `.txt`.
- `git`, with an English config, reads the commits whose message speaks of a typo, grammar,
  spelling, punctuation or proofreading, or matches `--grep`. It keeps a sentence with at most three
  small changes, and leaves out rewording and whatever was taken back. Each corrected sentence also
  becomes an example to leave alone.
- `penn` takes sources and targets as Penn Treebank files, so that any parser can stand in for ours.
  `tt-parse --penn` converts such trees for `tt-decode`.

All corpora end up in the tokens of CoNLL-2014, with straight quotes, `do n't`, and hyphenated words
whole. Text that is given with `--tokenized` keeps its own hyphens. An error that is marked but not
corrected stays as it is. A bad record is named and skipped, except that a malformed M2 line stops
the reading.

`--noisy_copies=N` gives each correct sentence N versions with a learner's errors of grammar,
spelling, case and punctuation. With `--noise=writers`, a sentence gets at most one error, drawn
from those in the histories of documents. With `--noise=slips`, it gets a word that looks like the
right one, or a small word too many or too few. The target only marks such a look-alike with
`+SPELL`, because the judge finds the word.
"""
