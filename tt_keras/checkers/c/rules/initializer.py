"""A variable that may be read before it is set.

```
-    char *name;
+    char *name = NULL;
```

No path that works today reads the first value, so any is harmless there. It is a fix if it is the
value that the uses call for: none for what is only tested or released, zero for a sum, a flag, a
string that is appended to, or the members of a struct that are never set.
"""

from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, signs
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Fault, Harm
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules import failing
from tt_keras.checkers.c.rules.base import Diagnosis, Proposal, Rule, Weight
from tt_keras.checkers.c.site import Site
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.warnings import Declined
from tt_keras.frontends.base import Rejected
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree

_ZEROS = Tree("list", [ex.ZERO])
_ROLES = {"strcat": "append", "strncat": "append", "realloc": "grow", "getline": "grow"}
_SUMS = frozenset("+= -= |= ^= ++ --".split())


class Initializer(Rule):
    """`Flaw.source` is the declaration."""

    harms = (Harm.UNSET,)
    unproved_form = "which first value is right"

    def is_worth_a_look(self, code: Code) -> bool:
        return signs.may_read_unset(code)

    def detect(self, function: FunctionAnalysis) -> Iterator[Diagnosis]:
        faults = (x for x in function.faults(Harm.UNSET) if not x.doubt and _variable(x))
        for fault in {x.origin: x for x in reversed(list(faults))}.values():
            flaw = _flaw(function, fault)
            is_sum = _declarator(function, flaw) != NO_NODE and _first_value(function, flaw) == (
                ex.ZERO,
                True,
            )
            yield Diagnosis(
                flaw,
                Weight.SURE if is_sum and function.flow.is_exact else Weight.LIKELY,
                f"a path reads '{_variable(fault)}' before it is set",
            )

    def locate(self, site: Site) -> Flaw:
        function, named = site.function, site.named_here() or site.named
        faults = [fault for fault in function.faults(Harm.UNSET) if _variable(fault)]
        own = [x for x in faults if named and _variable(x) == ex.root(named)]
        here = [fault for fault in own or faults if fault.at == site.at]
        if len({_variable(fault) for fault in here or own}) == 1:
            return _flaw(function, (here or own)[0])
        if not named or here:
            raise Declined("we cannot tell where the value that this line reads should be set")
        name, code = ex.root(named), site.code
        if code.declaration_of(name, site.at) < code.body or ex.dereferenced(named):
            raise Declined(f"we cannot tell where '{ex.text(named)}' should be set")
        # We take it that a call sets whatever it is given the address of.
        is_seen_set = (
            named.is_leaf
            and "[" not in function.type_of(named, site.at)
            and function.is_proof
            and not any(map(ex.addressed, code.nodes))
            and code.last_assignment(site.at + 1, named) != NO_NODE
        )
        if not is_seen_set:
            declaration = code.statement_at(code.declaration_of(name, site.at))
            flaw = Flaw(Kind.UNINITIALISED, site.at, Tree(name), declaration)
            if _declarator(function, flaw) == NO_NODE:
                raise Declined(f"we cannot tell on which path '{name}' is not set")
            return flaw
        line = site.line_of(max(code.last_assignment(site.at + 1, named), code.body))
        raise Declined(f"it is false: '{name}' is set along every path there, as on line {line}")

    def remaining(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        return flaw if _declarator(function, flaw) != NO_NODE else None

    def proposals(self, function: FunctionAnalysis, flaw: Flaw) -> Iterator[Proposal]:
        code, at = function.code, _declarator(function, flaw)
        value, is_proved = _first_value(function, flaw)
        if value:
            tree = code.edited({at: [Tree("init", [code.nodes[at], value])]})
            yield Proposal(tree, "" if is_proved else self.unproved_form, is_guess=value == ex.ZERO)

    def obligations(self, change: Change, flaw: Flaw) -> str:
        assert flaw.subject
        if any(_variable(x) == flaw.subject.label for x in change.new.faults(Harm.UNSET)):
            raise Rejected("it could still be read before it is set")
        if _first_value(change.old, flaw)[0] is None:
            raise Rejected("no first value fits")
        if not change.keeps_the_work() or change.new.code.tree == change.old.code.tree:
            raise Rejected("some of the function's work would be lost")
        # Following a null pointer is no worse than following one that is not set, but no cure.
        nulls = [x for x in change.new_faults if (x.harm, x.place) == (Harm.NULL, flaw.subject)]
        change.excuse(lambda x: x in nulls or x.harm == Harm.CLOSES_NOTHING)
        return f"whether '{flaw.subject.label}' is followed before it is set" if nulls else ""

    def why_not(self, function: FunctionAnalysis, flaw: Flaw) -> str:
        return f"true, but we cannot tell {self.unproved_form}"


def _variable(fault: Fault) -> str:
    is_local = len(fault.origin) == 1 and fault.origin[0][0] == st.VARIABLE
    return fault.origin[0][2].name if is_local else ""


def _flaw(function: FunctionAnalysis, fault: Fault) -> Flaw:
    code, name = function.code, _variable(fault)
    declaration = code.declaration_of(name, function.position(fault.at))
    return Flaw(
        Kind.UNINITIALISED, fault.at, Tree(name), code.statement_at(max(declaration, code.body))
    )


def _declarator(function: FunctionAnalysis, flaw: Flaw) -> int:
    assert flaw.subject
    at = fragments.declarator_of(function.code, flaw.subject.label, function.position(flaw.at))
    return NO_NODE if at < function.code.body or ex.is_a(function.code.nodes[at], "init") else at


def _first_value(function: FunctionAnalysis, flaw: Flaw) -> tuple[Tree | None, bool]:
    """Returns a value, and whether the reads that come too early call for it."""
    assert flaw.subject
    code, scope, subject = function.code, function.scope, flaw.subject
    kind = scope.resolved(function.type_of(subject, function.position(flaw.at)))
    places = {x.at for x in function.faults(Harm.UNSET) if _variable(x) == subject.label}
    reads = [
        i
        for at in places
        for i in range(at, code.end(at))
        if code.nodes[i] == subject and code.statement_at(i) == at
    ]
    # What is done only once a test has found it set does not see the first value.
    reads = [x for x in reads if not _is_guarded(function, x)]
    roles = {_role(function, i) for i in reads} - {"set"}
    if kind.endswith("]"):
        size = next(
            x for x in code.nodes[_declarator(function, flaw)].walk() if ex.is_a(x, "array")
        ).children[1:]
        is_fixed = all(scope.number(x) is not None or ex.is_constant(x) for x in size)
        return (Tree('""') if kind == "char []" else _ZEROS) if is_fixed else None, roles == {
            "append"
        }
    if scope.is_struct(kind):
        is_whole = all(
            x.doubt for x in function.faults(Harm.UNSET) if _variable(x) == subject.label
        )
        closed = (
            x for x in ex.calls(code.tree) if ex.callee(x) == "close" and ex.mentions(x, subject)
        )
        return _ZEROS, not any(closed) and bool(places) and (
            is_whole or roles <= {"sum", "release", "test"}
        )
    if kind.endswith("*"):
        is_returned = roles == {"return"} and any(map(ex.is_null, code.results))
        return ex.NULL, bool(roles) and (roles <= {"test", "release", "grow"} or is_returned)
    given = [ex.bare(value) for place, value in ex.assignments(code.tree) if place == subject]
    numbers = {scope.number(value) for value in given}
    is_descriptor = "release" in roles or any(
        ex.callee(x) in ("open", "socket", "accept", "dup") for x in given
    )
    if not scope.is_number(kind):
        is_followed = any(ex.dereferenced(node) == subject for node in code.nodes)
        if is_followed or (roles and roles <= {"test", "release"}):
            return ex.NULL, False
        return ex.ZERO if any(map(ex.is_constant, given)) else None, False
    if is_descriptor:
        return Tree("-1"), roles <= {"test", "release"}
    tests = (x for i in reads for x in [code.nodes[code.parents[i]]] if ex.is_a(x, ex.BINARY))
    if any(ex.failure_test(x)[0] == subject and not ex.null_test(x) for x in tests):
        return Tree("-1"), roles == {"test"} and -1 not in numbers
    if roles & {"divisor", "bound"}:
        return None, False
    if roles == {"product"}:
        return Tree("1"), True
    is_flag = (
        len(numbers) == 1 and numbers != {None} and roles <= {"test", "return"} and bool(roles)
    )
    if is_flag and 0 in numbers:
        failures = [x for x in code.results if (scope.number(x) or 0) < 0]
        return failures[0] if failures else Tree("1" if roles == {"test"} else "-1"), bool(
            failures
        ) or roles == {"test"}
    if (
        "return" in roles
        and is_flag
        and 0 not in numbers
        and any(x.state.failed for x in function.flow.exits)
    ):
        return next(x for x in given if scope.number(x)), False
    if "return" in roles and (not is_flag or numbers == {-1}) and failing.jumps_on_errors(function):
        return failing.error_value(function), False
    zero = Tree("false") if kind in ("bool", "_Bool") and Tree("true") in given else ex.ZERO
    is_a_sum = "sum" in roles and not any(number for number in numbers) and None not in numbers
    return zero, is_a_sum or (is_flag and (roles == {"test"} or min(numbers, key=str) in (1, -1)))


def _is_guarded(function: FunctionAnalysis, at: int) -> bool:
    code = function.code
    around = (
        x
        for x in code.above(at)
        if code.nodes[x].label in ("if", ex.CHOICE) or ex.operands(code.nodes[x], "&&")
    )
    tests = (
        code.nodes[x + 1]
        for x in around
        if not code.holds(x + 1, at)
        and (code.nodes[x].label != "if" or code.holds(code.children(x)[1], at))
    )
    return any(
        ex.failure_test(term) == (code.nodes[at], False)
        for x in tests
        for term in ex.terms(x, "&&")
    )


def _role(function: FunctionAnalysis, at: int) -> str:
    """Says what is done with a variable at one place."""
    code = function.code
    above = next(
        i
        for i in code.above(at)
        if code.nodes[i].label not in ("paren", "cast")
        and not (code.nodes[i].label == ex.MEMBER and code.nodes[i].children[1].label == ".")
    )
    node, signs = code.nodes[above], {x.label for x in code.nodes[above].children}
    is_first = code.holds(above + 1, at) or node.label == "update_expression"
    if node.label == "assign" and is_first:
        return "set"
    if node.label in ("assignment_expression", "update_expression") and is_first:
        return "sum" if signs & _SUMS else "product" if "*=" in signs else "other"
    if node.label == "call":
        is_target = any(code.holds(x, at) for x in code.children(above)[1:2])
        role = _ROLES.get(ex.callee(node), "other") if is_target else "other"
        return "release" if ex.released(node) else role
    is_compared = ex.failure_test(node)[0] is not None and node.label in (ex.BINARY, ex.UNARY)
    if (
        is_compared
        or (node.label in ("if", "while", ex.CHOICE) and is_first)
        or ex.operands(node, "&&", "||")
    ):
        return "test"
    if ex.operands(node, "/", "%") and not is_first:
        return "divisor"
    if ex.operands(node, "<", "<=", ">", ">=") and any(ex.is_a(x, "index") for x in node.children):
        return "bound"
    stores = ex.assignment(code.nodes[code.parents[above]])
    return (
        "return"
        if node.label == "return"
        else "sum"
        if "+" in signs and stores and stores[0] == code.nodes[at]
        else "other"
    )
