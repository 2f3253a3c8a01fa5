"""Copes with the two commonest macros that stand for syntax: in a signature, and as a loop."""

import re
from collections.abc import Container, Iterable

import tree_sitter

from tt_keras.frontends.c import syntax
from tt_keras.frontends.c.parsing import declarations
from tt_keras.frontends.tree_sitter.source import first_error
from tt_keras.trees import Tree

LOOP = "macro_loop"
_ENDS_IN_STATEMENT = frozenset("if while for switch label".split())
_MAX_HEADER_BYTES, _MAX_TRIES = 600, 6
# What a signature cannot hold: the end of other code, of a comment or of a directive.
_BEFORE_HEADER = re.compile(rb"[;}]|\*/|//.*|^[ \t]*#.*", re.MULTILINE)
_WORD = re.compile(rb"\b[A-Za-z_]\w*\b(?!\s*\()")
_LIKE_A_MACRO = re.compile(rb"[A-Z][A-Z0-9_]+|_\w+")
_LOOP_NAME = re.compile(rb"\w*(?i:for_?each)\w*|[A-Z][A-Z0-9_]+")


def without_attributes(data: bytes, definitions: Iterable[tree_sitter.Node], cpp: bool) -> bytes:
    """Puts spaces in the place of a word such as `API`, where that makes a signature parse."""
    blanked = bytearray(data)
    for node in definitions:
        body = node if node.type == "compound_statement" else node.child_by_field_name("body")
        if body is None or (body != node and not any(c.has_error for c in node.children[:-1])):
            continue
        start = max(0, body.start_byte - _MAX_HEADER_BYTES)
        ends = (match.end() for match in _BEFORE_HEADER.finditer(data, start, body.start_byte))
        start = max(ends, default=start)
        blanked[start : body.start_byte] = _cleaned(data[start : body.start_byte], cpp)
    return bytes(blanked)


def _cleaned(header: bytes, cpp: bool) -> bytes:
    words = [w for w in dict.fromkeys(_WORD.findall(header)) if w.decode() not in syntax.KEYWORDS]
    likely = list(filter(_LIKE_A_MACRO.fullmatch, words))
    # In `BOOL WINAPI f()`, either word may go for all that the grammar knows.
    attributes = [word for word in likely if declarations.is_attribute(word.decode())]
    singles = [[word] for word in dict.fromkeys([*attributes, *likely, *words])]
    for chosen in [*singles[:_MAX_TRIES], likely]:
        cleaned = header
        for word in chosen:
            cleaned = re.sub(rb"\b%s\b" % word, b" " * len(word), cleaned)
        root = syntax.parse(cleaned + b"{}", cpp)
        if not root.has_error and [n.type for n in root.children] == ["function_definition"]:
            return cleaned
    return header


def fault_in(
    root: tree_sitter.Node, names: Container[str] | None = None
) -> tree_sitter.Node | None:
    """Finds the first syntax error, other than the semicolon that `FOREACH(x) {` seems to lack.

    The macros that loop are those with the `names`, or else those that are spelled like one.
    """
    stack = [root] if root.has_error else []
    while stack:
        node = stack.pop()
        inner = [child for child in reversed(node.children) if child.has_error]
        if node.is_error or not inner:
            return first_error(node)
        stack += [] if _is_loop(node, names) else inner
    return None


def _is_loop(node: tree_sitter.Node, names: Container[str] | None) -> bool:
    kinds = [child.type for child in node.children if child.type != "comment"]
    if kinds != ["call_expression", ";"] or not node.parent:
        return False
    call, following = node.children[0], node.next_named_sibling
    while following and following.type == "comment":
        following = following.next_named_sibling
    name = call.children[0].text or b""
    return bool(
        node.parent.type in ("compound_statement", "case_statement")
        and not call.has_error
        and (_LOOP_NAME.fullmatch(name) if names is None else name.decode("latin-1") in names)
        and following
        and following.type.endswith("statement")
    )


def with_loops(tree: Tree) -> Tree:
    """Joins each call without a semicolon to the statement after it, to keep the two together."""

    def rewrite(node: Tree) -> Tree:
        if node.label not in ("block", "case", "default") or node.is_leaf:
            return node
        head = node.children[: node.label == "case"]
        joined: list[Tree] = []
        for child in reversed(node.children[len(head) :]):
            is_loop = child.label == "call" and not child.is_leaf and joined
            joined.append(Tree(LOOP, [child, joined.pop()]) if is_loop else child)
        return Tree(node.label, [*head, *reversed(joined)])

    return tree.transform(rewrite)


def with_named_loops(tree: Tree, names: Container[str]) -> Tree:
    """Like `with_loops`, for the macros with the `names`, and also after an `if` or a label."""

    def join(statement: Tree, following: Tree) -> Tree | None:
        path = [statement]
        while path[-1].label in _ENDS_IN_STATEMENT and len(path[-1].children) > 1:
            path.append(path[-1].children[-1])
        head = path.pop()
        if (
            head.children[0] if head.label == "call" and head.children else head
        ).label not in names:
            return None
        joined = Tree(LOOP, [head, following])
        for parent in reversed(path):
            joined = Tree(parent.label, [*parent.children[:-1], joined])
        return joined

    def rewrite(node: Tree) -> Tree:
        if node.is_leaf or not node.label.startswith(("block", "case", "default", "preproc_")):
            return node
        done: list[Tree] = []
        for child in reversed(node.children):
            can_join = done and not done[-1].label.startswith(("#", "preproc_el"))
            if can_join and (joined := join(child, done[-1])):
                done[-1] = joined
            else:
                done.append(child)
        return Tree(node.label, done[::-1])

    return tree.transform(rewrite)


def loops(tree: Tree) -> set[str]:
    """Returns the names of the macros that a tree uses as loops."""
    found = (node.leaves() for node in tree.walk() if node.label == LOOP and not node.is_leaf)
    return {name for leaves in found for name in leaves[:1]}
