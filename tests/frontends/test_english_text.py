import pytest
from helpers import tree
from hypothesis import given
from hypothesis import strategies as st

from tt_keras import Tree
from tt_keras.checkers.english.projection import project
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.english import document, inflection, tokens
from tt_keras.text.edits import apply_edits


def read(text, name=None, tokenized=False):
    return document.read(text, name, tokenized, flat=True)


def sentences(text, **options):
    return [" ".join(unit.tree.leaves()) for unit in read(text, **options).units]


def corrected(text, words, **options):
    (unit,) = read(text, **options).units
    return apply_edits(text, unit.patch(Tree("S", words.split())).edits)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can\u2019t, so she cannot.", ["I ca n't , so she can not ."]),
        ("A well-known dog's $3.50 (10%).", ["A well-known dog 's $ 3.50 ( 10 % ) ."]),
        ("Dr. Li left the U.S. at 5:30. Why?", ["Dr. Li left the U.S. at 5:30 .", "Why ?"]),
        ("\u201cGo!\u201d he said. \u201cNow.\u201d OK", ['" Go ! " he said .', '" Now . "', "OK"]),
        ("It is\r\nfun \U0001f389\u200d\u2642\ufe0f. Cafe\u0301s", ["It is fun .", "Caf\u00e9s"]),
        (
            "+++\ntitle = 1\n+++\nIt is $5 or $6, e.g. in the U.S.",
            ["It is $ 5 or $ 6 , e.g. in the U.S."],
        ),
        ("\ufeff- [x] *One* item\n> 1. A **b\n>    c**", ["One item", "A b c"]),
        (
            "---\ntitle: a b\n---\n# A title\n\n```\nx go\n```\n\n    y go\n\nText.",
            ["A title", "Text ."],
        ),
        (
            "|a b|c|\n|-|-|\n|d|e|\n\n<div>\nf g\n</div>\n\n[h]: http://i.example\n\n123",
            ["a b", "c", "d", "e"],
        ),
    ],
)
def test_tokens_and_sentences(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize(
    "span",
    [
        "`a go`",
        "`` a ` go. B ``",
        "[go](http://a.example/b_(c))",
        "[it go]",
        "![it go][ref]",
        "https://a.example/b?c=d",
        "<b>",
        "<code>a go</code>",
        "me@a.example",
        "snake_case",
        "src/main.c",
        "--in_place",
        "$2x + y$",
        "$$\na + b\n$$",
        r"\(a + b\)",
        "main.c",
        ".gitignore",
        "README.MD",
        "C++",
        "getValue()",
        "example.com/a?q=the&x=1",
        "{% it go %}",
        "<CODE>a go</CODE>",
    ],
)
def test_code_and_links_are_one_token_that_no_edit_touches(span):
    text = f"See {span}, it go."
    assert sentences(text) == ["See <opaque> , it go ."]
    assert corrected(text, "See that , it goes .") == f"See {span}, it goes."


def test_an_indented_paragraph_is_prose_in_a_text_file_and_a_long_sentence_is_named():
    assert sentences("\tIt go.", name="a.txt") == ["It go ."]
    assert sentences("It go.\n-- \nMe", name="a.txt")[0] == "It go ."
    found = read("Fine.\n\n" + "word " * 300)
    assert (len(found.units), [note.line for note in found.notes]) == (1, [3])


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("She  go\r\n  home .", "She goes home .", "She  goes\r\n  home ."),
        ("She  go .", "She goes .", "She  goes ."),
        ("Go to the\nschool.", "Go to school .", "Go to\nschool."),
        ("> Go to\n> the school.", "Go to school .", "> Go to\n> school."),
        ("However it is\ncat", "However , it is a cat .", "However, it is\na cat."),
        ("The people, go", "People go", "People go"),
        ("cat is here", "The cat is here", "The cat is here"),
        ("He *go* home \U0001f600.", "He goes home .", "He *goes* home \U0001f600."),
        ("It is *the very* good", "It is very good", "It is *very* good"),
        (
            "He don\u2019t say \u201cgo\u201d",
            'He does n\'t say " goes "',
            "He doesn\u2019t say \u201cgoes\u201d",
        ),
        ("It\u2019s the dog bone", "It is the dog 's bone", "It is the dog\u2019s bone"),
        ("He do not go", "He does n't go", "He doesn't go"),
        ('Say "cat" (dog)', 'Say " a cat " ( a dog )', 'Say "a cat" (a dog)'),
        ('Say "go" she said', 'Say " go " , she said', 'Say "go", she said'),
        ("Wait\u2014he go", "Wait \u2014 she go", "Wait\u2014she go"),
        ('A "yes", and 5$, or', 'A " yes " and 5 $ or', 'A "yes" and 5$ or'),
        (
            "A cat[^1] or <b>cat</b>",
            "A cats <opaque> or <opaque> cats <opaque>",
            "A cats[^1] or <b>cats</b>",
        ),
        ("I cannot go", "I could not go", "I could not go"),
        ("Go to\nthe  \nschool", "Go to school", "Go to  \nschool"),
        ("At 20\u00b0 it is", "At 20\u00b0 , it is", "At 20\u00b0, it is"),
        ("I ran, he sat", "I ran and he sat", "I ran and he sat"),
    ],
)
def test_only_the_correction_changes(text, words, expected):
    assert corrected(text, words) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It is *the* good", "It is good"),
        ("I can't go", "I ca go"),
        ("I go", "I go n't"),
        ("In it's design", "In it its design"),
        ("I go", ": I go"),
        ("It is in it's design", "It is in 's design"),
        ("So it's here", "So it all 's here"),
        ("I go", "I *go*"),
        ("I go", "I <opaque> go"),
        ('Say "go"', "Say go"),
        ("I go", ""),
        ("I go **always** home", "I always go home"),
        ('A "**good** one"', 'A " very good one "'),
        ("It was good\nand - fine", "It was good - fine"),
        ("It (is) so", "It is ) so"),
    ],
)
def test_a_change_that_would_do_harm_is_left_out(text, words):
    with pytest.raises(Rejected):
        corrected(text, words)


