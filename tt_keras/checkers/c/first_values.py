"""The first value that a variable should have, as far as its function shows.

Any value quietens an analyzer, and a wrong one turns a flaw that it can find into one that it
cannot.
"""

import re
from typing import NamedTuple

from tt_keras.checkers.c import exits
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.failure import Convention
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.flow.steps import Op
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.c.flow.values import failure_test
from tt_keras.frontends.c import library
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree

_MINUS_ONE = Tree("-1")
_OPPOSITES = {"true": "false", "false": "true", "TRUE": "FALSE", "FALSE": "TRUE", "1": "0"}


class Fitting(NamedTuple):
    """The values that could be right, best first, and whether the code leaves no doubt of that."""

    values: list[Tree]
    sure: bool = True


def fitting(study: Study, flaw: Flaw) -> Fitting:
    """Returns the first values for the subject of a flaw."""
    return _Variable(study, flaw.subject or ex.NOTHING, flaw).fitting()


class _Variable:
    def __init__(self, study: Study, name: Tree, flaw: Flaw) -> None:
        code = self._code = study.code
        self._habit = flaw.hint
        self._study, self._name, self._type = study, name, study.type_of(name, flaw.at)
        self._faults = study.track(name, Kind.UNINITIALISED).of_kind(Kind.UNINITIALISED)
        stores = [node for i in code.statements for place, node in code.stores(i) if place == name]
        self._assigned = [ex.bare(pair[1]) for pair in map(ex.assignment, stores) if pair]
        changes = (node for node in stores if not ex.assignment(node))
        self._steps = {
            part.label for node in changes for part in node.children if part.label[-1:] in "+-="
        }
        self._is_addressed = name in map(ex.addressed, code.nodes)
        self._is_returned = name in code.results
        self._releasers = {
            ex.callee(call) for call in ex.calls(code.tree) if ex.released(call) == name
        }

    def fitting(self) -> Fitting:
        kind, name = self._type, self._name
        members = [
            n.children[1].label
            for n in self._code.nodes
            if ex.is_a(n, ex.MEMBER) and n.children[0] == name
        ]
        if (
            kind.endswith("[]")
            or "." in members
            or re.fullmatch(r"(const )?(struct|union) \w+", kind)
        ):
            return Fitting([Tree("list", ["0"])], sure=False)
        if not (self._assigned or self._steps or self._is_addressed):
            return Fitting([])
        if any("close" in name for name in self._releasers) and re.fullmatch(
            "int|.*(?i:sock|fd).*", kind
        ):
            return Fitting([_MINUS_ONE])
        is_handle = self._releasers and not re.search("int|long", kind)
        if (
            self._study.symbols.is_pointer_type(kind)
            or members
            or is_handle
            or ex.NULL in self._assigned
        ):
            return Fitting([ex.NULL] * self._can_be_null())
        return self._number()

    def _can_be_null(self) -> bool:
        """Null is no answer where the pointer goes on to be used."""
        sure = {fault.at for fault in self._faults if fault.sure}
        steps = [step for step in self._study.graph.steps if step.at in sure and step.op == Op.CALL]
        is_tested = any(
            step.op == Op.TEST and failure_test(step.tree, True)[0] == self._name
            for step in self._study.graph.steps
        )
        users = [
            ex.callee(s.tree)
            for s in steps
            if self._name in map(ex.bare, s.tree.children[1:]) and ex.released(s.tree) != self._name
        ]
        return not self._steps and (
            is_tested
            or not any(name in library.KEEP_NOTHING and "realloc" not in name for name in users)
        )

    def _number(self) -> Fitting:
        if (
            any(
                self._name == ex.bare(division[1])
                for node in self._code.nodes
                if (division := ex.operands(node, "/", "%"))
            )
            and not self._steps
        ):
            return Fitting([])
        constants = {value for value in self._assigned if ex.is_constant(value)}
        is_flag = (
            len(constants) == 1
            and all(map(ex.is_constant, self._assigned))
            and not (self._steps or self._is_addressed)
        )
        if is_flag and (opposite := _OPPOSITES.get(self._assigned[0].label)):
            return Fitting([Tree(opposite)])
        if self._steps == {"&="} and "bool" in self._type:
            return Fitting([Tree("true")])
        if self._steps:
            counts_up = self._steps <= {"++", "+=", "|="}
            return Fitting(
                [ex.ZERO] * (counts_up or "++" in self._steps),
                counts_up and (self._is_returned or all(map(ex.is_null, self._assigned))),
            )
        tests = [
            s.tree
            for s in self._study.graph.steps
            if s.op == Op.TEST and any(s.at == f.at for f in self._faults)
        ]
        sides = ([*map(ex.bare, ex.operands(test, "<", ">", "<=", ">=") or ())] for test in tests)
        if any(self._name in pair and not {*pair}.isdisjoint(self._assigned) for pair in sides):
            # A running least or greatest starts at a limit that we cannot know.
            return Fitting([])
        if (
            self._is_returned
            and all(value.label in self._code.declarations for value in self._assigned)
            and not self._is_addressed
        ):
            # Zero is an index like any other, and cannot say that nothing was found.
            return Fitting([_MINUS_ONE] * (self._type in ("int", "long", "ssize_t")), sure=False)
        if self._is_returned:
            return self._status(constants)
        if is_flag:
            return Fitting([Tree("1" if ex.is_null(self._assigned[0]) else "0")], sure=False)
        if any(_is_sign_test(test, self._name) for test in tests):
            return Fitting([_MINUS_ONE, ex.ZERO], sure=False)
        zero = Tree("false") if "bool" in self._type else ex.ZERO
        reads = [self._code.nodes[fault.at] for fault in self._faults if fault.sure]
        return Fitting([zero], sure=all(ex.released(ex.expression_of(read)) for read in reads))

    def _status(self, constants: set[Tree]) -> Fitting:
        convention, code = Convention(self._study, self._habit), self._code
        fails = {convention.is_failure(value) for value in constants}
        jumps = [
            f.via for f in self._faults if f.via != NO_NODE and code.nodes[f.via].label == "goto"
        ]
        # Where success is said in so many words, a jump past that is a failure.
        failed = [jump for jump in jumps if False in fails or self._follows_failure(jump)]
        is_plain = any(fault.via == NO_NODE and fault.sure for fault in self._faults)
        successes = [*convention.successes(), Tree("false") if "bool" in self._type else ex.ZERO]
        if all(map(ex.is_constant, self._assigned)) and len(fails) == 1 and not self._is_addressed:
            return Fitting(successes if True in fails else convention.failures())
        if failed:
            return Fitting([] if is_plain and False not in fails else convention.failures())
        return Fitting(
            [*successes, *convention.failures()],
            sure=not any(f.sure for f in self._faults) or fails == {True},
        )

    def _follows_failure(self, jump: int) -> bool:
        code = self._code
        guards = (
            code.nodes[i].children[0] for i in code.above(jump) if code.nodes[i].label == "if"
        )
        guard, label = next(guards, ex.NOTHING), code.nodes[jump].children[0].label.lower()
        tests = [failure_test(term, True) for term in ex.terms(guard, "||", "&&")]
        is_result = any(
            place and fails and exits.last_holder(code, jump, place) != NO_NODE
            for place, fails in tests
        )
        return is_result or any(ex.calls(guard)) or bool(re.search("err|fail|bad", label))


def _is_sign_test(test: Tree, name: Tree) -> bool:
    return (
        not ex.null_test(test)
        and not ex.operands(test, ">", "<=")
        and failure_test(test, True)[0] == name
    )
