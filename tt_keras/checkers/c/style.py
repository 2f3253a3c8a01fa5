"""Makes a repair look like the file around it."""

import collections
from collections.abc import Iterable, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import Tree
from tt_keras.trees.matching import destinations


class Style:
    """How some functions spell a null test, and where they put braces, brackets and declarations.

    Args:
        functions: The functions. One that is listed twice counts twice.
    """

    def __init__(self, functions: Iterable[Code]) -> None:
        self._votes = collections.Counter[str]()
        for code in functions:
            self._votes["mixed"] += any(
                ex.is_a(n.children[0], "declare") for _, n in code.each("for")
            )
            pointers = {ex.dereferenced(n) for n in code.nodes} | {
                p for p, v in ex.assignments(code.tree) if ex.sounds_like_allocator(ex.callee(v))
            }
            for index, node in code.each("if", "return", "declare"):
                self._count(code, index, node, pointers)

    def _count(self, code: Code, index: int, node: Tree, pointers: set[Tree | None]) -> None:
        votes = self._votes
        if node.label == "declare":
            votes["mixed"] += code.is_late(index)

        elif node.label == "return":
            if node.children and ex.bare(node.children[0]).is_leaf:
                votes["brackets"] += 1 if node.children[0].label == "paren" else -1
        else:
            if len(node.children) == 2 and len(statements.contents(node.children[1])) == 1:
                votes["braces"] += 1 if node.children[1].label == "block" else -1
            for term in map(ex.bare, ex.terms(node.children[0], "&&", "||")):
                if (test := ex.null_test(term)) and (
                    test[0] in pointers or ex.NULL in term.children
                ):
                    votes[
                        "short"
                        if term.label != ex.BINARY
                        else "reversed"
                        if term.children[0] == ex.NULL
                        else "long"
                    ] += 1

    def objection(self, old: Code, new: Code) -> str:
        """A file that never declares after a statement may be built as C89."""
        before, after = (
            sum(code.is_late(i) for i, _ in code.each("declare")) for code in (old, new)
        )
        is_first = after > before == self._votes["mixed"] == 0
        return (
            "it puts a statement before a declaration, as the file never does" if is_first else ""
        )

    def applied(self, old: Code, repaired: Tree, subjects: Sequence[Tree | None]) -> Tree:
        """Restyles what a repair has added. The null tests of some subjects may be respelled."""
        new = Code(repaired)
        kept = set(destinations(old, new).values())
        fresh = [i for i in range(new.body, len(new.nodes)) if i not in kept]
        if self._votes["mixed"] == 0 and not any(old.is_late(i) for i, _ in old.each("declare")):
            for index in (i for i, _ in new.each("declare") if new.is_listed(i)):
                if new.is_late(index) and (hoisted := _hoisted(new, index)):
                    return self.applied(old, hoisted, subjects)
        named = {*subjects, *map(Tree, new.declarations.keys() - old.declarations.keys())}
        done: dict[int, Tree] = {}
        for index in sorted({j for i in fresh for j in (i, *new.above(i))}, reverse=True):
            node, inside = new.nodes[index], new.children(index)
            node = (
                node
                if node.is_leaf
                else Tree(node.label, [done.get(i, new.nodes[i]) for i in inside])
            )
            if index not in kept and not node.is_leaf:
                node = self._restyled(node, [i not in kept for i in inside], named, old.results)
            done[index] = node
        return done.get(0, repaired)

    def _restyled(
        self, node: Tree, are_new: list[bool], named: set[Tree | None], results: list[Tree]
    ) -> Tree:
        parts = list(node.children)
        if (
            node.label == "return"
            and parts
            and ex.is_constant(parts[0])
            and parts[0].label != "cast"
        ):
            value = ex.bare(parts[0])
            value = Tree("false") if value == ex.ZERO and Tree("true") in results else value
            return Tree(
                "return", [Tree("paren", [value]) if self._votes["brackets"] > 0 else value]
            )
        is_logic = node.label == ex.BINARY and parts[1].label in ("&&", "||")
        for n in (0, 2) if is_logic else (0,) if node.label in ("if", ex.CHOICE) else ():
            test = ex.null_test(parts[n])
            if test and are_new[n] and test[0] in named and not any(ex.assignments(parts[n])):
                parts[n] = self._spelled(*test)
        if node.label == "if" and len(parts) == 2:
            inner = statements.contents(parts[1])
            if len(inner) == 1 and inner[0].label not in ("if", "declare"):
                parts[1] = statements.as_one(inner, braces=self._votes["braces"] > 0)
        return Tree(node.label, parts)

    def _spelled(self, subject: Tree, for_null: bool) -> Tree:
        spelling = max(["long", "short", "reversed"], key=self._votes.__getitem__)
        if spelling == "short":
            return Tree(ex.UNARY, ["!", subject]) if for_null else subject
        parts = [subject, Tree("==" if for_null else "!="), ex.NULL]
        return Tree(ex.BINARY, parts if spelling == "long" else parts[::-1])


def _hoisted(code: Code, index: int) -> Tree | None:
    """Declares a variable after its block's other declarations, and leaves the assignment."""
    *kind, last = code.nodes[index].children
    block = next(
        i
        for i in code.above(index)
        if code.nodes[i].label == "block" and code.nodes[code.parents[i]].label != "switch"
    )
    first = next(i for i in code.children(block) if code.nodes[i].label != "declare")
    pair = ex.assignment(last)
    if Tree(",") in kind or (pair and last.children[0].is_leaf and Tree("const") in kind):
        return None
    rest = Code(code.edited({index: [statements.assigning(*pair)] if pair else []}))
    bare = Tree("declare", [*kind, last.children[0] if pair else last])
    return rest.edited({first: [bare, rest.nodes[first]]})