WORDS = st.lists(st.sampled_from("a dog goes , ; well-known".split()), min_size=1, max_size=7)


@given(WORDS, WORDS, st.lists(st.sampled_from([" ", "  ", "\n", " \r\n "]), min_size=8, max_size=8))
def test_the_edited_text_has_the_new_words(old, new, gaps):
    text = "It" + "".join(gap + word for gap, word in zip(gaps, old, strict=False))
    if old != new:
        assert tokens.words(corrected(text, " ".join(["It", *new]))) == ["It", *new]
        line = corrected(" ".join(["It", *old]) + "\r\n", " ".join(new), tokenized=True)
        assert line == " ".join(new) + "\r\n"


def test_tokenised_text_keeps_its_own_spellings():
    text = "`` He go -LRB- *now* ''\n"
    assert corrected(text, '" He goes ( *now* "', tokenized=True) == text.replace("go", "goes")


@pytest.mark.parametrize(
    ("label", "word", "expected"),
    [
        ("+PLURAL", "child", "children"),
        ("+PLURAL", "go", "goes"),
        ("+SINGULAR", "days", "day"),
        ("+THIRD", "went", "goes"),
        ("+PARTICIPLE", "walk", "walked"),
        ("+GERUND", "Run", "Running"),
        ("+UPPER", "iPad", "IPad"),
        ("+PAST", "zorp", "zorp"),
        ("+ADVERB", "easy", "easily"),
        ("+ADJECTIVE", "importance", "important"),
        ("+NOUN", "successful", "success"),
        ("+NOUN", "green", "green"),
        ("+SPELL", "Becuase", "Because"),
        ("+SPELL", "realy", "really"),
        ("+SPELL", "tommorow", "tomorrow"),
        ("+SPELL", "favorite", "favorite"),
        ("+SPELL", "favourite", "favourite"),
        ("+SPELL", "qzxkcd", "qzxkcd"),
    ],
)
def test_inflection(label, word, expected):
    assert inflection.words_of(Tree("S", [Tree(label, [word])])) == [expected]


@pytest.mark.parametrize("term", ["*term*", "**term**", "_term_", "*term* too"])
@pytest.mark.parametrize("space", [" ", "\n"])
def test_a_new_word_goes_before_emphasis(term, space):
    words = "It needs a term" + " too" * ("too" in term)
    assert corrected(f"It needs{space}{term}", words) == f"It needs{space}a {term}"


def test_a_contraction_gets_its_apostrophe_back():
    found = inflection.words_of(tree("(S (+SPELL Dont) say (+SPELL thats) so)"))
    assert found == ["Do", "n't", "say", "that", "'s", "so"]


def test_a_projection_keeps_the_sources_brackets():
    source = tree("(ROOT (S (ADVP Now) (NP dog) (VP go (PP to (NP the school)) (NP days))))")
    assert project(source, "Now , a dog goes to school .".split(), inflections=True) == tree(
        "(ROOT (S (ADVP Now) , (NP a dog) (VP (+THIRD go) (PP to (NP school)) (NP .))))"
    )


@given(WORDS, WORDS, st.booleans())
def test_a_projection_has_the_new_words(old, new, inflections):
    source = Tree("ROOT", [Tree("NP", old[:2]), Tree("VP", [Tree("NP", old[2:]), "go"])])
    assert inflection.words_of(project(source, new, inflections)) == new
