"""Expands a project's macros in a function's tree, so that the analysis sees what they do."""

import functools
import re
from collections.abc import Container, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, statements
from tt_keras.checkers.c.analysis.index import Macro
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.trees import Tree

# A condition that may go either way, and a call that may do anything with the names after it.
EITHER, OPAQUE = Tree("<either>"), "<opaque>"
_MAX_DEFINITIONS, _MAX_DEPTH, _MAX_NODES = 3, 8, 1500
_LEFT_ALONE = frozenset(
    "NULL true false TRUE FALSE assert errno likely unlikely LIKELY UNLIKELY offsetof".split()
)
_UNEVALUATED = frozenset("sizeof sizeof_expression type_descriptor offsetof_expression".split())
_JUMP = re.compile(r"\b(?:return|break|continue|goto\s+\w+)\b")


class Expander:
    """The macros that one file sees.

    A macro with several definitions becomes a choice among them. One that cannot be parsed becomes
    an opaque call that gets every name in it, and then may take each jump in it.
    """

    def __init__(self, scope: Scope, function: str = "") -> None:
        self._scope, self._function = scope, function

    def statement(self, node: Tree, variables: Container[str]) -> Tree | None:
        """Returns what a statement or a loop stands for, if it is a macro that holds statements."""
        is_loop = node.label == "macro_loop"
        use = node.children[0] if is_loop else ex.expression_of(node)
        name, arguments = self._use(use, variables)
        macros = self._fitting(name, arguments)
        if not macros or (not is_loop and all(map(self._is_a_value, macros))):
            return None
        options = []
        for macro in macros:
            body = _statement(macro.body, is_loop) if len(macros) <= _MAX_DEFINITIONS else None
            if body is None and is_loop:
                return None
            given = _bindings(macro, arguments) | {"<body>": list(node.children[-1:])}
            options.append(_substituted(body, given) if body else _unseen(name, macro, arguments))
        return functools.reduce(lambda a, b: Tree("if", [EITHER, a, b]), options)

    def expression(self, node: Tree, variables: Container[str], depth: int = 0) -> Tree:
        """Returns an expression with its macros expanded."""
        if node.label in _UNEVALUATED and not node.is_leaf:
            return node
        name, arguments = self._use(node, variables)
        if macros := self._fitting(name, arguments):
            if node.is_leaf and (value := self._scope.constant(name)) is not None:
                return Tree(str(value))
            options = [self._option(name, x, arguments, variables, depth) for x in macros]
            # In another configuration, the function of that name is called.
            if (
                arguments is not None
                and (self._scope.definers(name) or self._scope.is_standard(name))
                and not any(name in re.findall(r"\w+", x.body) for x in macros)
            ):
                options.insert(
                    0,
                    Tree(
                        "call", [name, *(self.expression(x, variables, depth) for x in arguments)]
                    ),
                )
            return functools.reduce(
                lambda a, b: Tree(ex.CHOICE, [EITHER, "?", a, ":", b]),
                options[: _MAX_DEFINITIONS + 1],
            )
        if node.is_leaf:
            return node
        count = 1 if node.label == ex.MEMBER else len(node.children)
        parts = [self.expression(part, variables, depth) for part in node.children[:count]]
        if node.label == "call" and parts[0] != node.children[0]:
            parts[0] = self._callee(node.children[0], variables, depth)
        found = Tree(node.label, [*parts, *node.children[count:]])
        is_renamed = node.label == "call" and parts[0].is_leaf and parts[0] != node.children[0]
        return self.expression(found, variables, depth + 1) if is_renamed else found

    def _is_a_value(self, macro: Macro) -> bool:
        """A macro that only uses another may stand for that one's statements."""
        body = _expression(macro.body)
        inner = self._fitting(*self._use(body, ())) if body else []
        return bool(body) and all(_expression(other.body) for other in inner)

    def _option(
        self,
        name: str,
        macro: Macro,
        arguments: Sequence[Tree] | None,
        variables: Container[str],
        depth: int,
    ) -> Tree:
        body = _expression(macro.body) if depth < _MAX_DEPTH else None
        found = body and _substituted(body, _bindings(macro, arguments))
        if not found or found.size > _MAX_NODES:
            return _opaque(name, macro, arguments)
        if ex.mentions(body or found, Tree(name)):
            return found
        return self.expression(found, variables, depth + 1)

    def _use(self, node: Tree, variables: Container[str]) -> tuple[str, Sequence[Tree] | None]:
        head = node.children[0] if ex.is_a(node, "call") else node
        is_name = head.is_leaf and head.label.isidentifier() and head.label not in _LEFT_ALONE
        name = head.label if is_name and head.label not in variables else ""
        return name, None if head is node else node.children[1:]

    def _fitting(self, name: str, arguments: Sequence[Tree] | None) -> list[Macro]:
        macros = self._scope.macros(name) if name else []
        # Inside a wrapper, `malloc` cannot stand for that wrapper.
        if self._function and self._scope.is_standard(name):
            macros = [x for x in macros if self._function not in re.findall(r"\w+", x.body)]
        return [macro for macro in macros if (macro.parameters is None) == (arguments is None)]

    def _callee(self, head: Tree, variables: Container[str], depth: int) -> Tree:
        """Follows a macro that renames a function only if that tells us more than its own name."""
        found = self.expression(head, variables, depth)
        is_known = found.is_leaf and (
            self._scope.is_standard(found.label)
            or self._scope.definers(found.label)
            or self._scope.macros(found.label)
        )
        return found if is_known or not head.is_leaf or not head.label.isidentifier() else head


