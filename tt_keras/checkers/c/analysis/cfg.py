"""A function's control flow graph, with its macros expanded. It is the one authority on exits."""

import dataclasses
import enum
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, statements
from tt_keras.checkers.c.analysis.index import AUTOMATIC
from tt_keras.checkers.c.analysis.macros import EITHER, OPAQUE, Expander
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import NO_NODE, Tree

_MAX_MACRO_DEPTH = 8


class Op(enum.Enum):
    """What a node does with its `tree`."""

    PASS = "nothing"
    EVALUATE = "evaluates it"
    DECLARE = "starts the life of `variable`, with the tree as its value if there is one"
    TEST = "goes to its first successor if it holds, and else to its second"
    LEAVE = "ends the lives of the variables that its successor lacks"
    RETURN = "leaves the function with it, or with nothing"


@dataclasses.dataclass(frozen=True, eq=False, slots=True)
class Variable:
    """A parameter or a local variable. If it `is_automatic`, its end releases what it holds."""

    name: str
    kind: str
    is_parameter: bool = False
    is_static: bool = False
    is_automatic: bool = False


class Names(NamedTuple):
    """The variables that each name means at some place, and all that are alive there."""

    visible: dict[str, Variable]
    alive: frozenset[Variable]

    def plus(self, variable: Variable) -> "Names":
        """Adds one."""
        return Names(self.visible | {variable.name: variable}, self.alive | {variable})


@dataclasses.dataclass(slots=True)
class Node:
    """One step. `at` is the position of its statement, which for a macro's is that of its use."""

    op: Op
    at: int
    names: Names
    successors: list[int]
    tree: Tree | None = None
    variable: Variable | None = None


class _Part(NamedTuple):
    """A statement and its position. One from a macro has the position of that, and a depth."""

    tree: Tree
    at: int
    depth: int = 0

    @property
    def parts(self) -> list["_Part"]:
        found, at = [], self.at + 1
        for child in self.tree.children:
            found.append(_Part(child, self.at if self.depth else at, self.depth))
            at += child.size
        return found


class _Targets(NamedTuple):
    breaks: int = NO_NODE
    continues: int = NO_NODE
    cases: list[tuple[Tree | None, int]] | None = None


