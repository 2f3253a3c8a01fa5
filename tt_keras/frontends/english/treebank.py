"""Penn Treebank files, and the plain form of their trees that models read.

That form has the paper's 27 parents, no function tags, no traces, and no level for parts of speech.
"""

import re
from collections.abc import Callable, Iterator

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.frontends.english.tokens import normal_form
from tt_keras.trees import Tree

ROOT = "ROOT"
PHRASES = tuple(
    """S SBAR SBARQ SINV SQ ADJP ADVP CONJP FRAG INTJ LST NAC NP NX PP PRN PRT QP RRC UCP VP WHADJP
    WHADVP WHNP WHPP X""".split()
)
_MAX_TREE_CHARACTERS = 1_000_000


def read_penn(
    path: files.PathLike, on_error: Callable[[InputError], None]
) -> Iterator[tuple[str, Tree | None]]:
    """Yields each tree's place, and the tree, or None after reporting why not.

    A tree may take one line or several.
    """

    def finished(place: str, lines: list[str]) -> Iterator[tuple[str, Tree | None]]:
        try:
            with files.located(place):
                if sum(map(len, lines)) > _MAX_TREE_CHARACTERS:
                    raise InputError(f"past the limit of {_MAX_TREE_CHARACTERS:,} characters")
                # In a treebank a backslash escapes no bracket.
                tree = Tree.from_brackets(" ".join(lines).replace("\\", "\\\\"))
                if not any(node.is_leaf for node in cleaned(tree).walk()):
                    raise InputError("a tree without words")
        except InputError as error:
            on_error(error)
            yield place, None
        else:
            yield place, tree

    with files.TextFile(path) as file:
        lines: list[str] = []
        place, depth = "", 0
        for number, line in enumerate(file, 1):
            line = line.lstrip("\ufeff")
            if not line.strip() or (not lines and line.startswith(("*x*", "#"))):
                continue
            if lines and _starts_a_tree(line, lines):
                yield from finished(place, lines)
                lines, depth = [], 0
            place = place if lines else f"{file.name}:{number}"
            lines.append(line)
            depth += line.count("(") - line.count(")")
            if depth <= 0:
                yield from finished(place, lines)
                lines, depth = [], 0
        if lines:
            yield from finished(place, lines)


def _starts_a_tree(line: str, unfinished: list[str]) -> bool:
    """Finds the next tree after one that lacks a bracket."""
    is_like_it = line.split()[0] == unfinished[0].split()[0] and line.startswith("(")
    one_a_line = (
        len(unfinished) == 1 and line.count("(") == line.count(")") and ")" in unfinished[0]
    )
    return bool(re.match(r"\((\s*\(|\s*$|ROOT\b|TOP\b)", line)) or (is_like_it and one_a_line)


def cleaned(tree: Tree) -> Tree:
    """Returns a treebank's tree under `ROOT`, with our labels and tokens, and with its tags.

    Phrases of other kinds, such as `NML`, give way to their children. Hyphenated words are joined.
    """

    def rewrite(node: Tree) -> Tree | list[Tree]:
        if node.is_leaf:
            return Tree(normal_form(node.label.replace("\\/", "/").replace("\\*", "*")))
        label = re.split(r"(?<=\w)[-=]", node.label)[0]
        if is_tag(node):
            return [] if node.label == "-NONE-" else node
        children = _with_hyphens_joined(node.children)
        return Tree(label, children) if label in PHRASES and children else children

    # No label holds a space, so this one marks the top.
    top = Tree(" ", [tree]).transform(lambda node: node if node.label == " " else rewrite(node))
    return Tree(ROOT, top.children)


def is_tag(node: Tree) -> bool:
    """Says whether a node is a part of speech over one word."""
    one_word = len(node.children) == 1 and node.children[0].is_leaf
    return one_word and re.split(r"(?<=\w)[-=]", node.label)[0] not in (*PHRASES, ROOT)


def without_tags(tree: Tree) -> Tree:
    """Puts each word in the place of its part of speech."""
    return tree.transform(lambda node: node.children[0] if is_tag(node) else node)


def _with_hyphens_joined(children: tuple[Tree, ...]) -> list[Tree]:
    def word(node: Tree) -> Tree | None:
        while len(node.children) == 1 and not is_tag(node):
            node = node.children[0]
        return node if is_tag(node) and any(map(str.isalnum, node.children[0].label)) else None

    joined: list[Tree] = []
    for child in children:
        is_hyphen = len(joined) > 1 and joined[-1] == Tree("HYPH", ["-"])
        if is_hyphen and (left := word(joined[-2])) and (right := word(child)):
            tag = right.label if right.label.startswith(("NN", "CD")) else "JJ"
            joined[-2:] = [Tree(tag, [f"{left.children[0].label}-{right.children[0].label}"])]
        else:
            joined.append(child)
    return joined
