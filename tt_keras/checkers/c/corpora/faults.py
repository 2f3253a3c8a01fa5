"""Puts faults into correct C functions, where the function itself shows them to be faults."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tt_keras.frontends.c import syntax
from tt_keras.frontends.c.parsing import macros
from tt_keras.trees import NO_NODE, FlatTree, Tree

_ALLOCATORS = frozenset(
    "malloc calloc realloc strdup strndup xmalloc xcalloc xrealloc xstrdup".split()
)
_OPENERS = frozenset("fopen fdopen tmpfile".split())
_JUMPS = frozenset("return goto break continue".split())
# Where each function has its format.
FORMATS = {"printf": 0, "fprintf": 1, "sprintf": 1, "syslog": 1, "snprintf": 2}
_BINARY = "binary_expression"
_NULL, _ZERO, _ONE = Tree("NULL"), Tree("0"), Tree("1")


class Fault(NamedTuple):
    """A flawed function, and the repairs of it that only differ in style from the original."""

    tree: Tree
    other_fixes: tuple[Tree, ...] = ()


class _Function(FlatTree):
    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.variables = syntax.local_names(tree)

    def each(self, *labels: str) -> Iterator[tuple[int, Tree]]:
        found = enumerate(self.nodes)
        return ((i, node) for i, node in found if node.label in labels and not node.is_leaf)

    def statements(self) -> Iterator[tuple[int, list[Tree], int]]:
        """Yields each block's position and children, with the number of each child."""
        for index, block in self.each("block"):
            yield from ((index, list(block.children), n) for n in range(len(block.children)))

    def above(self, index: int) -> Iterator[Tree]:
        while (index := self.parents[index]) != NO_NODE:
            yield self.nodes[index]

    def with_node(self, index: int, new: Tree) -> Tree:
        return self.replaced(index, [new])

    def with_children(self, index: int, children: Sequence[Tree | str]) -> Tree:
        return self.with_node(index, Tree(self.nodes[index].label, children))


def _callee(node: Tree) -> str:
    node = node.children[-1] if node.label == "cast" and node.children else node
    return node.children[0].label if node.label == "call" and node.children else ""


def acquires(node: Tree) -> bool:
    """Says whether an expression allocates memory or opens a file."""
    return _callee(node) in _ALLOCATORS | _OPENERS


def _argument_of(statement: Tree, name: str) -> Tree | None:
    """Returns `x` for the statement `name(x);`."""
    call = statement.children[0] if statement.label == "stmt" and statement.children else _NULL
    return (
        call.children[1] if call.label == "call" and call.children[:-1] == (Tree(name),) else None
    )


def _assignments(tree: Tree) -> Iterator[tuple[Tree, Tree]]:
    for node in tree.walk():
        if node.label in ("assign", "init") and len(node.children) == 2:
            place, value = node.children
            while node.label == "init" and place.label == "pointer" and place.children:
                place = place.children[-1]
            yield place, value


def _operands(node: Tree, operator: str) -> tuple[Tree, Tree] | None:
    is_it = node.label == _BINARY and len(node.children) == 3 and node.children[1].label == operator
    return (node.children[0], node.children[2]) if is_it else None


def _dropped(release: str, sources: frozenset[str]) -> Callable[[_Function], Iterator[Fault]]:
    def inject(function: _Function) -> Iterator[Fault]:
        found = _assignments(function.nodes[0])
        owned = {
            x for x, value in found if _callee(value) in sources and x.label in function.variables
        }
        for index, block, n in function.statements():
            if len(block) > 1 and _argument_of(block[n], release) in owned:
                yield Fault(function.with_children(index, block[:n] + block[n + 1 :]))

    return inject


def _dropped_null_check(function: _Function) -> Iterator[Fault]:
    for index, block, n in function.statements():
        if not n or block[n].label != "if" or len(block[n].children) != 2:
            continue
        test, action = block[n].children
        action = (
            action.children[0] if action.label == "block" and len(action.children) == 1 else action
        )
        leaves = action.label in _JUMPS or _argument_of(action, "exit")
        for place, value in _assignments(block[n - 1]):
            tests = [Tree("unary_expression", ["!", place]), Tree(_BINARY, [place, "==", _NULL])]
            if leaves and test in tests and acquires(value):
                styles = itertools.product(tests, [action, Tree("block", [action])])
                checks = [[], *([Tree("if", style)] for style in styles)]
                flawed, *fixes = (
                    function.with_children(index, block[:n] + check + block[n + 1 :])
                    for check in checks
                )
                yield Fault(flawed, tuple(fixes))


def _double_free(function: _Function) -> Iterator[Fault]:
    for index, block, n in function.statements():
        if (freed := _argument_of(block[n], "free")) is None:
            continue
        for end in range(n + 1, len(block) + 1):
            twice = [*block[:end], block[n], *block[end:]]
            without_first = function.with_children(index, twice[:n] + twice[n + 1 :])
            yield Fault(function.with_children(index, twice), (without_first,))
            following = block[end] if end < len(block) else _NULL
            if following.label != "stmt" or {*freed.leaves()} & {*following.leaves()} - {"->", "."}:
                break


def _use_after_free(function: _Function) -> Iterator[Fault]:
    for index, block, n in function.statements():
        freed, use = _argument_of(block[n], "free"), block[n - 1]
        is_used = n and freed and use.label in ("stmt", "for") and freed in use.walk()
        if is_used and freed not in dict(_assignments(use)):
            swapped = [*block[: n - 1], block[n], use, *block[n + 1 :]]
            yield Fault(function.with_children(index, swapped))


