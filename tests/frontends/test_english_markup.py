"""Which words of each format are read, and that an edit lands on them."""

import pathlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tt_keras.frontends.english import document
from tt_keras.text.edits import apply_edits

INPUTS = pathlib.Path(__file__).with_name("inputs")


def units(text, name):
    return document.read(text, name, flat=True, comments=True).units


def sentences(text, name):
    return [" ".join(unit.tree.leaves()).replace("<opaque>", "_") for unit in units(text, name)]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "See [the short guide](a.html) now.", ["See the short guide now ."]),
        ("a.md", "A title\n=======\n\n| x | x y |\n|-|-|", ["A title", "x", "x y"]),
        ("a.md", "It couldn\\'t, and it can&apos;t.", ["It could n't , and it ca n't ."]),
        ("a.md", "---\n" + "key: a apple\n" * 2000 + "---\nHello.", ["Hello ."]),
        ("a.md", (INPUTS / "display_maths.md").read_text(), []),
        ("a.md", (INPUTS / "quoted_front_matter.md").read_text(), ["Hello there ."]),
        ("a.mdx", "import Tabs from 'tabs';\n\n:::note\nIt is so.\n:::", ["It is so ."]),
        ("a.rst", "Title\n=====\n\nUse ``a go`` or :func:`b`.", ["Title", "Use _ or _ ."]),
        ("a.rst", "Run::\n\n  a go\n\n.. code:: c\n\n  b go\n\n.. c go", ["Run : :"]),
        ("a.rst", ".. note:: It is\n   so.\n\n.. include:: /etc/passwd", ["It is so ."]),
        ("a.rst", "See `the short guide <a.html>`_.", ["See the short guide ."]),
        (
            "a.tex",
            "\\section{A title}\nIt is $a go$ \\emph{so}. % b go",
            ["A title", "It is _ so ."],
        ),
        ("a.tex", "\\usepackage{a go}\\begin{document}See \\ref{b}.\\end{document}", ["See _ ."]),
        ("a.tex", "\\begin{align}a go\\end{align}\\begin{verbatim}b go\\end{verbatim}", []),
        (
            "a.c",
            '/* It is\n * so. */\n#include <a.h>\nchar *a = "b go"; // Yes.',
            ["It is so .", "Yes ."],
        ),
        ("a.c", "// free(it);\n// x = y", []),
        ("a.py", '#!/bin/python\ndef f():\n    """It is so."""\n    "a" + b', ["It is so ."]),
    ],
)
def test_what_is_read(name, text, expected):
    assert sentences(text, name) == expected
    assert sentences("\ufeff" + text.replace("\n", "\r\n"), name) == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "| a | It iss |\n|-|-|", "| a | It is |\n|-|-|"),
        ("a.md", "[It iss here](iss.html)", "[It is here](iss.html)"),
        ("a.rst", "- It\n  iss *so*.", "- It\n  is *so*."),
        ("a.rst", "====\nIt i\n====\n", "=====\nIt is\n=====\n"),
        ("a.tex", "So\\footnote{It \\textbf{iss}.}", "So\\footnote{It \\textbf{is}.}"),
        ("a.c", "int iss; /* It iss. */", "int iss; /* It is. */"),
    ],
)
def test_an_edit_changes_only_its_word(name, text, expected):
    (unit,) = (unit for unit in units(text, name) if "It" in unit.tree.leaves())
    words = ["is" if word in ("i", "iss") else word for word in unit.tree.leaves()]
    assert apply_edits(text, unit.rewritten(words).edits) == expected


PIECES = "word,It , ,\n,\n\n,\r\n,`,$,{,},\\,\\emph,[,](,),|,-,=====,.. ,::,/*,*/,#,*,\t,\u00e9"


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.rst", "a.tex", "a.c"])
@given(st.lists(st.sampled_from(PIECES.split(",")), max_size=25).map("".join))
def test_in_any_text_a_word_stands_where_its_token_says(name, text):
    for unit in units(text, name):
        for token in (token for token in unit._tokens if token.text.isalpha()):
            assert text[token.start : token.end] == token.text
