"""Fitting a judge, to a search that offers what the test tells it to."""

import tiny_llama
from helpers import prose_decoder

from tt_keras import Corrector
from tt_keras.checkers.english.judging import fitting
from tt_keras.corpora.example import Example
from tt_keras.frontends.english import document

OFFERS = (" has ", " have "), ("dog", "dogs")


def example(written, meant):
    source, target = map(str, document.trees_of([written.split(), meant.split()]))
    return Example(source, (target,))


def test_a_fitted_judge_takes_the_edit_that_the_writers_made_and_not_the_other(tmp_path):
    language_model = f"language_model={tiny_llama.write(tmp_path)}"
    decoder = prose_decoder(*OFFERS, overrides=[language_model])
    flawed, correct = "We has an old dog .", "We have an old dog ."
    examples = [example(flawed, correct), example(correct, correct)] * fitting.MIN_RIGHT
    judge = fitting.fit(decoder, fitting.labelled(decoder, examples, 1.0), lambda _: None)
    (path := tmp_path / "judge.npz").write_bytes(judge.to_bytes())
    fitted = Corrector(prose_decoder(*OFFERS, overrides=[language_model, f"judge={path}"]))
    assert fitted.correct("We has an old dog.", suggestions=True).text == "We have an old dog."
