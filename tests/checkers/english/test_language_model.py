import pathlib

import pytest
import tiny_llama
from helpers import prose_decoder

from tt_keras import Corrector, InputError
from tt_keras.checkers.english.judging.language_model import LanguageModel

TEXT = "We has a old dog ."
# Hugging Face's `transformers` 5.27 gives these differences of log-probability.
GAINS = {
    "We have a old dog .": 1.1784,
    "We has an old dog .": 0.1659,
    "We has old dog .": 1.1184,
    "We has a old dog and it likes the park .": -18.5102,
    "The dog .": 14.9355,
}


def test_the_gains_are_those_of_transformers_alone_or_among_others(tmp_path):
    model = LanguageModel(tiny_llama.write(tmp_path))
    questions = [("The park .", ["A park ."]), (TEXT, list(GAINS)), *((TEXT, [x]) for x in GAINS)]
    _, together, *alone = model.scores(questions)
    for scores in (together, [score for (score,) in alone]):
        assert [x.gain for x in scores] == pytest.approx(list(GAINS.values()), abs=1e-3)


def test_its_score_reaches_the_confidence(tmp_path):
    def confidence(name):
        decoder = prose_decoder(
            (" has", " have"),
            (" has", " had"),
            ("dog", "dogs"),
            overrides=[f"language_model={name}"],
        )
        (found,) = Corrector(decoder).correct_all(["We has the dog."], None, 0.999, "all")
        return [finding.repair.confidence for finding in found.findings + found.doubtful]

    assert [] != confidence("") != confidence(tiny_llama.write(tmp_path))


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_half_a_download_gets_one_line_that_says_what_to_do(tmp_path, name):
    path = pathlib.Path(tiny_llama.write(tmp_path), name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=rf"\A.*{name}: cannot read it .*download it again\.\Z"):
        LanguageModel(str(tmp_path))
