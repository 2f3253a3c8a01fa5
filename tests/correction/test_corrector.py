import math

import pytest

from tt_keras import Corrector, Tree, TreeDecoder, Vocabulary
from tt_keras.config import load_config
from tt_keras.trees.results import Decoded, Hypothesis
from tt_keras.trees.status import Status

FIXES = {"go": (Tree("+THIRD", ["go"]), 0.9), "days": (Tree("day"), 0.7)}
FIXES |= {"hither": (Tree("thither"), 0.9), "thither": (Tree("hither"), 0.9)}


def one_fix_at_a_time(texts, *_):
    for text in texts:
        tree = Tree.from_brackets(text)
        word = next((word for word in tree.leaves() if word in FIXES), "")
        new, confidence = FIXES.get(word, (None, 1.0))
        fixed = tree.transform(lambda node, word=word, new=new: new if node == Tree(word) else node)
        yield Decoded(Status.OK, [Hypothesis(str(fixed), 0.0, confidence)])


@pytest.mark.parametrize(
    ("passes", "expected", "confidence"),
    [(1, "She goes every days.", 0.9), (3, "She goes every day.", 0.7)],
)
def test_each_pass_goes_on_from_the_last(passes, expected, confidence):
    config = load_config("english_small", [f"passes={passes}"])
    decoder = TreeDecoder(config, Vocabulary([], []), lambda: one_fix_at_a_time)
    result = Corrector(decoder).correct("It is fine. She go every days.")
    assert result.text == f"It is fine. {expected}"
    assert {edit.confidence for edit in result.edits} == {confidence}


def test_a_pass_can_take_an_edit_back():
    config = load_config("english_small", ["passes=2"])
    decoder = TreeDecoder(config, Vocabulary([], []), lambda: one_fix_at_a_time)
    assert Corrector(decoder).correct("Come hither.").edits == []


def ballots(shares):
    def search(texts, *_):
        listed = [Hypothesis(f"(S {words})", math.log(p), 1.0) for words, p in shares.items()]
        return [Decoded(Status.OK, listed) for _ in texts]

    config = load_config("english_small", ["vote=true"])
    return Corrector(TreeDecoder(config, Vocabulary([], []), lambda: search))


@pytest.mark.parametrize(
    ("threshold", "expected", "confidence"),
    [
        (0.95, "She go home, see cat.", None),
        (0.8, "She goes home, see cat.", 0.9),
        (0.55, "She goes home, sees cat.", 0.6),
        # `cats` has 0.3, but no correction has it together with the article.
        (0.2, "She goes home, sees a cat.", 0.4),
    ],
)
def test_a_vote_makes_the_changes_on_which_the_list_agrees(threshold, expected, confidence):
    corrector = ballots(
        {
            "She (+THIRD go) home , sees a cat .": 0.2,
            "She goes home , see (+PLURAL cat) .": 0.15,
            "She goes home , sees cat .": 0.1,
            "She go home , see cat .": 0.05,
        }
    )
    result = corrector.correct("She go home, see cat.", min_confidence=threshold)
    assert result.text == expected
    assert {edit.confidence for edit in result.edits} == {confidence} - {None}


def test_neighbouring_words_are_voted_on_apart():
    corrector = ballots({"These cats sleep .": 0.4, "These cats sleeps .": 0.4, "A b .": 0.2})
    result = corrector.correct("These cat sleeps.", min_confidence=0.7)
    assert result.text == "These cats sleeps."


def test_rival_rewrites_of_a_phrase_do_not_add_up_to_a_deletion():
    corrector = ballots({"He was calm .": 0.45, "He is calm .": 0.45, "He have a calm .": 0.1})
    assert corrector.correct("He have a calm.", min_confidence=0.55).edits == []


@pytest.mark.parametrize(
    ("text", "expected", "confidence"),
    [
        ("It is begining in a seperate room.", "It is beginning in a separate room.", 1.0),
        ("She go, I beleive.", "She goes, I believe.", 0.9),
        # A name, code, a coinage, and both ways to spell one word.
        ("Recieve and `recieve` ask bitcoin modelers and modellers.", None, None),
        ("We winned, sitted and thinked about hexene.", None, None),
    ],
)
def test_safe_misspellings_are_corrected_whatever_the_model_says(text, expected, confidence):
    def corrected(*overrides):
        config = load_config("english_small", overrides)
        decoder = TreeDecoder(config, Vocabulary([], []), lambda: one_fix_at_a_time)
        return Corrector(decoder).correct(text)

    result = corrected("respell=true")
    assert result.text == (expected or text)
    assert {edit.confidence for edit in result.edits} == {confidence} - {None}
    assert corrected().text == text.replace(" go,", " goes,")


CORRECT = {
    "assignment_meant.c": r"""
#include <stdio.h>
#include <stdlib.h>

void show_home(void)
{
    const char *home;
    if (home = getenv("HOME"))
        puts(home);
}
""",
    "copies_the_terminator.c": r"""
#include <stdlib.h>
#include <string.h>

char *duplicate(const char *text)
{
    size_t length = strlen(text);
    char *copy = malloc(length + 1);
    if (copy == NULL)
        return NULL;
    for (size_t i = 0; i <= length; i++)
        copy[i] = text[i];
    return copy;
}
""",
    "falls_through.c": r"""
long scale(long size, char unit)
{
    switch (unit) {
    case 'G':
        size *= 1024;
    case 'M':
        size *= 1024;
    case 'K':
        size *= 1024;
        break;
    default:
        break;
    }
    return size;
}
""",
    "format_is_a_macro.c": r"""
#include <stdio.h>

#define BANNER "100%% offline\n"

void greet(void)
{
    printf(BANNER);
}
""",
}


@pytest.mark.parametrize("name", CORRECT)
def test_the_c_preset_leaves_idioms_alone(c_corrector, name):
    assert not c_corrector.correct(CORRECT[name], name).edits
