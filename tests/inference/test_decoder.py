import numpy as np
import pytest
from helpers import chain, formula_pairs, tree

from tt_keras import InputError, TreeDecoder
from tt_keras.data.folder import DataFolder
from tt_keras.inference import runtime
from tt_keras.system import parallel


def test_the_toy_config_learns_a_rewrite_that_holds_on_unseen_trees(toy, toy_decoder):
    data, truth = DataFolder(toy / "data"), formula_pairs("toy", 3000)
    sources = [tree(example.source) for example in data.examples("test")]
    assert {str(s) for s in sources}.isdisjoint(e.source for e in data.examples("train"))
    right = [
        found == truth[s] for s, found in zip(sources, toy_decoder.best_trees(sources), strict=True)
    ]
    unchanged = [s == truth[s] for s in sources]
    assert np.mean(unchanged) < 0.3
    assert np.mean(right) > 0.85


def test_a_result_does_not_depend_on_the_batch(toy_decoder):
    source, long = "(+ (neg a) b)", "(+ " + "(* a (neg b)) " * 40 + ")"
    (alone,), (_, beside) = (
        toy_decoder.decode(trees, search_all=True) for trees in ([source], [long, source])
    )
    assert [h.text for h in alone.hypotheses] == [h.text for h in beside.hypotheses]
    np.testing.assert_allclose(
        *([h.score for h in r.hypotheses] for r in (alone, beside)), atol=1e-4
    )


def test_n_best_lists_hold_distinct_trees_with_origins(toy_decoder):
    (result,) = toy_decoder.decode(["(+ (neg a) b)"], search_all=True)
    texts = [h.text for h in result.hypotheses]
    assert texts[0] == "(+ (- 0 a) b)"
    assert len(set(texts)) == len(texts) > 2
    root, minus, zero, _, last = result.hypotheses[0].origins
    assert (root, minus, zero, last) == (0, -1, -1, 3)


def test_unreadable_inputs_get_a_status_and_the_others_an_answer(toy_decoder):
    texts = ["(+ a", "", str(chain(2000)), "x" * 200_000, "(neg a)"]
    results = toy_decoder.decode(texts)
    assert [r.status for r in results] == ["malformed", "empty", "too_large", "too_large", "ok"]
    assert [r.text for r in results] == [*texts[:4], "(- 0 a)"]
    with pytest.raises(InputError, match="tree 0: column 1"):
        toy_decoder.best_trees(texts)


def test_unknown_labels_come_back_as_they_were(toy_decoder):
    source = r"(f naïve a\sb (g))"
    assert toy_decoder.decode([source], min_confidence=1.0)[0].text == source


def test_an_output_at_the_length_limit_gives_the_source_only_to_a_correction(toy):
    # The right answer takes seven steps, which is as good as the limit.
    limit, source = ["max_steps_per_node=0", "max_extra_steps=8"], "(+ (neg a) b)"
    (result,) = TreeDecoder.load(toy / "model", limit).decode([source], min_confidence=0)
    assert (result.status, result.text) == ("length_limit", source)
    decoder = TreeDecoder.load(toy / "model", ["correction=false"])
    assert [r.text for r in decoder.decode([source, "(+ a"])] == ["(+ (- 0 a) b)", ""]


@pytest.mark.parametrize("cores", [2, 3, 64])
def test_a_request_in_shares_keeps_its_order(toy_decoder, cores, monkeypatch):
    texts = [f"(neg {'(neg ' * (n % 5)}{name}{')' * (n % 5)})" for n, name in enumerate("abcdefg")]
    texts += ["", "(neg " + "long" * 30 + ")"]
    alone = [toy_decoder.decode([text])[0].text for text in texts]
    monkeypatch.setattr(runtime, "_MIN_SHARE_LENGTH", 5)
    monkeypatch.setattr(parallel, "count_cores", lambda: cores)

    assert [found.text for found in toy_decoder.decode(texts)] == alone
