"""Whatever a model writes, a document's code, links and structure parse as they did.

Each document is made of random pieces, and each of its sentences gets a random edit. The word
`kept` stands wherever no edit may reach.
"""

import ast
import contextlib
import doctest
import re

import docutils.core
import markdown
import pytest
import tree_sitter
import tree_sitter_c
from docutils import nodes
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pylatexenc import latexwalker

from tt_keras.frontends.base import Rejected
from tt_keras.frontends.english import document
from tt_keras.text.edits import apply_edits

WORDS = "word|more words|it's|so,|end.|1.|x -|2)|\n".split("|")
MARKDOWN = """*one*|**two words**|_a_|`kept`|``a ` kept``|[a link here](kept.md)|[kept][]|<kept@a.b>
|[two words][kept]|![a kept](b.png)|<b>|{{ kept }}|{{< a kept >}}|$a kept$|\\*|&amp;|!|word  \n"""
MARKDOWN_BLOCKS = [
    "@",
    "- @",
    "1. @",
    "> @",
    "## A word",
    "| a word | `kept` |\n|-|-|\n| word | word |",
    "A word\n\n```\nkept\n```",
    "# A\n\n    kept",
    "[kept]: kept.md",
    '!!! note "kept"\n    @',
    ":::tip\n@\n:::",
    "{{< highlight c >}}\nkept\n\nkept\n{{< /highlight >}}",
]
MDX_BLOCKS = [
    "@",
    "<Tip a={{b: 'kept }'}}>\n  @\n</Tip>",
    "export const a = {\n  b: 'kept',\n\n  kept: 1,\n}",
    "{/* kept\n\nkept */}",
    "<CodeBlock>\n  kept\n</CodeBlock>",
]
RST = "*one*|**two words**|``a kept``|:ref:`kept`|`a link <kept.html>`__|kept_|`kept`|[1]_"
RST_BLOCKS = [
    "@",
    "- @",
    ".. note::\n\n   @",
    "A word\n======",
    "A word::\n\n  kept",
    ".. code:: c\n\n  kept",
    ".. _kept: kept.html",
    ">>> kept\nkept",
]
LATEX = "\\emph{one}|{\\bf two words}|$kept$|\\cite{kept}|~|% kept\n|\\LaTeX|\\verb+kept+|\\%"
LATEX_BLOCKS = [
    "@",
    "\\section{A word}",
    "\\begin{itemize}\\item @\n\\end{itemize}",
    "\\begin{verbatim}kept\\end{verbatim}",
    "\\newcommand{\\a}{kept}",
]
PYTHON_BLOCKS = [
    "# @",
    "a = 'kept'  # A word",
    'def f():\n    """\n    @\n    """',
    "def g():\n    '''A word\n\n    >>> kept\n    kept\n    '''",
    "def h():\n    '''A word'''",
    'a = (\n    """kept"""\n)',
]
C_BLOCKS = ["// @", "/*\n * @\n */", 'char *a = "kept"; /* A word */', "#if 0\nkept\n#endif"]


def documents(inlines, blocks):
    """In a block, `@` stands for a paragraph."""
    pieces = st.sampled_from([*WORDS, *inlines.replace("\n|[", "|[").split("|")])

    def filled(block, parts):
        margin = re.sub(r"[-\d.]|\\.*", lambda x: " " * len(x[0]), block.split("@")[0])
        paragraph = re.sub(r"\n\s*", "\n" + margin.split("\n")[-1], " ".join(["A", *parts, "end"]))
        return block.replace("@", paragraph)

    one = st.builds(filled, st.sampled_from(blocks), st.lists(pieces, max_size=8))
    return st.lists(one, min_size=1, max_size=4).map(lambda found: "\n\n".join(found) + "\n")


def of_markdown(text):
    parts = MarkdownIt("commonmark").enable("table").parse(text)
    leaves = (leaf for part in parts for leaf in part.children or [part])
    return (
        [(x.type, x.attrs) for x in leaves if x.type not in ("text", "softbreak")],
        re.findall(r"<[^>]*>", markdown.markdown(text, extensions=["extra", "admonition"])),
    )


def of_rst(text):
    quiet = {"report_level": 5, "halt_level": 5, "syntax_highlight": "none"}
    parsed = docutils.core.publish_doctree(text, settings_overrides=quiet)
    # docutils remarks on a title that stands twice.
    for remark in [x for x in parsed.findall(nodes.system_message) if x["level"] == 1]:
        remark.parent.remove(remark)
    return [(x.tagname, x.get("refuri")) for x in parsed.findall(nodes.Element)]


def of_latex(text):
    def shape(node):
        arguments = getattr(getattr(node, "nodeargd", None), "argnlist", None) or []
        inner = [x for x in (*arguments, *getattr(node, "nodelist", [])) if is_markup(x)]
        return type(node), getattr(node, "macroname", ""), list(map(shape, inner))

    def is_markup(node):
        return node and not isinstance(node, latexwalker.LatexCharsNode)

    return [shape(x) for x in latexwalker.LatexWalker(text).get_latex_nodes()[0] if is_markup(x)]


def of_python(text):
    program, examples = ast.parse(text), []
    for function in (x for x in program.body if isinstance(x, ast.FunctionDef)):
        examples += doctest.DocTestParser().get_examples(function.body.pop(0).value.value)
    return ast.dump(program), [(x.source, x.want) for x in examples], text.count("\n")


def of_c(text):
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_c.language()))
    found = parser.parse(text.encode()).root_node.children
    return [(x.start_point.row, x.type == "comment" or x.text) for x in found]


FORMATS = {
    "a.md": (documents(MARKDOWN, MARKDOWN_BLOCKS), of_markdown),
    "a.mdx": (
        documents("{a ? 'kept' : b}|`{kept`|<A b='kept' />", MDX_BLOCKS),
        lambda text: re.findall(r"<[^<>]*>|[{}`]|\n\n", text),
    ),
    "a.rst": (documents(RST, RST_BLOCKS), of_rst),
    "a.tex": (documents(LATEX, LATEX_BLOCKS), of_latex),
    "a.py": (documents("`kept`|a_kept", PYTHON_BLOCKS), of_python),
    "a.c": (documents("`kept`|a_kept", C_BLOCKS), of_c),
}
NEW = [[], ["new"], [","], ["."], [":"], ["'s"], ["-"], ["1", "."], ["a", "new"]]


def corrected(text, name, change):
    edits = []
    for unit in document.read(text, name, flat=True, comments=True).units:
        with contextlib.suppress(Rejected):
            edits += unit.rewritten(change(unit.tree.leaves())).edits
    return apply_edits(text, sorted(edits, key=lambda edit: edit.start))


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=50)
@given(st.data())
def test_code_links_and_structure_parse_the_same_after_any_edit(name, data):
    strategy, structure_of = FORMATS[name]
    text = data.draw(strategy)

    def change(words):
        assert "kept" not in words
        start = data.draw(st.integers(0, len(words)))
        end = start + data.draw(st.integers(0, 2))
        return [*words[:start], *data.draw(st.sampled_from(NEW)), *words[end:]]

    edited = corrected(text, name, change)
    assert edited.count("kept") == text.count("kept")
    assert structure_of(edited) == structure_of(text)


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=20)
@given(st.data())
def test_the_prose_in_those_documents_is_within_reach(name, data):
    text = data.draw(FORMATS[name][0])
    edited = corrected(text, name, lambda words: ["An" if x == "A" else x for x in words])
    assert not re.search(r"(?<!<)\bA\b", edited)
