"""Trees for scraps of C, and the types that a function declares."""

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.statements import Code
from tt_keras.frontends.c import syntax
from tt_keras.frontends.tree_sitter.source import as_parsed
from tt_keras.trees import NO_NODE, Tree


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
    if (index := declarator_of(code, name, at)) == NO_NODE:
        return ""
    words, node = [], code.nodes[index]
    for part in code.nodes[code.parents[index]].children:
        if part.label in ("init", "pointer", "array", ",") or part.label in code.declarations:
            break
        words += [w for w in part.leaves() if w not in ("static", "register", "extern")]
    ending = []
    while node.children and node.label in ("init", "array", "pointer"):
        words += ["*"] * (node.label == "pointer")
        ending += ["[]"] * (node.label == "array")
        node = node.children[-1 if node.label == "pointer" else 0]
    return " ".join(words + ending)
