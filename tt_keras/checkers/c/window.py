"""What a model reads of a flawed function: the statements that bear on the warning, with marks.

```
(function (warning memory-leak <subject> (stmt (call <release> <subject>)) int)
  (block <gap> (source (stmt (assign <subject> (call NAME0)))) (if VAR0 (memory-leak (return)))))
```

The marks and the gaps stay in the model's answer, so it only has to write the repair.
"""

from collections.abc import Callable, Container, Iterator, Mapping

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.statements import Code
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import syntax
from tt_keras.frontends.c.slots import Slots
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree, Vocabulary
from tt_keras.trees.matching import destinations

WARNING, SOURCE = "warning", "source"
SUBJECT, RELEASE, GAP = Tree("<subject>"), Tree("<release>"), Tree("<gap>")
_MARKS = frozenset([SOURCE, *Kind])
# Statements are added in the order of their bearing while they fit in so many nodes.
_NODES, _NODES_WITHOUT_BEARING = 130, 60
_NEAR_MENTIONS, _NEAR_EXITS = 5, 2


def reads_warnings(vocabulary: Vocabulary) -> bool:
    """Says whether a model was trained on marked trees."""
    return vocabulary.has_leaf(SUBJECT.label)


class Window:
    """One flaw's marked tree, and the way back from a corrected one.

    Args:
        code: The function.
        flaw: Its flaw.
        keeps: Says whether a name that the function does not declare stays as it is.

    Attributes:
        tree: What the model reads.
    """

    def __init__(self, code: Code, flaw: Flaw, keeps: Callable[[str], bool]) -> None:
        self._code, self._flaw = code, flaw
        self._hidden = _hidden(code, flaw)
        self._stand_ins = {flaw.subject: SUBJECT} if flaw.subject else {}
        if flaw.kind == Kind.LEAK and flaw.hint:
            call = next(c for c in ex.calls(flaw.hint))
            self._stand_ins[call.children[0]] = RELEASE
        marked, self._gaps = self._marked(code, self._hidden, flaw.at, flaw.source)
        self._slots = Slots(marked, keeps, code.declarations.keys())
        self.tree = self._slots.tree

    def target(self, fixed: Tree) -> Tree | None:
        """Returns the answer that stands for a repaired function, if there is one."""
        new = Code(fixed)
        moved = destinations(self._code, new)
        if not self._hidden <= moved.keys():
            return None
        at, source = (moved.get(i, NO_NODE) for i in (self._flaw.at, self._flaw.source))
        marked, _ = self._marked(
            new, {moved[i] for i in self._hidden}, at, source, self._firsts(moved)
        )
        target = self._slots.abstract_target(marked, syntax.local_names(fixed), reuse=False)
        try:
            names = [*(syntax.local_names(fixed) - self._code.declarations.keys())]
            return target if len(names) < 2 and self._restored(target, (), names) == fixed else None
        except Rejected:
            return None

    def restore(self, answer: Tree, taken: Container[str]) -> Tree:
        """Returns the whole function that an answer stands for.

        Raises:
            Rejected: It stands for none.
        """
        return self._restored(answer, taken, [])

    def _restored(self, answer: Tree, taken: Container[str], names: list[str]) -> Tree:
        if len(answer.children) != 2 or answer.leaves().count(GAP.label) != len(self._gaps):
            raise Rejected("it drops or repeats code that it has not seen")
        gaps, real = iter(self._gaps), {mark: tree for tree, mark in self._stand_ins.items()}

        def rewrite(node: Tree) -> Tree | list[Tree]:
            if node.is_leaf:
                return next(gaps) if node == GAP else real.get(node, node)
            return list(node.children) if node.label in _MARKS else node

        body = self._slots.restore(answer.children[1], taken, names)
        if not ex.is_a(body, "block") or GAP in answer.children[0].walk():
            raise Rejected("it has no body")
        return Tree(syntax.FUNCTION, [*self._code.tree.children[:-1], body.transform(rewrite)])

    def _firsts(self, moved: Mapping[int, int]) -> set[int]:
        """Two gaps stay two when the statement between them is removed."""
        return {moved[i] for i in self._hidden if self._code.siblings[i] not in self._hidden}

    def _marked(
        self, code: Code, hidden: set[int], at: int, source: int, firsts: Container[int] = ()
    ) -> tuple[Tree, list[list[Tree]]]:
        gaps: list[list[Tree]] = []
        kind = self._flaw.kind.value

        def describe(index: int | Tree) -> tuple[str, list[int | Tree] | None]:
            if isinstance(index, Tree):
                return index.label, None if index.is_leaf else list(index.children)
            if index < 0:  # The node inside a mark.
                return inner(-index)
            if index == at and not ex.is_a(code.nodes[index], "block"):
                return kind, [-index]
            return (SOURCE, [-index]) if index == source else inner(index)

        def inner(index: int) -> tuple[str, list[int | Tree] | None]:
            node = code.nodes[index]
            if node in self._stand_ins or node.is_leaf:
                return self._stand_ins.get(node, node).label, None
            parts: list[int | Tree] = []
            for child in code.children(index):
                if child not in hidden:
                    parts.append(child)
                elif code.siblings[child] not in hidden or child in firsts:
                    parts.append(GAP)
            return node.label, parts + [Tree(kind, [])] * (index == at and node.label == "block")

        for index in sorted(hidden):
            if code.siblings[index] not in hidden or index in firsts:
                gaps.append([])
            gaps[-1].append(code.nodes[index])
        body = Tree.from_nested(code.body, describe)
        return Tree(syntax.FUNCTION, [self._header(), body]), gaps

    def _header(self) -> Tree:
        code, flaw = self._code, self._flaw
        parts = [Tree(f"<{flaw.kind}>"), Tree("type_descriptor", code.returns.split())]
        if flaw.subject:
            parts.append(SUBJECT if flaw.subject.is_leaf else flaw.subject)
            declaration = code.declaration_of(ex.root(flaw.subject), flaw.at)
            if 0 < declaration < code.body:
                parts.append(self._with_stand_ins(code.nodes[declaration]))
        if flaw.hint and flaw.kind in (Kind.LEAK, Kind.NULL):
            parts.append(self._with_stand_ins(flaw.hint))
        return Tree(WARNING, parts)

    def _with_stand_ins(self, tree: Tree) -> Tree:
        return tree.transform(lambda node: self._stand_ins.get(node, node))


