import itertools

import pytest
from helpers import tree
from hypothesis import given, settings
from hypothesis import strategies as st

from tt_keras import Tree
from tt_keras.frontends.english import parser, parser_training, transitions, treebank
from tt_keras.tools import parse

TAGGED = st.builds(Tree, st.sampled_from(["NN", "VBD", "IN", ","]), st.just(["w"]))
PHRASES = st.recursive(
    TAGGED,
    lambda inner: st.builds(
        Tree, st.sampled_from(["NP", "VP", "S"]), st.lists(inner, min_size=1, max_size=4)
    ),
    max_leaves=10,
)


@given(PHRASES)
def test_a_trees_actions_build_it_again(phrase):
    root = Tree("ROOT", [phrase])
    words = list(filter(treebank.is_tag, root.walk()))
    assert transitions.build_tree(words, transitions.actions_for(root)) == root


def test_the_shipped_parser_reads_ordinary_sentences():
    found = parser.load().parse(["My dog dug a hole .".split(), "She lives in a house .".split()])
    assert found == [
        tree("(ROOT (S (NP My dog) (VP dug (NP a hole)) .))"),
        tree("(ROOT (S (NP She) (VP lives (PP in (NP a house))) .))"),
    ]
    assert len({treebank.ROOT, *treebank.PHRASES}) == 27


@settings(max_examples=25)
@given(
    st.lists(
        st.lists(st.sampled_from(["a", "(", "dog", "is", "é", "\ud800"]), min_size=1, max_size=9),
        min_size=1,
        max_size=4,
    )
)
def test_any_words_get_one_tree_whatever_their_neighbours(sentences):
    trees = parser.load().parse(sentences)
    assert [found.leaves() for found in trees] == sentences
    assert trees[-1] == parser.load().parse(sentences[-1:])[0]
    assert {n.label for t in trees for n in t.walk() if n.children} <= {"ROOT", *treebank.PHRASES}


def test_bracket_f1_worked_out_on_paper():
    gold = tree("(ROOT (S (NP (DT a) (NN b)) (VP (VB c) (PRT (RP d))) (. .)))")
    guess = tree("(ROOT (S (NP a) (VP b c (ADVP d .))))")
    assert parser_training.bracket_f1([gold], [guess]) == 2 * 2 / (4 + 4)


def test_another_parsers_trees_are_brought_into_our_form(command):
    text = r"""( (S (NP-SBJ-1 (NML (RB well) (HYPH -) (VBN known)) (NNS 1\/2))
      (VP (VBD ran) (NP (-NONE- *T*-1)) (-LRB- -LRB-) (`` ``))) )
(ROOT (S (NP (NN a))
(TOP
(NP
(NN b)
(NN c)))
"""
    result = command(parse, "--penn", stdin=text.encode())
    assert result.text.splitlines() == [
        r'(ROOT (S (NP well-known 1/2) (VP ran \( ")))',
        "",
        "(ROOT (NP b c))",
    ]
    assert (result.status, "<stdin>:3: column 7: '(' is never closed" in result.err) == (2, True)


def test_tt_parse_trains_a_parser_that_it_can_use(tmp_path, command):
    nouns, verbs = "dog cat bird fish cow ant bee".split(), "saw bit hid fed met".split()
    (tmp_path / "bank").write_text(
        "".join(
            f"( (S (NP (DT the) (NN {a})) (VP (VBD {v}) (NP (DT a) (NN {b})))) )\n"
            for a, v, b in itertools.product(nouns, verbs, nouns * 2)
        )
    )
    flag = f"--parser={tmp_path}/parser.npz"
    assert "| 100.0 |" in command(parse, f"--train={tmp_path}/bank", flag).text
    result = command(parse, flag, stdin=b"the hen saw a fox\r\n\r\n" + b"a " * 300)
    assert result.text == "(ROOT (S (NP the hen) (VP saw (NP a fox))))\n\n\n"
    assert "<stdin>:3: past the limit" in result.err
    assert "not a parser" in command(parse, f"--parser={tmp_path}/bank").err


@pytest.mark.parametrize("words", [[], ["a"] * 251])
def test_a_sentence_past_the_limits_is_refused(words):
    with pytest.raises(ValueError, match="from 1 to 250"):
        parser.load().parse([words])
