"""How fast a model of English corrects, from text to text."""

import random

from tt_keras.correction.corrector import Corrector
from tt_keras.data.folder import DataFolder
from tt_keras.errors import InputError
from tt_keras.frontends.english import document
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.research.benchmarks.measuring import Row, side_by_side
from tt_keras.trees import Tree


def correcting(decoder: TreeDecoder, data: DataFolder, inputs: int, repeats: int) -> list[Row]:
    """Times test sentences that have an error, and correct ones, each beside parsing them."""
    if not decoder.config.data.front_end.startswith("english"):
        raise InputError("--suite=sentences needs a model of English")
    corrector, examples = Corrector(decoder, tokenized=True), list(data.examples("test"))
    if not examples:
        raise InputError(f"{data.path}: the test split is empty")

    def timed(work: str, sources: list[str]) -> Row:
        chosen = random.Random(0).sample(sources, min(inputs, len(sources)))
        sentences = [Tree.from_brackets(source).leaves() for source in chosen]
        text = "".join(" ".join(words) + "\n" for words in sentences)
        ours, theirs = side_by_side(
            repeats, lambda: corrector.correct(text), lambda: document.trees_of(sentences)
        )
        return Row(work, "parsing alone", "sentences/s", len(chosen) / ours, len(chosen) / theirs)

    return [
        timed(work, sources)
        for work, is_correct in [("Sentences with errors", False), ("Correct sentences", True)]
        if (sources := [one.source for one in examples if one.is_correct == is_correct])
    ]
