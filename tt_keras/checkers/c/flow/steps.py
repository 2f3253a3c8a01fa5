"""Breaks a function into small steps, each with those that can come next."""

import enum
import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.c.symbols import Symbols
from tt_keras.trees import NO_NODE, Tree

# The builder recurses, so it takes no deeper function.
MAX_DEPTH = 120
_ASSERTS = re.compile(r"(?i)(?:\w+_)?assert(?:_true)?|VERIFY|REQUIRE")
_UNEVALUATED = frozenset(
    """sizeof sizeof_expression offsetof_expression alignof_expression type_descriptor preproc_def
    preproc_function_def preproc_call preproc_include""".split()
)


class Op(enum.Enum):
    """What a step does with its `tree`."""

    PASS = "nothing"
    DECLARE = "starts a variable's life, without a value"
    READ = "reads a place"
    FOLLOW = "follows a pointer"
    OFFSET = "adds to a place or subtracts from it, which may be pointer arithmetic"
    ADDRESS = "takes the address of a place"
    SET = "gives a place the `value`, which is `NOTHING` if it is computed from the old one"
    KEEP = "stores a value somewhere unknown"
    CALL = "calls, after the arguments have been read"
    TEST = "goes to its first successor if a condition holds, and else to its second"
    JUMP = "is a `goto`, or a `break` or `continue` of a loop"
    CLOSE = "is the closing brace of a block"
    RETURN = "leaves the function with a value, or with `NOTHING`"


class Step(NamedTuple):
    """A node of the graph. `at` is the position of its statement."""

    op: Op
    at: int
    successors: list[int]
    tree: Tree = ex.NOTHING
    value: Tree = ex.NOTHING


class _Targets(NamedTuple):
    breaks: int = NO_NODE
    continues: int = NO_NODE
    cases: list[int] | None = None
    breaks_loop: bool = False


