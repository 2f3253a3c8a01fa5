import numpy as np
import pytest
from nltk.translate.bleu_score import corpus_bleu

from tt_keras import Vocabulary
from tt_keras.corpora.example import Example
from tt_keras.frontends import registry
from tt_keras.scoring import bootstrap, gleu
from tt_keras.scoring.exact_match import exact_match_report
from tt_keras.scoring.trees import TokenScores


def corpus_gleu(sources, outputs, references):
    return gleu.gleu(gleu.gleu_counts(sources, outputs, references).sum(axis=0))


def test_gleu_is_bleu_when_the_output_keeps_no_error():
    outputs, references = ["abcdefx", "pqrstu"], [["abcdefgh"], ["pqrstuv"]]
    expected = corpus_bleu([[list(r)] for (r,) in references], list(map(list, outputs)))
    assert corpus_gleu(["", ""], outputs, references) == pytest.approx(expected)


def test_gleu_takes_a_kept_error_off_and_averages_over_references():
    # For each order, one n-gram holds the x: it is no match, and it costs one more.
    kept = (6 / 8 * 5 / 7 * 4 / 6 * 3 / 5) ** 0.25
    assert corpus_gleu(["abcdefgx"], ["abcdefgx"], [["abcdefgh"]]) == pytest.approx(kept)
    mixed = corpus_gleu(["abcdefgx"], ["abcdefgx"], [["abcdefgh", "abcdefgx"]])
    assert mixed == pytest.approx((kept + 1) / 2, abs=0.02)
    assert corpus_gleu(["abcd"], [""], [["abcd"]]) == 0


def test_an_interval_is_the_binomial_one_and_families_widen_it():
    rows = np.array([[n // 20 % 2, 1] for n in range(400)])

    def share(sums):
        return {"share": sums[0] / sums[1]}

    error = 1.96 * 0.5 / 400**0.5
    assert bootstrap.intervals(rows, share)["share"] == pytest.approx(
        [0.5 - error, 0.5 + error], abs=0.01
    )
    low, high = bootstrap.intervals(rows, share, [f"f{n // 20}" for n in range(400)])["share"]
    assert high - low == pytest.approx(2 * error * 20**0.5, rel=0.15)


def test_exact_match_at_k_and_by_cwe():
    examples = [Example("a", ("b",), tags=(cwe,)) for cwe in ("CWE78", "CWE121", "CWE121")]
    found = exact_match_report(examples, [["b"], ["x", "b"], ["x", "y", "b"]], 2, by_cwe=True)
    assert (found["exact_match"], found["exact_match_at_2"]) == (1 / 3, 2 / 3)
    assert [(name, x["exact_match_at_2"]) for name, x in found["by_cwe"].items()] == [
        ("CWE78", 1),
        ("CWE121", 0.5),
    ]


def function(body):
    source = f"static char *f(char *p, int n) {{ {body} }}"
    return str(registry.lookup("c").read(source, Vocabulary(["free"], []), "f.c").units[0].tree)


def test_code_is_scored_over_the_lexers_tokens():
    tokens = registry.tokenizer("c")(function("if (n) p[10] = 'a';"))
    expected = r"char * SELF \( char * VAR0 , int VAR1 \) { if \( VAR1 \) VAR0 [".split()
    assert tokens == [*expected, "(number 1 0)", "]", "=", "(char a)", ";", "}"]
    assert registry.tokenizer("c")("(if a)") == ["a"]


def test_each_good_version_is_an_annotator_and_harmless_sources_stand_apart():
    bad, safe, harmless = map(
        function, ["n = 0; p[n]++;", "n = 0; if (p) p[n]++;", "n = 1; p[n]++;"]
    )
    both = Example(bad, (safe, harmless), kinds=("goodB2G", "goodG2B"), tags=("CWE1",))
    only = Example(bad, (harmless,), kinds=("goodG2B",), tags=("CWE2",))
    scores = TokenScores([both, both, only], [safe, harmless, bad], registry.tokenizer("c"))
    assert scores.overall() == pytest.approx(
        {"inputs": 3, "precision": 1, "recall": 2 / 3, "f_score": 10 / 11, "exact_match": 2 / 3}
    )
    assert {name: x["exact_match"] for name, x in scores.by_kind().items()} == {
        "other fixes": 0.5,
        "only goodG2B": 0,
    }
    assert {name: x["recall"] for name, x in scores.by_cwe().items()} == {"CWE1": 1, "CWE2": 0}