def _off_by_one(function: _Function) -> Iterator[Fault]:
    for index, node in function.each(_BINARY):
        outer = function.nodes[function.parents[index]]
        if (sides := _operands(node, "<")) and outer.label == "for":
            counts = (sides[0], _ZERO) in _assignments(outer.children[0]) and "-" not in sides[
                1
            ].leaves()
            indices = (n.children[1:] for n in outer.children[-1].walk() if n.label == "index")
            if counts and (sides[0],) in indices:
                yield Fault(function.with_children(index, [sides[0], "<=", sides[1]]))
        elif outer.label == "index" and _operands(node, "-") == (
            Tree("sizeof", outer.children[:1]),
            _ONE,
        ):
            yield Fault(function.with_node(index, node.children[0]))


def _wrong_sizeof(function: _Function) -> Iterator[Fault]:
    for index, node in function.each("sizeof"):
        callee = next(filter(None, map(_callee, function.above(index))), "")
        what = node.children[0]
        if what.label == "pointer_expression" and what.children[0].label == "*":
            if callee in _ALLOCATORS | {"memset", "memcpy"}:
                yield Fault(function.with_children(index, what.children[1:]))
        elif what.label == "struct_specifier" and callee in _ALLOCATORS:
            yield Fault(function.with_children(index, [Tree("type_descriptor", [what, "*"])]))


def _wrong_allocation(function: _Function) -> Iterator[Fault]:
    for index, call in function.each("call"):
        if _callee(call) not in ("malloc", "xmalloc", "realloc", "xrealloc"):
            continue
        *head, size = call.children
        if (sides := _operands(size, "+")) and sides[1] == _ONE:
            yield Fault(function.with_children(index, [*head, sides[0]]))
        elif sides := _operands(size, "*"):
            counts = [side for side in sides if side.label != "sizeof"]
            if len(counts) == 1 and "char" not in size.leaves():
                turned = function.with_children(index, [*head, Tree(_BINARY, size.children[::-1])])
                yield Fault(function.with_children(index, [*head, counts[0]]), (turned,))


def _unbounded_copy(function: _Function) -> Iterator[Fault]:
    for index, call in function.each("call"):
        name, arguments = _callee(call), call.children[1:]
        size = Tree("sizeof", arguments[:1])
        if name in ("snprintf", "vsnprintf") and arguments[1:2] == (size,):
            unbounded = name.replace("snp", "sp")
            yield Fault(function.with_children(index, [unbounded, arguments[0], *arguments[2:]]))
        elif name == "strncpy" and arguments[2:] in ((size,), (Tree(_BINARY, [size, "-", _ONE]),)):
            yield Fault(function.with_children(index, ["strcpy", *arguments[:2]]))


def _format_string(function: _Function) -> Iterator[Fault]:
    for index, call in function.each("call"):
        *head, data = call.children
        is_format = FORMATS.get(_callee(call)) == len(head) - 2 and head[-1].label == '"%s"'
        if is_format and not any(leaf.startswith('"') for leaf in data.leaves()):
            yield Fault(function.with_children(index, [*head[:-1], data]))


def _missing_initializer(function: _Function) -> Iterator[Fault]:
    for index, init in function.each("init"):
        name, value = next(_assignments(init))
        is_static = "static" in function.nodes[function.parents[index]].leaves()
        if value not in (_ZERO, _NULL) or not name.is_leaf or is_static:
            continue
        later = range(function.end(index), len(function.nodes))
        if (use := next((i for i in later if function.nodes[i] == name), None)) is None:
            continue
        user = function.nodes[function.parents[use]]
        is_written = user.label == "assign" and user.children[0] == name
        is_written |= function.nodes[function.parents[function.parents[use]]].label == macros.LOOP
        if not is_written and user.label not in ("pointer_expression", "sizeof", "cast"):
            yield Fault(function.with_node(index, init.children[0]))


def _assignment_in_condition(function: _Function) -> Iterator[Fault]:
    for index, node in function.each("if"):
        if (sides := _operands(node.children[0], "==")) and (
            sides[0].label in {*function.variables, "field_expression", "index"}
        ):
            yield Fault(function.with_node(index + 1, Tree("assign", sides)))


def _missing_break(function: _Function) -> Iterator[Fault]:
    for index, case in function.each("case"):
        following = function.right_sibling(index)
        *rest, last = case.children
        has_break = last == Tree("break", []) and len(rest) > 1 and rest[-1].label == "stmt"
        after = function.nodes[following].walk() if following != NO_NODE else ()
        if has_break and any(node.label == "stmt" for node in after):
            yield Fault(function.with_children(index, rest))


_INJECTORS: dict[str, Callable[[_Function], Iterator[Fault]]] = {
    "dropped free": _dropped("free", _ALLOCATORS),
    "dropped fclose": _dropped("fclose", _OPENERS),
    "dropped NULL check": _dropped_null_check,
    "double free": _double_free,
    "use after free": _use_after_free,
    "off by one": _off_by_one,
    "wrong sizeof": _wrong_sizeof,
    "wrong allocation size": _wrong_allocation,
    "unbounded copy": _unbounded_copy,
    "format string": _format_string,
    "missing initialiser": _missing_initializer,
    "= for ==": _assignment_in_condition,
    "missing break": _missing_break,
}
KINDS = tuple(_INJECTORS)


def inject(function: Tree, limit: int = 20, kinds: Sequence[str] = KINDS) -> dict[str, list[Fault]]:
    """Maps each kind that fits a function, given with its real names, to its first few faults."""
    flat = _Function(function)
    found = {kind: list(itertools.islice(_INJECTORS[kind](flat), limit)) for kind in kinds}
    return {kind: faults for kind, faults in found.items() if faults}
