"""Trees for scraps of C, and the types that a function declares."""

import itertools
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.statements import Code
from tt_keras.frontends.c import syntax
from tt_keras.frontends.tree_sitter.source import as_parsed
from tt_keras.trees import NO_NODE, Tree

_INNER = {"pointer": -1, "array": 0, "signature": 0, "parenthesized_declarator": 1}


def statement(text: str) -> Tree | None:
    """Parses one statement."""
    root = syntax.parse(as_parsed(f"void f() {{ {text}\n}}"), cpp=False)
    if root.has_error or root.named_child_count != 1:
        return None
    found = syntax.GRAMMAR.convert(root.children[0].children[-1]).children
    return found[0] if len(found) == 1 else None


def expression(text: str) -> Tree | None:
    """Parses one expression."""
    found = statement(f"return {text};")
    return found.children[0] if found and len(found.children) == 1 else None


def declaration(kind: str, name: str, value: Tree) -> Tree | None:
    """Returns `kind name = value;`."""
    found = statement(f"{kind} {name};") if kind else None
    if found is None or not ex.is_a(found, "declare"):
        return None
    return Tree("declare", [*found.children[:-1], Tree("init", [found.children[-1], value])])


def declarator_of(code: Code, name: str, at: int) -> int:
    """Returns the position of the `*p = q` that declares a name, or `NO_NODE`."""
    declaration = code.declaration_of(name, at)
    parts = code.children(declaration)[1:] if declaration != NO_NODE else []
    return next((i for i in parts if ex.declared(code.nodes[i]) == Tree(name)), NO_NODE)


def type_of(code: Code, name: str, at: int) -> str:
    """Spells a variable's type, with `[]` after that of an array, or gives the empty string."""
    index = code.declaration_of(name, at)
    found = declarators(code.nodes[index]) if index != NO_NODE else ()
    return next((kind for own, kind, _ in found if own == name), "")


def declarators(declaration: Tree) -> Iterator[tuple[str, str, Tree | None]]:
    """Yields the name, the type and the first value of each variable in a declaration."""
    parts, base = declaration.children, ""
    for number, (part, following) in enumerate(itertools.pairwise([*parts, Tree(",")])):
        if following != Tree(",") or not number:
            continue
        words = (word for x in parts[:number] for word in _type_words(x))
        base = base or " ".join(x for x in words if x not in ("static", "register", "extern"))
        value, node = (
            (part.children[1], part.children[0]) if ex.is_a(part, "init") else (None, part)
        )
        marks = []
        while node.children and node.label in _INNER:
            marks.append({"pointer": "*", "array": "[]", "signature": "()"}.get(node.label, ""))
            node = node.children[_INNER[node.label]]
        if node.is_leaf and syntax.is_name(node.label) and marks[-1:] != ["()"]:
            yield node.label, " ".join(filter(None, [base, *marks])), value


def parameters(code: Code) -> list[tuple[str, str]]:
    """Returns each parameter's name and type. One without a name has the empty string."""
    signature = next((x for x in code.nodes[: code.body] if ex.is_a(x, "signature")), None)
    found = []
    for part in signature.children if signature else ():
        if ex.is_a(part, "parameter_declaration") and part.leaves() != ["void"]:
            found.append(next(((name, kind) for name, kind, _ in declarators(part)), ("", "")))
        elif part.is_leaf and syntax.is_name(part.label):
            found.append((part.label, type_of(code, part.label, code.body)))
    return found


def _type_words(part: Tree) -> list[str]:
    """A struct that is defined in its variable's declaration is known only by its keyword."""
    words = part.leaves()
    return [words[0], "nested"] if "{" in words else words
