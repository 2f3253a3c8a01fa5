"""Which words of each format are read, and that an edit lands on them."""

import pathlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tt_keras.frontends.english import document
from tt_keras.frontends.english.markup import formats
from tt_keras.text.edits import apply_edits

INPUTS = pathlib.Path(__file__).with_name("inputs")
PROSE, TEN_WORDS = INPUTS / "prose", "This is a plain sentence with ten words in it ."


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
        (
            "a.md",
            "````{note}\n:class: a go\n\nIt is so.\n```{code}\nb go\n```\n````",
            ["It is so ."],
        ),
        ("a.md", ":::{math}\na go\n:::\n\n```{raw} html\nb go\n```\n\n(c-go)=\n% d go", []),
        ("a.md", "/// tip | A go\n    open: b go\n\nIt is so.\n///", ["It is so ."]),
        ("a.md", "::: package\n  options: a go\n\nIt is so.", ["It is so ."]),
        ("a.md", '???+ tip\n\n    === "A go"\n        It is.\n\n            b go', ["It is ."]),
        ("a.md", 'Term\n:   It is {ref}`a go`.\n\n*[B]: b go\n--8<-- "c"', ["Term", "It is _ ."]),
        ("a.md", "{% highlight c %}\na go\n\nb go\n{% endhighlight %}\nIt is.", ["It is ."]),
        (
            "a.md",
            "Use `{% a %}`. It is so. Use `{% enda %}`.",
            ["Use _ .", "It is so .", "Use _ ."],
        ),
        ("a.md", "{{< note >}}\nIt is so.\n{{< /note >}}", ["It is so ."]),
        ("a.md", "<div><pre>\n\na go\n\n</pre></div>\n\n<Project>\nb go\n</Project>", []),
        ("a.md", "A \\` is so, and `a go`.", ["A _ is so , and _ ."]),
        ("a.md", "export const a = {\n\n  b: 'c go',\n}\n\nIt is.", ["It is ."]),
        ("a.mdx", "<Tab a={b > '}'}>\n    It is.\n</Tab>\n<Code>\n\na go\n</Code>", ["It is ."]),
        ("a.mdx", "# It is {#a}\n\nWe\nimport $b^{c d}$.", ["It is _", "We import _ ."]),
        ("a.rst", ".. function:: a\n   b go\n   :noindex:\n\n   It is.", ["It is ."]),
        (
            "a.rst",
            ".. tabs::\n\n  .. tab:: A\n\n    It is.\n\n  .. code-tab:: c\n\n    b",
            ["It is ."],
        ),
        ("a.rst", "See :class:`a go <b>` or ```c go <d>```.", ["See _ or _ ."]),
        ("a.tex", (PROSE / "unclosed.tex").read_text() * 9, [TEN_WORDS] * 144),
        ("a.tex", "It is.\n\n" + "\\frac{$}" * 40, ["It is ."]),
        ("a.go", (PROSE / "directives.go").read_text(), []),
        ("a.go", "// It is:\n//\n//\ta go\n//\n// Yes.\nvar a int", ["It is :", "Yes ."]),
        ("a.py", (PROSE / "strings.py.in").read_text(), ["Copy files .", "Return teh greeting ."]),
        ("a.py", "# /// script\n# [a go]\n# ///\n# fmt: off\n# Note: it is.", ["Note : it is ."]),
        ("a.py", '"""Run::\n\n    a go\n\nIt is.\n"""\nb = \\\n"""c go"""', ["Run : :", "It is ."]),
        ("a.c", "#if 0\na go\n#endif\n/* fall through */\n/* It is. */", ["It is ."]),
        ("a.rs", "/// It is.\n/// ```\n/// a go\n/// ```\nfn b() {}", ["It is ."]),
        ("a.c", "/** @param[in] go It is, for @p go. */", ["_ It is , for _ ."]),
        ("a.md", "import {\n  go,\n} from 'a b'\n\nIt is {a go}.", ["It is _ ."]),
        ("a.py", '"""\nSo:\n\n* It is.\n* Yes.\n"""', ["So :", "It is .", "Yes ."]),
        ("a.mdx", "import a from 'a'\rimport b from 'b'\r\rIt is.", ["It is ."]),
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


def test_mdx_whose_javascript_does_not_parse_is_named_and_left_alone():
    found = document.read("It is so.\n\n{a go\n\nIt is so.", "a.mdx", flat=True)
    assert found.units == []
    assert [x.message for x in found.notes] == ["the JavaScript in line 3 does not parse"]
    assert len(list(formats.blocks("It is so.\n\n{a go", "a.mdx"))) == 2


PIECES = "word,It , ,\n,\n\n,\r\n,`,$,{,},\\,\\emph,[,](,),|,-,=====,.. ,::,/*,*/,#,*,\t,\u00e9"
PIECES += ',:::,!!! a,```{note},<Tip>,</Tip>,{% a %},: ,[^a]: ,> ,\r,"""'


@pytest.mark.parametrize("name", ["a.md", "a.mdx", "a.txt", "a.rst", "a.tex", "a.c", "a.py"])
@given(st.lists(st.sampled_from(PIECES.split(",")), max_size=25).map("".join))
def test_in_any_text_a_word_stands_where_its_token_says(name, text):
    for unit in units(text, name):
        for token in (token for token in unit.tokens if token.text.isalpha()):
            assert text[token.start : token.end] == token.text
