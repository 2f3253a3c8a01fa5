import ast

import nltk
import pytest
from helpers import tree

from tt_keras import Tree


def test_from_nltk_equals_our_reading_of_the_same_text():
    text = "(S (NP My dog) (VP barks (ADVP)))"
    assert Tree.from_nltk(nltk.Tree.fromstring(text)) == tree(text)
    assert Tree.from_nltk(nltk.Tree("NP", [("dog", "NN")])) == tree("(NP (NN dog))")


def test_from_ast_keeps_fields_names_and_constants():
    assert Tree.from_ast(ast.parse("x = f('a b', None) + 0")) == tree(
        r"""(Module (body (Assign (targets (Name (id x) (ctx Store))) (value (BinOp
            (left (Call (func (Name (id f) (ctx Load))) (args (Constant 'a\sb') (Constant None))))
            (op Add) (right (Constant 0)))))))"""
    )


def test_converting_needs_no_recursion():
    assert Tree.from_nested(0, lambda n: ("S", [n + 1] if n < 9999 else None)).depth == 10_000


def test_a_label_that_is_no_string_is_refused():
    with pytest.raises(TypeError, match="not int"):
        Tree("+", ["a", 1])
