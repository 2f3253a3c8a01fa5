"""Commas, full stops and capitals that are suggested by custom."""

import pytest
from helpers import prose_decoder

from tt_keras import Corrector, Tree
from tt_keras.checkers.english import commas
from tt_keras.checkers.preferences import Preferences


def correct(text, **preferences):
    decoder = prose_decoder(overrides=["fix_confidence=0.9"])
    return Corrector(decoder, preferences=Preferences(**preferences)).correct(text)


def suggested(text, **preferences):
    return correct(text, **preferences).with_suggestions(text).text


@pytest.mark.parametrize(
    "meant",
    [
        "In most cases{,} you can keep the old file.\n",
        "If the server does not answer{,} the client tries again.\n",
        "To remove a user{,} you must stop the service first.\n",
        "For a list of the options{,} see the next page.\n",
        "The client sends each request again after a minute{.}\n",
        "The client sends each request again after a minute{.}\r\n\r\nIt then gives up.\r\n",
        "You can find the list of options in `config.py`{.}\n\n## Options\n",
    ],
)
def test_a_missing_mark_is_suggested_and_never_fixed(meant):
    written = meant.replace("{,}", "").replace("{.}", "")
    assert correct(written).text == written
    assert suggested(written) == meant.replace("{", "").replace("}", "")
    assert suggested(written, silenced=frozenset(["punctuation"])) == written


@pytest.mark.parametrize(
    "text",
    [
        "It reads numbers, names and dates.\n",
        "The files which you send are kept and the others are removed.\n",
        "In most cases, you can keep the old file.\n",
        "You can start the server with this command\n\n```sh\nserve\n```\n",
        "The server needs each of these things\n\n- a port\n- a key\n",
        "The whole manual can be found at https://example.org/manual\n",
        "You can read more in [the manual of the server](manual.md)\n",
        "**The server keeps all of its files in memory**\n",
        "# The server keeps all of its files in memory\n",
        "- The server keeps all of its files in memory\n",
        "A short guide to the settings of the server\n",
        "Best wishes\n",
        "The client opens a websocket.\n",
        "It was the Ides of March.\n",
        'Type "Javascript" into the box.\n',
    ],
)
def test_what_is_a_matter_of_style_or_layout_is_left_alone(text):
    assert suggested(text) == text


def test_a_name_gets_its_inner_capitals_unless_it_is_an_accepted_word():
    text = "The Javascript code is on Github.\n"
    assert suggested(text) == "The JavaScript code is on GitHub.\n"
    assert suggested(text, words=frozenset(["Github"])) == "The JavaScript code is on Github.\n"


def test_a_comma_that_the_judge_adds_is_added_once():
    text = "However the client tries again.\n"
    found = Corrector(prose_decoder(("However)", "However) ,"))).correct(text)
    assert found.with_suggestions(text).text == "However, the client tries again.\n"
    assert len(found.findings) == 1


@pytest.mark.parametrize(
    ("tree", "place"),
    [
        ("(ROOT (S (PP In (NP that case)) , (NP it) (VP stops) .))", 3),
        ("(ROOT (S (PP For (NP more)) , (VP read on) .))", 2),
        ("(ROOT (S (S (NP He) (VP came)) , and (S (NP she) (VP left)) .))", None),
        ("(ROOT (S (NP It) , (ADVP too) , (VP stops) .))", None),
        ("(ROOT (S (PP For (NP a , b)) , (NP it) (VP stops) .))", None),
        ("(ROOT (NP (NP Cats) , (NP dogs)))", None),
    ],
)
def test_only_a_comma_before_the_subject_is_introductory(tree, place):
    assert commas.introductory(Tree.from_brackets(tree)) == place
