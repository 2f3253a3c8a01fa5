import doctest
import re
import runpy
import sys

import keras
import pytest
from helpers import EXAMPLES, formula_pairs

from tt_keras import TreeDecoder, TreeTransformer
from tt_keras.layers import paper
from tt_keras.trees import tree


def test_fit_and_export(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "export")])
    model = runpy.run_path(str(EXAMPLES / "fit_and_export.py"))["model"]
    assert (
        capsys.readouterr().out
        == f"(S (NP the shy wet red big fox) (VP jumps))\n{tmp_path}/export/1\n"
    )

    model.save(tmp_path / "m.keras")
    model.save_to_preset(tmp_path / "folder")
    for restored in (
        keras.saving.load_model(tmp_path / "m.keras"),
        TreeTransformer.from_preset(tmp_path / "folder"),
    ):
        assert restored.settings == model.settings
        assert all(
            (a == b).all() for a, b in zip(restored.get_weights(), model.get_weights(), strict=True)
        )
    (result,) = TreeDecoder.load(tmp_path / "export").decode(["(S (NP the cat) (VP bark))"])
    assert result.text == "(S (NP the cat) (VP barks))"


def test_the_classifier_beats_the_majority(capsys):
    runpy.run_path(str(EXAMPLES / "classify.py"))
    accuracy, majority = map(float, re.findall(r"\d\.\d+", capsys.readouterr().out))
    assert accuracy > 0.95 > 0.8 > majority


def test_simplifying_keeps_a_formulas_value_and_can_lengthen_it():
    def value(node):
        if node.is_leaf:
            return int(node.label) if node.label.isdigit() else ord(node.label)
        left, right = map(value, node.children)
        return left + right if node.label == "+" else left * right

    pairs = formula_pairs("simplify", 300)
    assert all(value(source) == value(target) for source, target in pairs.items())
    assert any(target.size > 1.5 * source.size for source, target in pairs.items())


@pytest.mark.parametrize("module", [tree, paper])
def test_docstring_examples(module):
    result = doctest.testmod(module)
    assert (result.failed, result.attempted > 0) == (0, True)