def _hidden(code: Code, flaw: Flaw) -> set[int]:
    """Returns the outermost statements that the model does not get to see."""
    listed = [i for i in code.statements if code.is_listed(i)]
    costs = {i: code.nodes[i].size for i in listed}
    around = {i: [j for j in code.above(i) if j in costs] for i in listed}
    for index in listed:
        for parent in around[index][:1]:
            costs[parent] -= code.nodes[index].size
    shown: set[int] = set()
    total = 0
    for index, limit in _by_bearing(code, flaw):
        needed = [i for i in (index, *code.above(index)) if i in costs and i not in shown]
        if total + (cost := sum(costs[i] for i in needed)) <= limit:
            total += cost
            shown.update(needed)
    return {i for i in listed if i not in shown and shown.issuperset(around[i][:1])}


def _by_bearing(code: Code, flaw: Flaw) -> Iterator[tuple[int, float]]:
    """Yields statements, each with the size up to which a window should still take it."""
    is_end = ex.is_a(code.nodes[flaw.at], "block")
    at = code.end(flaw.at) if is_end else flaw.at
    # What follows a warning matters less than what leads to it.
    nearest = sorted(code.statements, key=lambda i: at - i if i < at else 2 * (i - at))
    yield from ((i, float("inf")) for i in (flaw.at, flaw.source) if i != NO_NODE)

    subjects = [flaw.subject] if flaw.subject else []
    subjects = subjects or [n for n in code.own_nodes(flaw.at) if n.label in code.declarations]
    mentions = [i for i in nearest if any(code.mentions(i, s) for s in subjects)]
    before = code.children(flaw.at)[::-1] if is_end else list(code.preceding(flaw.at))
    after = [] if is_end else list(code.following(flaw.at))
    declarations = [code.declaration_of(ex.root(s), flaw.at) for s in subjects]
    first = [*mentions[:_NEAR_MENTIONS], *before[:1], *(i for i in declarations if i > code.body)]
    if flaw.source != NO_NODE:
        first += [*code.following(flaw.source)][:1]
    yield from ((i, 1.5 * _NODES) for i in first)

    def whole(index: int) -> list[int]:
        return [i for i in code.statements if code.holds(index, i)]

    wanted = [j for i in mentions[:_NEAR_MENTIONS] if _is_exit(code, i) for j in whole(i)]
    if flaw.kind in (Kind.LEAK, Kind.NULL, Kind.REALLOC, Kind.UNINITIALISED):
        labels = [i for i in nearest if i > at and code.nodes[i].label == "label"]
        exits = [i for i in nearest if _is_exit(code, i)][
            : _NEAR_EXITS if flaw.kind == Kind.NULL else 1
        ]
        wanted += [*code.children(code.body)[-1:], *labels[:3]]
        wanted += [j for i in exits for j in whole(i)]
        wanted += [j for i in labels[:1] for j in code.following(i)][:4]
    wanted += [*after[:1], *before[1:2], *mentions[_NEAR_MENTIONS:]]
    yield from ((i, _NODES) for i in wanted)
    yield from ((i, _NODES_WITHOUT_BEARING) for i in nearest[:8])


def _is_exit(code: Code, index: int) -> bool:
    node = code.nodes[index]
    return node.label == "if" and statements.leaves_its_list(node.children[1])