class Steps:
    """A function's steps. Each branch of an `#if` is a path.

    Args:
        code: The function, at most `MAX_DEPTH` deep.
        symbols: Its project, which knows the calls and the macros that do not come back.

    Attributes:
        steps: The steps.
        start: The first one.
        entries: The first step of each statement.
    """

    def __init__(self, code: Code, symbols: Symbols) -> None:
        self.code, self._symbols = code, symbols
        self._never_returns = functools.cache(symbols.never_returns)
        self.steps: list[Step] = []
        self.entries: dict[int, int] = {}
        self._labels = {
            n.children[0].label: self._add(Op.PASS, i, []) for i, n in code.each("label")
        }
        self.start = self._statement(code.body, self._add(Op.RETURN, code.body, []), _Targets())

    def _add(self, op: Op, at: int, successors: list[int], *trees: Tree) -> int:
        self.steps.append(Step(op, at, [s for s in successors if s != NO_NODE], *trees))
        return len(self.steps) - 1

    def _list(self, indices: Sequence[int], after: int, targets: _Targets) -> int:
        for index in reversed(indices):
            if statements.is_statement(self.code.nodes[index]):
                after = self._statement(index, after, targets)
            else:
                after = self._value(self.code.nodes[index], self.code.statement_at(index), after)
        return after

    def _statement(self, at: int, after: int, targets: _Targets) -> int:
        self.entries[at] = self._add(Op.PASS, at, [self._contents(at, after, targets)])
        return self.entries[at]

    def _contents(self, at: int, after: int, targets: _Targets) -> int:
        node, parts = self.code.nodes[at], self.code.children(at)
        match node.label:
            case "block":
                is_body = at == self.code.body
                return self._list(
                    parts, after if is_body else self._add(Op.CLOSE, at, [after]), targets
                )
            case "if":
                yes, no = (self._list(parts[n : n + 1], after, targets) for n in (1, 2))
                return self._test(node.children[0], at, yes, no)
            case "switch":
                cases: list[int] = []
                self._list(
                    parts[1:], after, targets._replace(breaks=after, cases=cases, breaks_loop=False)
                )
                has_default = any(
                    self.code.nodes[self.steps[c].at].label == "default" for c in cases
                )
                choice = self._add(Op.PASS, at, cases + [after] * (not has_default))
                return self._value(node.children[0], at, choice)
            case "case" | "default":
                entry = self._add(
                    Op.PASS, at, [self._list(parts[node.label == "case" :], after, targets)]
                )
                if targets.cases is not None:
                    targets.cases.append(entry)
                return entry
            case "label":
                entry = self._labels[node.children[0].label]
                self.steps[entry].successors.append(self._list(parts[1:], after, targets))
                return entry
            case "goto":
                return self._add(Op.JUMP, at, [self._labels.get(node.children[0].label, NO_NODE)])
            case "break":
                return self._add(Op.JUMP if targets.breaks_loop else Op.PASS, at, [targets.breaks])
            case "continue":
                return self._add(Op.JUMP, at, [targets.continues])
            case "return":
                return self._values(
                    node.children, at, self._add(Op.RETURN, at, [], *node.children[:1])
                )
            case "declare":
                return self._declaration(node, at, after)
            case label if label in statements.LOOPS:
                return self._loop(at, after, targets)
            case label if label in statements.CONDITIONALS:
                inner = [i for i in parts if statements.is_statement(self.code.nodes[i])]
                others = [
                    i for i in inner[-1:] if self.code.nodes[i].label.startswith("preproc_el")
                ]
                taken = self._list(inner[: len(inner) - len(others)], after, targets)
                skipped = NO_NODE if label == "preproc_else" else self._list(others, after, targets)
                return self._add(
                    Op.PASS, at, [NO_NODE if node.children[1:2] == (ex.ZERO,) else taken, skipped]
                )
        return self._values(node.children, at, self._after_macro(ex.expression_of(node), at, after))

    def _after_macro(self, call: Tree, at: int, after: int) -> int:
        """Adds the `return` or the `goto` that a statement's macro holds."""
        name = call.label if call.is_leaf else ex.callee(call)
        if self._symbols.always_returns(name):
            return self._add(Op.RETURN, at, [], *call.children[1:2])
        words = self._symbols.expansion(name)
        named = {*words, *(part.label for part in call.children)} if "goto" in words else set()
        jumps = [
            self._add(Op.JUMP, at, [step]) for label, step in self._labels.items() if label in named
        ]
        return self._add(Op.PASS, at, [after, *jumps]) if jumps else after

    def _loop(self, at: int, after: int, targets: _Targets) -> int:
        node, parts = self.code.nodes[at], self.code.children(at)
        again = self._add(Op.PASS, at, [])
        inside = targets._replace(breaks=after, continues=again, breaks_loop=True)
        body = self._list(parts[:1] if node.label == "do" else parts[-1:], again, inside)
        if node.label in ("while", "do"):
            test = self._test(node.children[node.label == "do"], at, body, after)
            self.steps[again].successors.append(test)
            return body if node.label == "do" else test
        if node.label != "for":
            # A macro sets the variables that it is given before each round.
            given = [
                p
                for p in node.children[0].children[1:]
                if p.is_leaf and p.label in self.code.declarations
            ]
            for place in given[:1]:
                body = self._add(Op.SET, at, [body], place, Tree("paren", [Tree("unknown", [])]))
            self.steps[again].successors.extend([body, after])
            for place in given:
                again = self._add(Op.ADDRESS, at, [again], place)
            return again
        clauses: list[list[Tree]] = [[]]
        for part in node.children[:-1]:
            clauses[-1] += [part] * (part != Tree(";"))
            if part == Tree(";") or ex.is_a(part, "declare"):
                clauses.append([])
        first, condition, update = [*clauses, [], []][:3]
        test = self._test(condition[0], at, body, after) if condition else body
        self.steps[again].successors.append(self._values(update, at, test))
        is_declaration = first and ex.is_a(first[0], "declare")
        return (
            self._declaration(first[0], at, test)
            if is_declaration
            else self._values(first, at, test)
        )

    def _declaration(self, node: Tree, at: int, after: int) -> int:
        if {"static", "extern"} & {part.label for part in node.children}:
            return after
        for part in reversed(node.children[1:]):
            name = ex.declared(part)
            if ex.is_a(part, "init"):
                after = self._value(
                    part.children[1], at, self._add(Op.SET, at, [after], name, part.children[1])
                )
            if name.is_leaf and name.label in self.code.declarations:
                after = self._add(Op.DECLARE, at, [after], name, part)
        return after

    def _test(self, condition: Tree, at: int, yes: int, no: int) -> int:
        node = ex.bare(condition)
        if ex.is_a(node, ex.UNARY) and node.children[0].label == "!":
            return self._test(node.children[1], at, no, yes)
        for operator in ("&&", "||"):
            if ex.operands(node, operator):
                entry = yes if operator == "&&" else no
                for term in reversed(ex.terms(node, operator)):
                    entry = self._test(
                        term, at, *((entry, no) if operator == "&&" else (yes, entry))
                    )
                return entry
        if (value := ex.number(node)) is not None:
            return yes if value else no
        self.steps.append(Step(Op.TEST, at, [yes, no], node))
        return self._value(node, at, len(self.steps) - 1)

    def _values(self, nodes: Sequence[Tree], at: int, after: int) -> int:
        for node in reversed(nodes):
            after = self._value(node, at, after)
        return after

    def _value(self, node: Tree, at: int, after: int) -> int:
        node = ex.bare(node)
        parts = node.children
        if node.is_leaf:
            return self._add(Op.READ, at, [after], node) if ex.is_place(node) else after
        if node.label in _UNEVALUATED:
            return after
        if node.label == "block":
            # GNU C allows statements inside an expression.
            inside = (i for i in range(at, self.code.end(at)) if self.code.nodes[i] is node)
            return self._list([*inside][:1], after, _Targets())
        if ex.operands(node, "&&", "||"):
            return self._test(node, at, after, after)
        if node.label == ex.CHOICE and len(parts) == 5:
            return self._test(
                parts[0], at, self._value(parts[2], at, after), self._value(parts[4], at, after)
            )
        if pair := ex.assignment(node):
            return self._value(
                pair[1], at, self._located(pair[0], at, self._add(Op.SET, at, [after], *pair))
            )
        if node.label in ("assignment_expression", "update_expression"):
            place = ex.bare(parts[parts[0].label in ("++", "--")])
            return self._values(parts, at, self._add(Op.SET, at, [after], place))
        if pointed := ex.addressed(node):
            return self._located(pointed, at, self._add(Op.ADDRESS, at, [after], pointed))
        if ex.outer(node):
            return self._located(node, at, self._add(Op.READ, at, [after], node))
        if node.label == "call":
            name = ex.callee(node)
            if _ASSERTS.fullmatch(name) and parts[1:]:
                return self._test(parts[1], at, after, self._add(Op.PASS, at, []))
            call = self._add(
                Op.CALL, at, [] if parts[0].is_leaf and self._never_returns(name) else [after], node
            )
            call = call if parts[0].is_leaf else self._add(Op.FOLLOW, at, [call], ex.bare(parts[0]))
            return self._values(parts, at, call)
        if (sides := ex.operands(node, "+", "-")) and ex.is_place(ex.bare(sides[0])):
            after = self._add(Op.OFFSET, at, [after], ex.bare(sides[0]))
        for part in parts if node.label in ("list", "initializer_pair") else ():
            after = self._add(Op.KEEP, at, [after], part)
        return self._values(() if node.label == "field_designator" else parts, at, after)

    def _located(self, place: Tree, at: int, after: int) -> int:
        """Adds the steps that find a place, without reading it."""
        if (above := ex.outer(place)) is None:
            return after if place.is_leaf else self._value(place, at, after)
        if ex.dereferenced(place) is None:
            return self._located(above, at, self._add(Op.ADDRESS, at, [after], above))
        indices = place.children[1:] if place.label == "index" else ()
        return self._values([above, *indices], at, self._add(Op.FOLLOW, at, [after], above))
