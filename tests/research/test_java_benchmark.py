"""The recipe for Java reads its corpora's lines as the Java that they were."""

import runpy

import pytest
from helpers import ROOT

from tt_keras.config import load_config
from tt_keras.frontends.declared import language

pytest.importorskip("tree_sitter_java")


@pytest.mark.parametrize(
    ("tokenised", "java"),
    [
        ("bind ( VAR_1 class ) ;", "bind ( VAR_1 . class ) ;"),
        ("run ( ( ) - > a < < 2 , A : : b ) ;", "run ( ( ) -> a << 2 , A :: b ) ;"),
        ("a = b > > > 1 ;", "a = b >>> 1 ;"),
        ("List < List < A > > a = b ;", "List < List < A > > a = b ;"),
        ("final class A { }", "final class A { }"),
    ],
)
def test_split_operators_are_joined_and_lists_of_types_are_not(tokenised, java):
    as_java = runpy.run_path(str(ROOT / "recipes/java_benchmark.py"))["as_java"]
    grammar = language.of(load_config("java").data)
    assert as_java(f"void f ( ) {{ {tokenised} }}", grammar) == f"void f ( ) {{ {java} }}"