class ControlFlowGraph:
    """A function's nodes. Each branch of an `#if` is a path.

    Attributes:
        nodes: The nodes.
        start: The first one.
        parameters: The function's, in order.
        entries: The first node of each statement.
    """

    def __init__(self, code: Code, scope: Scope) -> None:
        self.nodes: list[Node] = []
        self.entries: dict[int, int] = {}
        self._expander, names = Expander(scope, code.tree.children[0].label), Names({}, frozenset())
        self._labels: dict[str, int] = {}
        self._twins: dict[str, Variable] = {}
        # The body of a loop that a macro makes keeps its own positions.
        self._bodies: dict[int, _Part] = {}
        self.parameters = [
            Variable(name, re.sub(r"\[\]$", "*", kind), is_parameter=True)
            for name, kind in fragments.parameters(code)
        ]
        for parameter in self.parameters:
            names = names.plus(parameter)
        self._outermost, body = names, _Part(code.nodes[code.body], code.body)
        # The closing brace returns while the body's variables are alive.
        end = self._add(Op.RETURN, code.body, names, [])
        self.start, self.nodes[end].names = self._list(body.parts, names, end, _Targets())
        for label in (x for x in self._labels.values() if not self.nodes[x].successors):
            self.nodes[label].successors += [x for x in self._labels.values() if x != label]

    def order(self) -> dict[int, int]:
        """Numbers the nodes that can be reached, in reverse postorder."""
        seen, done, stack = {self.start}, [], [(self.start, 0)]
        while stack:
            node, count = stack.pop()
            later = self.nodes[node].successors[::-1]
            if count == len(later):
                done.append(node)
                continue
            stack.append((node, count + 1))
            if later[count] not in seen:
                seen.add(later[count])
                stack.append((later[count], 0))
        return {node: number for number, node in enumerate(reversed(done))}

    def _add(
        self, op: Op, at: int, names: Names, successors: list[int], tree: Tree | None = None
    ) -> int:
        expanded = tree and self._expander.expression(tree, names.visible)
        self.nodes.append(Node(op, at, names, [x for x in successors if x != NO_NODE], expanded))
        return len(self.nodes) - 1

    def _list(
        self, parts: Sequence[_Part], names: Names, after: int, targets: _Targets
    ) -> tuple[int, Names]:
        """Returns the first node of some statements, and the names after the last of them."""
        first = last = self._add(Op.PASS, parts[0].at if parts else NO_NODE, names, [])
        for part in parts:
            following = self._add(Op.PASS, part.at, names, [])
            entry, names = self._statement(part, names, following, targets)
            self.nodes[last].successors.append(entry)
            self.nodes[last := following].names = names
        self.nodes[last].successors.append(after)
        return first, names

    def _branch(self, part: _Part, names: Names, after: int, targets: _Targets) -> int:
        return self._statement(part, names, after, targets)[0]

    def _statement(
        self, part: _Part, names: Names, after: int, targets: _Targets
    ) -> tuple[int, Names]:
        tree = part.tree
        if ex.is_a(tree, "declare"):
            entry, later = self._declaration(part, names, after)
        elif tree.label in statements.CONDITIONALS:
            entry, later = self._conditional(part, names, after, targets)
        elif tree.label in ("case", "default", "label") and not tree.is_leaf:
            entry, later = self._labelled(part, names, after, targets)
        else:
            entry, later = self._plain(part, names, after, targets), names
        if not part.depth:
            self.entries[part.at] = entry
        return entry, later

    def _plain(self, part: _Part, names: Names, after: int, targets: _Targets) -> int:
        (tree, at, depth), parts = part, part.parts
        may_expand = (
            tree.label in ("stmt", "macro_loop") and tree.children and depth < _MAX_MACRO_DEPTH
        )
        if may_expand and (expanded := self._expander.statement(tree, names.visible)):
            if tree.label == "macro_loop" and not depth:
                self._bodies[id(parts[-1].tree)] = parts[-1]
            return self._branch(_Part(expanded, at, depth + 1), names, after, targets)
        if depth and (own := self._bodies.get(id(tree))):
            return self._branch(own, names, after, targets)
        match "" if tree.is_leaf else tree.label:
            case "block":
                end = self._add(Op.LEAVE, at, names, [after])
                return self._list(parts, names, end, targets)[0]
            case "if":
                return self._if(part, names, after, targets)
            case "switch":
                return self._switch(part, names, after, targets)
            case "goto":
                return self._add(Op.LEAVE, at, names, [self._label(tree.children[0].label)])
            case "break" | "continue":
                target = targets.breaks if tree.label == "break" else targets.continues
                return self._add(Op.LEAVE, at, names, [target])
            case "return":
                return self._add(Op.RETURN, at, names, [], *tree.children[:1])
            case label if label in statements.LOOPS:
                return self._loop(part, names, after, targets)
            case "stmt" if _is_a_bare_word(tree, names):
                unknown = Tree(OPAQUE, [*tree.children, *names.visible])
                return self._add(Op.EVALUATE, at, names, [after], unknown)
            case "stmt":
                return self._add(Op.EVALUATE, at, names, [after], *tree.children[:1])
            case label if label.startswith("preproc_") or label.endswith("_definition"):
                return after
        return self._add(Op.EVALUATE, at, names, [after], Tree(OPAQUE, ["it", *tree.leaves()]))

    def _if(self, part: _Part, names: Names, after: int, targets: _Targets) -> int:
        """A chain of `else if` may have any length."""
        chain = [part]
        while len(parts := chain[-1].parts) > 2 and ex.is_a(parts[2].tree, "if"):
            chain.append(parts[2])
        entry = self._branch(parts[2], names, after, targets) if parts[2:] else after
        for link in reversed(chain):
            taken = self._branch(link.parts[1], names, after, targets)
            entry = self._add(Op.TEST, link.at, names, [taken, entry], link.tree.children[0])
            if not link.depth:
                self.entries[link.at] = entry
        return entry

    def _switch(self, part: _Part, names: Names, after: int, targets: _Targets) -> int:
        cases: list[tuple[Tree | None, int]] = []
        self._branch(part.parts[1], names, after, targets._replace(breaks=after, cases=cases))
        chooser, entry = part.tree.children[0], next((n for x, n in cases if x is None), after)
        is_pure = ex.is_place(ex.bare(chooser))
        for value, node in (case for case in reversed(cases) if case[0] is not None):
            test = Tree(ex.BINARY, [chooser, "==", value or ""]) if is_pure else EITHER
            entry = self._add(Op.TEST, part.at, names, [node, entry], test)
        return self._add(Op.EVALUATE, part.at, names, [entry], chooser)

    def _labelled(
        self, part: _Part, names: Names, after: int, targets: _Targets
    ) -> tuple[int, Names]:
        tree = part.tree
        first, later = self._list(part.parts[tree.label != "default" :], names, after, targets)
        if tree.label == "label":
            entry = self._label(tree.children[0].label)
            self.nodes[entry] = Node(
                Op.PASS, part.at, names, [*self.nodes[entry].successors, first]
            )
            return entry, later
        if targets.cases is not None:
            targets.cases.append((tree.children[0] if tree.label == "case" else None, first))
        return first, later

    def _label(self, name: str) -> int:
        """A jump to a label that we cannot see may lead to any other."""
        if name not in self._labels:
            self._labels[name] = self._add(Op.PASS, NO_NODE, self._outermost, [])
        return self._labels[name]

    def _loop(self, part: _Part, names: Names, after: int, targets: _Targets) -> int:
        (tree, at, _), parts = part, part.parts
        entry = head = self._add(Op.PASS, at, names, [])
        condition, updates = tree.children[tree.label == "do"], list[Tree]()
        if tree.label == "for":
            first, tests, updates = _clauses(parts[:-1])
            condition, after = [*tests, Tree("1")][0], self._add(Op.LEAVE, at, names, [after])
            starts = [x if ex.is_a(x, "declare") else statements.statement(x) for x in first]
            entry, names = self._list([_Part(x, at, 1) for x in starts], names, head, targets)
            self.nodes[head].names = names
        elif tree.label not in ("while", "do"):
            # A macro may set the variables that it is given before each round.
            condition = Tree(OPAQUE, condition.children or ["it"])
        again = self._add(Op.PASS, at, names, [])
        inside = targets._replace(breaks=after, continues=again)
        body = self._branch(parts[0 if tree.label == "do" else -1], names, again, inside)
        test = self._add(Op.TEST, at, names, [body, after], condition)
        self.nodes[head].successors.append(body if tree.label == "do" else test)
        following = test if tree.label == "do" else head
        for update in reversed(updates):
            following = self._add(Op.EVALUATE, at, names, [following], update)
        self.nodes[again].successors.append(following)
        return entry

    def _conditional(
        self, part: _Part, names: Names, after: int, targets: _Targets
    ) -> tuple[int, Names]:
        """The same condition has the same outcome throughout, as a constant would."""
        tree, inner = part.tree, [x for x in part.parts if statements.is_statement(x.tree)]
        others = [x for x in inner[-1:] if x.tree.label.startswith("preproc_el")]
        taken, later = self._list(inner[: len(inner) - len(others)], names, after, targets)
        if tree.label == "preproc_else":
            return taken, later
        # A name that both branches declare is one variable.
        twins, self._twins = self._twins, {x.name: x for x in later.alive - names.alive}
        skipped, later = self._list(others, later, after, targets)
        self._twins = twins
        keyword, condition = tree.children[0].label, tree.children[1]
        name = condition if condition == ex.ZERO else Tree(f"<{' '.join(condition.leaves())}>")
        branches = [skipped, taken] if keyword.endswith("ndef") else [taken, skipped]
        return self._add(Op.TEST, part.at, names, branches, name), later

    def _declaration(self, part: _Part, names: Names, after: int) -> tuple[int, Names]:
        words = set(part.tree.leaves())
        first = last = self._add(Op.PASS, part.at, names, [])
        for name, kind, value in fragments.declarators(part.tree):
            is_static, is_automatic = bool(words & {"static", "extern"}), AUTOMATIC.search(kind)
            variable = Variable(name, kind, False, is_static, bool(is_automatic))
            names = names.plus(variable := self._twins.get(name, variable))
            if not is_static:
                node = self._add(Op.DECLARE, part.at, names, [], value)
                self.nodes[node].variable = variable
                self.nodes[last].successors.append(node)
                last = node
        self.nodes[last].successors.append(after)
        return first, names


def _is_a_bare_word(statement: Tree, names: Names) -> bool:
    """Such a statement can only be a macro that we cannot see."""
    word = statement.children[0] if statement.children else ex.ZERO
    return word.is_leaf and word.label.isidentifier() and word.label not in names.visible


def _clauses(parts: Sequence[_Part]) -> Iterator[list[Tree]]:
    clauses: list[list[Tree]] = [[]]
    for tree in (part.tree for part in parts):
        if tree != Tree(";"):
            clauses[-1].append(tree)
        if tree == Tree(";") or ex.is_a(tree, "declare"):
            clauses.append([])
    return iter([*clauses, [], []][:3])
