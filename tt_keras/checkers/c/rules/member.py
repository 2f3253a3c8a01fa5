"""Whether a struct owns a member, as all the functions that name the member show."""

import contextlib
import re

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.analysis import conventions, libc
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.state import TooComplex
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.rules import releasing
from tt_keras.trees import Tree

_MAX_USERS, _COPIERS = 40, ("memcpy", "memmove", "fread", "read")


def ownership(destructor: FunctionAnalysis, flaw: Flaw) -> tuple[Tree | None, str]:
    """Returns the member's release unless it is known to be borrowed, and what is in doubt."""
    assert flaw.subject
    scope, name, member = destructor.scope, ex.text(flaw.subject), flaw.subject.children[-1]
    kind = scope.resolved(destructor.type_of(ex.outer(flaw.subject) or ex.NOTHING, flaw.at))
    users = [
        x
        for word in (
            member.label,
            *re.findall(r"\w+", destructor.type_of(ex.outer(flaw.subject) or ex.NOTHING, flaw.at))[
                -1:
            ],
        )
        for x in scope.users(word, _MAX_USERS)
    ]
    doubt = (
        ""
        if kind and len(users) < _MAX_USERS and all(x for _, x in users)
        else f"what else uses '{name}'"
    )
    hiding = re.compile(rf"(#\s*define.*(\.|->)|union\s*\w*\s*{{[^}}]*\b){member.label}\b")
    if any(x.has(member.label) and hiding.search(x.text) for x in scope.everywhere()):
        doubt = f"what a macro or a union does with '{name}'"
    found, customary, is_borrowed = set[Tree](), list[Tree](), False
    for source, definition in {id(x): (source, x) for source, x in users if x}.values():
        function = FunctionAnalysis(definition.code.tree, scope.project_scope(source))
        code = function.code
        uses = [
            at
            for at, node in enumerate(code.nodes)
            if ex.is_a(node, ex.MEMBER) and node.children[-1] == member
            if scope.resolved(function.type_of(node.children[0], at)).removesuffix(" *")
            in (kind.removesuffix(" *"), "")
        ]
        stores = [at for at in uses if code.nodes[at - 1].label == "assign"]
        for at in (at for at in stores if not ex.is_null(code.nodes[at - 1].children[1])):
            if release := _release_of(function, at):
                found.add(ex.replaced(release, code.nodes[at], flaw.subject))
            else:
                doubt = f"whether '{name}' is borrowed in {function.name}"
                is_borrowed |= not ex.callee(code.nodes[at - 1].children[1])
        if _takes_it_whole(function, kind) or not all(
            _only_looks(function, at, stores) for at in uses if at not in stores
        ):
            doubt = doubt or f"whether {function.name} keeps or releases '{name}'"
        calls = (code.nodes[code.parents[at]] for at in uses)
        customary += (
            Tree("call", [x.children[0], flaw.subject])
            for x in calls
            if ex.released(x) and len(x.children) == 2
        )
        if _leaves_it_unset(function, kind, stores, destructor.name):
            doubt = doubt or f"whether {function.name} always sets '{name}'"
    if len(found) == 1 and not (is_borrowed and not customary):
        return found.pop(), doubt
    typed = conventions.destructors_of(scope, destructor.type_of(flaw.subject, flaw.at))
    others = customary or [
        ex.replaced(x, conventions.RELEASED, flaw.subject) for x in typed if not is_borrowed
    ]
    doubt = doubt or f"what releases '{name}'"
    return statements.statement(others[0]) if others else None, doubt


def _release_of(function: FunctionAnalysis, at: int) -> Tree | None:
    """Returns the release of what a store puts into a member, if that is a new block."""
    place, statement = function.code.nodes[at], function.code.statement_at(at)
    if (place, ex.bare(function.code.nodes[at - 1].children[1])) not in function.filled(statement):
        return None
    with contextlib.suppress(TooComplex):
        return _release_of_new(function, statement, place)
    return None


def _release_of_new(function: FunctionAnalysis, statement: int, place: Tree) -> Tree | None:
    made = [
        x
        for x, its in function.flow.made.items()
        if function.source_of(x) == statement and its.is_owned and not its.doubt
    ]
    own = [origin for origin in made if place in function.holders_of(origin)]
    return next(iter(releasing.releases(function, own[0], place)), None) if own else None


def _only_looks(function: FunctionAnalysis, at: int, stores: list[int]) -> bool:
    """Says whether a use of the member makes no copy of it, and leaves it not released."""
    code = function.code
    above = next(i for i in code.above(at) if code.nodes[i].label not in ("paren", "cast"))
    node, statement = code.nodes[above], code.statement_at(at)
    if node.label != "call":
        is_read = ex.dereferenced(node) == code.nodes[at] and not ex.addressed(
            code.nodes[code.parents[above]]
        )
        return (
            is_read
            or node.label in ("if", "sizeof", ex.UNARY)
            or bool(ex.operands(node, "==", "!=", "&&", "||"))
        )
    if not function.scope.is_standard(name := ex.callee(node)):
        return False
    if ex.released(node) or name == "realloc":
        following = [*code.following(statement)][:1]
        ends_it = any(
            ex.expression_of(code.nodes[x])
            == Tree("call", ["free", ex.outer(code.nodes[at]) or ex.NOTHING])
            for x in following
        )
        return ends_it or any(
            code.statement_at(store) in (statement, *following) for store in stores
        )
    is_dropped = statements.is_statement(code.nodes[code.parents[above]])
    gives_a_number = libc.TABLE[name].result.name in (
        "NUMBER",
        "COUNT",
        "STATUS",
        "COUNT_OR_ERROR",
        "NEW",
    )
    return (is_dropped or gives_a_number) and not set(libc.TABLE[name].roles) & set("ke")


def _takes_it_whole(function: FunctionAnalysis, kind: str) -> bool:
    """Says whether it may copy or fill such a struct, without naming its members."""
    code, scope = function.code, function.scope
    for at, node in enumerate(code.nodes[code.body :], code.body):
        parent = code.nodes[code.parents[at]]
        if (
            parent.label in (ex.MEMBER, "sizeof", "sizeof_expression", "declare", "pointer")
            or not ex.is_place(node)
            or ex.addressed(parent)
        ):
            continue
        own = scope.resolved(function.type_of(node, at))
        if own == kind.removesuffix(" *") or (own == kind and ex.callee(parent) in _COPIERS):
            return True
    return False


def _leaves_it_unset(
    function: FunctionAnalysis, kind: str, stores: list[int], destructor: str
) -> bool:
    """Says whether it makes such a struct, and may let it go before the member has a value."""
    code, scope = function.code, function.scope
    for at in code.statements:
        for place, _ in function.filled(at):
            if scope.resolved(function.type_of(place, at)) != kind:
                continue
            is_raw = any(
                x[0][1] == at and its.release == "free" and not its.doubt
                for x, its in function.flow.made.items()
            )
            unset = (
                st.UNSET
                in x.state.load(
                    ref.target, "." + code.nodes[stores[0]].children[-1].label if stores else ".?"
                )
                for x in function.flow.exits
                for ref in st.targets(x.value)
            )
            early = (
                i
                for i, x in enumerate(code.nodes[: min(stores, default=0)])
                if ex.callee(x) == destructor
            )
            if is_raw and stores and (any(unset) or any(early)):
                return True
            if (
                is_raw
                and not stores
                and any(ex.callee(call) == "malloc" for _, call in function.filled(at))
            ):
                return True
    return False
