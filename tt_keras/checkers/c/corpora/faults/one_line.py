"""Injects the faults that lie in one line and have no subject, such as a bound that is off by one.

Each of them is evident.
"""

import functools
import random
from collections.abc import Iterator, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.corpora.faults.base import (
    ALLOCATORS,
    FORMATS,
    Fault,
    Site,
    WarnedFault,
    direct_callee,
)
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.statements import Code
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree

KINDS = {
    "off by one": Kind.BOUNDS,
    "wrong sizeof": Kind.SIZE,
    "wrong allocation size": Kind.SIZE,
    "unbounded copy": Kind.UNBOUNDED,
    "format string": Kind.FORMAT,
    "= for ==": Kind.ASSIGNMENT,
    "missing break": Kind.FALLTHROUGH,
}
_ONE = Tree("1")


def off_by_one(code: Code) -> Iterator[Site]:
    """Turns `i < n` into `i <= n` in a loop that indexes by `i`, or drops `- 1` after `sizeof`."""
    for index, node in _each(code, ex.BINARY):
        outer = code.nodes[code.parents[index]]
        if (sides := _operands(node, "<")) and outer.label == "for":
            counter, bound = sides
            counts = (counter, ex.ZERO) in ex.assignments(outer.children[0])
            indices = (n.children[1:] for n in outer.children[-1].walk() if n.label == "index")
            if counts and "-" not in bound.leaves() and (counter,) in indices:
                yield _site(code, "off by one", index, Tree(ex.BINARY, [counter, "<=", bound]))
        elif outer.label == "index" and _operands(node, "-") == (
            Tree("sizeof", outer.children[:1]),
            _ONE,
        ):
            yield _site(code, "off by one", index, node.children[0])


def wrong_sizeof(code: Code) -> Iterator[Site]:
    """Takes the size of a pointer, for that of what it points to."""
    for index, node in _each(code, "sizeof"):
        callee = next(filter(None, (direct_callee(code.nodes[i]) for i in code.above(index))), "")
        what = node.children[0]
        if what.label == ex.POINTER and what.children[0].label == "*":
            if callee in ALLOCATORS | {"memset", "memcpy"}:
                yield _site(code, "wrong sizeof", index, Tree("sizeof", what.children[1:]))
        elif what.label == "struct_specifier" and callee in ALLOCATORS:
            pointer = Tree("type_descriptor", [what, "*"])
            yield _site(code, "wrong sizeof", index, Tree("sizeof", [pointer]))


def wrong_allocation(code: Code) -> Iterator[Site]:
    """Drops the `+ 1` or the `* sizeof(...)` of an allocation."""
    for index, call in _each(code, "call"):
        if direct_callee(call) not in ("malloc", "xmalloc", "realloc", "xrealloc"):
            continue
        *head, size = call.children
        if (sides := _operands(size, "+")) and sides[1] == _ONE:
            yield _site(code, "wrong allocation size", index, Tree("call", [*head, sides[0]]))
        elif sides := _operands(size, "*"):
            counts = [side for side in sides if side.label != "sizeof"]
            if len(counts) == 1 and "char" not in size.leaves():
                flawed = Tree("call", [*head, counts[0]])
                turned = Tree("call", [*head, Tree(ex.BINARY, size.children[::-1])])
                yield _site(code, "wrong allocation size", index, flawed, [turned])


def unbounded_copy(code: Code) -> Iterator[Site]:
    """Turns an `snprintf` or a `strncpy` that has its buffer's `sizeof` into one with no bound."""
    for index, call in _each(code, "call"):
        name, arguments = direct_callee(call), call.children[1:]
        size = Tree("sizeof", arguments[:1])
        if name in ("snprintf", "vsnprintf") and arguments[1:2] == (size,):
            flawed = Tree("call", [name.replace("snp", "sp"), arguments[0], *arguments[2:]])
            yield _site(code, "unbounded copy", index, flawed)
        elif name == "strncpy" and arguments[2:] in (
            (size,),
            (Tree(ex.BINARY, [size, "-", _ONE]),),
        ):
            yield _site(code, "unbounded copy", index, Tree("call", ["strcpy", *arguments[:2]]))


