"""The data sets that are made from Juliet."""

from tt_keras.checkers.c.corpora.juliet import mixture, suite
from tt_keras.corpora.example import Splits

PRESET = "preset"
NAMES = (*(f"{corpus}/{by}" for corpus in ("full", "filtered") for by in suite.SPLIT_KEYS), PRESET)


def splits(corpus: suite.Suite, name: str) -> Splits:
    """Returns the splits of one of `NAMES`."""
    if name == PRESET:
        return mixture.preset_splits(corpus)
    kind, _, by = name.partition("/")
    return suite.split(corpus.examples(filtered=kind == "filtered"), by)