def _prepared(body: str) -> str:
    """A name after `#` becomes a string. A pasted name is one that we cannot know."""
    parts = re.split(r'("(?:\\.|[^"\\])*")', body)
    for number in range(0, len(parts), 2):
        code = re.sub(r",\s*##\s*", ", ", parts[number])
        parts[number] = "@" if "##" in code else re.sub(r"#\s*\w+", '""', code)
    return "".join(parts)


@functools.lru_cache(maxsize=10_000)
def _expression(body: str) -> Tree | None:
    found = fragments.expression(_prepared(body)) if body and ";" not in body else None
    return None if found and found.label in statements.JUMPS else found


@functools.lru_cache(maxsize=10_000)
def _statement(body: str, is_loop: bool) -> Tree | None:
    found = fragments.statement(f"{{ {_prepared(body)} {'loop_body' if is_loop else ''}; }}")
    # The names that a macro declares outside any braces stay in scope after it.
    if found is None or any(ex.is_a(part, "declare") for part in found.children):
        return None
    mark = statements.statement(Tree("loop_body"))
    return found.transform(lambda node: Tree("<body>") if node == mark else node)


def _bindings(macro: Macro, arguments: Sequence[Tree] | None) -> dict[str, list[Tree]]:
    found = {}
    for number, name in enumerate(macro.parameters or ()):
        rest = list((arguments or ())[number:])
        is_rest = name.endswith("...")
        found[name.removesuffix("...") or "__VA_ARGS__"] = rest if is_rest else rest[:1]
    return found


def _substituted(body: Tree, given: dict[str, list[Tree]]) -> Tree:
    def rewrite(node: Tree) -> Tree:
        if node.is_leaf:
            return node
        parts: list[Tree] = []
        for part in node.children:
            found = given.get(part.label, [part]) if part.is_leaf else [part]
            parts += found if node.label == "call" else found[-1:] or [ex.ZERO]
        return Tree(node.label, parts)

    return Tree("", [body]).transform(rewrite).children[0]


def _opaque(name: str, macro: Macro, arguments: Sequence[Tree] | None) -> Tree:
    words = sorted(set(re.findall(r"[A-Za-z_]\w*", macro.body)) - set(macro.parameters or ()))
    return Tree(OPAQUE, [name, *(arguments or ()), *words])


def _unseen(name: str, macro: Macro, arguments: Sequence[Tree] | None) -> Tree:
    given, steps = (
        _bindings(macro, arguments),
        [statements.statement(_opaque(name, macro, arguments))],
    )
    for keyword, *label in (found.split() for found in _JUMP.findall(macro.body)):
        parts = (
            [EITHER] if keyword == "return" else given.get("".join(label), list(map(Tree, label)))
        )
        steps.append(Tree("if", [EITHER, Tree(keyword, parts)]))
    return Tree("block", steps)
