import hashlib
import random
import re

import pytest
from helpers import tree
from juliet_miniature import write_suite

from tt_keras import InputError, Tree, Vocabulary
from tt_keras.checkers.c.corpora.juliet import cases, datasets, suite
from tt_keras.checkers.c.corpora.juliet.dead_code import remove_dead_code
from tt_keras.checkers.c.corpora.juliet.restyle import restyle
from tt_keras.corpora.example import split_of
from tt_keras.frontends.c import document


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    root = tmp_path_factory.mktemp("juliet")
    write_suite(root)
    return suite.read_suite(root)


def function(text):
    return document.read(f"void f() {{ {text} }}", Vocabulary([], []), "a.c").units[0].raw


@pytest.mark.parametrize(
    ("flow", "text"),
    [
        (2, "if (1) { a(); } b();"),
        (3, "if (5 != 5) { c(); } else { a(); } b();"),
        (11, "if (globalReturnsTrue()) { a(); } if (globalReturnsTrue()) { b(); }"),
        (15, "switch (6) { case 6: a(); break; default: c(); break; } b();"),
        (16, "while (1) { a(); break; } b();"),
        (17, "int i; for (i = 0; i < 1; i++) { a(); } b();"),
        (18, "goto source; source: a(); b();"),
    ],
)
def test_dead_code_goes(flow, text):
    assert remove_dead_code(function(text), flow)[0] == function("a(); b();")


def test_the_same_shape_stays_in_another_flow():
    assert remove_dead_code(function("if (1) { a(); }"), 1)[0] == function("if (1) { a(); }")


def test_a_family_ignores_flows_and_types():
    names = [
        "CWE1_X__malloc_free_char_01",
        "CWE1_X__malloc_free_wchar_t_54",
        "CWE1_X__int_malloc_free_02",
    ]
    assert set(map(cases.family_of, names)) == {"CWE1_X__malloc_free"}


def test_flows_merge_and_the_random_flow_is_dropped(corpus):
    to_change = [e for e in corpus.examples(filtered=True) if not e.is_correct]
    assert len(to_change) == 30 * 2 + 1
    assert next(e for e in to_change if "CWE900" in e.family).tags == (
        "CWE900",
        "flow01",
        "flow02",
        "flow16",
    )


def test_sinks_pair_across_files(corpus):
    (sink,) = (e for e in corpus.examples(filtered=True) if "far" in e.family and not e.is_correct)
    assert [tree(text).leaves().count("free") for text in (sink.source, *sink.targets)] == [2, 1]


def test_a_function_equal_to_a_bad_one_is_not_correct(corpus):
    assert not any("7 7" in e.source for e in corpus.examples(filtered=False))


def test_the_filter_drops_fixes_that_only_replace_input(corpus):
    def has_input_flaw(filtered):
        return any("rand" in e.source for e in corpus.examples(filtered))

    assert (has_input_flaw(False), has_input_flaw(True)) == (True, False)


def test_no_name_gives_the_label_away(corpus):
    for example in corpus.examples(filtered=False):
        assert not re.search(
            "(?i)bad|good|CWE|FLAW|static", " ".join([example.source, *example.targets])
        )


def test_splits_follow_the_stated_hash():
    for key in map(str, range(50)):
        digit = int(hashlib.sha256(key.encode()).hexdigest()[:16], 16) % 10
        assert split_of(key) == {8: "valid", 9: "test"}.get(digit, "train")


def test_the_preset_trains_on_no_held_out_family(corpus):
    splits = datasets.splits(corpus, "preset")
    families = {name: {e.family for e in examples} for name, examples in splits.items()}
    assert families["test"]
    assert families["train"].isdisjoint(families["valid"] | families["test"])
    assert splits["test"] == datasets.splits(corpus, "filtered/family")["test"]
    assert {e.is_correct for e in splits["train"]} == {True, False}
    assert any("(while" in e.source and "(break)" in e.source for e in splits["train"])


@pytest.mark.parametrize("seed", range(3))
def test_a_restyled_fix_of_a_format_prints_no_more_than_before(seed):
    head = "(function SELF void (signature (parameter_declaration char (pointer VAR0)))"
    calls = ["(call printf VAR0)", r'(call printf "%s\\n" VAR0)']
    pair = [Tree.from_brackets(f"{head} (block (stmt {call})))") for call in calls]
    assert r'"%s\n"' in pair[1].leaves()
    source, target = restyle(pair, None, random.Random(seed))
    assert set(target.leaves()) - set(source.leaves()) == {'"%s"'}


def test_a_folder_without_test_cases_is_refused(tmp_path):
    with pytest.raises(InputError, match="no Juliet test cases"):
        suite.read_suite(tmp_path)