def format_string(code: Code) -> Iterator[Site]:
    """Drops a lone `"%s"`."""
    for index, call in _each(code, "call"):
        *head, data = call.children
        is_format = FORMATS.get(direct_callee(call)) == len(head) - 2 and head[-1].label == '"%s"'
        if is_format and not any(leaf.startswith('"') for leaf in data.leaves()):
            yield _site(code, "format string", index, Tree("call", [*head[:-1], data]))


def assignment_in_condition(code: Code) -> Iterator[Site]:
    """Turns `if (x == y)` into `if (x = y)`."""
    for index, node in code.each("if"):
        sides = _operands(node.children[0], "==")
        if sides and sides[0].label in {*code.declarations, ex.MEMBER, "index"}:
            yield _site(code, "= for ==", index + 1, Tree("assign", sides))


def missing_break(code: Code) -> Iterator[Site]:
    """Drops the `break` at the end of a case that another follows."""
    for index, case in code.each("case"):
        following = code.right_sibling(index)
        *rest, last = case.children
        has_break = last == Tree("break", []) and len(rest) > 1 and rest[-1].label == "stmt"
        after = code.nodes[following].walk() if following != NO_NODE else ()
        if has_break and any(node.label == "stmt" for node in after):
            yield _site(code, "missing break", index, Tree("case", rest))


def _each(code: Code, label: str) -> Iterator[tuple[int, Tree]]:
    return ((index, node) for index, node in enumerate(code.nodes) if ex.is_a(node, label))


def _operands(node: Tree, operator: str) -> tuple[Tree, Tree] | None:
    """Unlike `ex.operands`, it looks inside no brackets or cast, which a fault would drop."""
    return ex.operands(node, operator) if node.label == ex.BINARY else None


def _site(code: Code, kind: str, index: int, new: Tree, other_fixes: Sequence[Tree] = ()) -> Site:
    flawed, *fixes = (code.replaced(index, [node]) for node in (new, *other_fixes))
    warned = functools.partial(_warned, flawed, code.tree, KINDS[kind])
    return Site(warned, [Fault(kind, flawed, tuple(fixes))])


def _warned(flawed: Tree, fixed: Tree, kind: Kind, rng: random.Random) -> WarnedFault:
    """Reports a fault at the statement that differs, or where an analyzer would see its effect."""
    code = Code(flawed)
    pairs = enumerate(zip(code.nodes, fixed.walk(), strict=False))
    changed = (i for i, (a, b) in pairs if (a.label, len(a.children)) != (b.label, len(b.children)))
    at, source = code.statement_at(next(changed)), NO_NODE
    node = code.nodes[at]
    if kind == Kind.FALLTHROUGH:
        # gcc names the last statement of the case, and clang the next case.
        at = rng.choice([code.children(at)[-1], code.right_sibling(at)])
    elif kind == Kind.BOUNDS and node.label == "for":
        inner = (i for i in code.statements if at < i < code.end(at))
        counters = [place for place, _ in ex.assignments(node.children[0])]
        indexes = (
            i
            for i in inner
            if any(
                n.label == "index" and n.children[-1:] == (*counters[:1],)
                for n in code.own_nodes(i)
            )
        )
        at = next(indexes, at)
    elif kind == Kind.SIZE and rng.random() < 0.5:
        # A sanitizer reports the overflow, and says where the block came from.
        blocks = [place for place, value in ex.assignments(node) if ex.callee(value)]
        uses = [
            i
            for i in code.statements
            if i >= code.end(at) and any(code.mentions(i, b) for b in blocks)
        ]
        if uses := [i for i in uses if code.nodes[i].label == "stmt"]:
            kind, source, at = Kind.BOUNDS, at, uses[0]
    return WarnedFault(code, Flaw(kind, at, source=source), fixed)
