"""What a project does when something fails, how it releases things, and what callers test."""

import collections
import enum
import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, statements
from tt_keras.checkers.c.analysis import libc
from tt_keras.checkers.c.analysis import state as st
from tt_keras.checkers.c.analysis.dataflow import summary_of
from tt_keras.checkers.c.analysis.evaluation import COMPARISONS
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.index import Source
from tt_keras.checkers.c.analysis.macros import Expander
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.analysis.summaries import RESULT
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import NO_NODE, Tree

# In a call that is returned, this stands for what is released.
RELEASED = Tree("$")
OF_MEMORY = re.compile(r"(?i)memory|(?<![a-z])(oom|mem)(?![a-z])|nomem|alloc")
_ACQUIRERS = {
    libc.MEMORY: ("malloc", "calloc", "realloc", "strdup"),
    libc.FILE: ("fopen", "open", "opendir"),
}
_TESTS = re.compile(r"\bif ?\(.*(!\W*\w|NULL|< ?0|-1|== ?0)|\b[A-Z_]{4,} ?\(.*\);")
_COMPLAINS = re.compile(r"(?i)err|warn|fail|die|fatal")
_MAX_SAMPLE = 40


class Handler(NamedTuple):
    """A statement such as `if (p == NULL) goto fail;`, or any other early way out.

    Attributes:
        function: The one that holds it.
        at: Its position.
        actions: What it does, of which the last leaves.
        is_fatal: Whether that ends the program.
        failure: The class of failure that it tests for, or the empty string.
        subject: The `p`.
        call: The one whose result that is.
        source: The statement with that call.
    """

    function: FunctionAnalysis
    at: int
    actions: Sequence[Tree]
    is_fatal: bool
    failure: str = ""
    subject: Tree = ex.NOTHING
    call: Tree = ex.NOTHING
    source: int = NO_NODE


class Callers(enum.Enum):
    """What the callers in sight do about a result."""

    NONE = "there are none"
    TEST = "each tells it from success"
    ANSWER = "each does, but one may take it for an answer, such as the end of its input"
    IGNORE = "one does not"


def failure_of(scope: Scope, call: Tree) -> str:
    """Names the class of a call's failure, or gives the empty string if we know of none."""
    for inner in ex.calls(Expander(scope).expression(call, ())):
        name = ex.callee(inner)
        if scope.is_standard(name):
            release = libc.TABLE[name].release
            return release and libc.failure_of(release)
        summary = summary_of(scope, name)
        for outcome in summary.outcomes if summary else ():
            kinds = [outcome.get(x.target).failure for x in st.targets(outcome.load(RESULT, ""))]
            known = {*kinds, *(kind for _, kind in outcome.failed)}
            if known := known & {libc.MEMORY, libc.FILE}:
                return min(known)
        return libc.MEMORY if not summary and ex.sounds_like_allocator(name) else ""
    return ""


def may_mean_nothing(scope: Scope, call: Tree) -> bool:
    """Says whether a call can return a null pointer although nothing has failed."""
    found = (
        summary_of(scope, ex.callee(x)) for x in ex.calls(Expander(scope).expression(call, ()))
    )
    outcomes = (outcome for summary in found if summary for outcome in summary.outcomes)
    return any(0 in outcome.load(RESULT, "") and not outcome.failed for outcome in outcomes)


def handlers(function: FunctionAnalysis) -> list[Handler]:
    """Lists a function's early ways out. A macro such as `CHECK(p)` counts as its expansion."""
    code, found = function.code, []
    for at, node in code.each("case", "default"):
        actions = [x for x in node.children if statements.is_statement(x) and x.label != "break"]
        is_fatal = bool(actions) and function.ends_the_program(actions[-1])
        if is_fatal or (actions[1:] and actions[-1].label in ("return", "goto")):
            found.append(Handler(function, at, actions, is_fatal))
    for at, node in code.each("if", "stmt"):
        node = as_if(function, node)
        if not ex.is_a(node, "if") or not (actions := statements.contents(node.children[1])):
            continue
        is_fatal = function.ends_the_program(actions[-1])
        if is_fatal or actions[-1].label in ("return", "goto"):
            plain = Handler(function, at, actions, is_fatal)
            tested = (_tested(plain, term) for term in ex.terms(node.children[0], "||"))
            found.append(next(filter(None, tested), plain))
    return found


def as_if(function: FunctionAnalysis, statement: Tree) -> Tree:
    """Returns the one `if` that a macro stands for, or else the statement itself."""
    if not ex.is_a(statement, "stmt"):
        return statement
    found = Expander(function.scope).statement(statement, function.code.declarations)
    while found and found.label in ("block", "do"):
        parts = [x for x in found.children[: 1 if found.label == "do" else None] if x.children]
        found = parts[0] if len(parts) == 1 else None
    return found if found and ex.is_a(found, "if") and len(found.children) == 2 else statement


def _tested(handler: Handler, term: Tree) -> Handler | None:
    code, (subject, is_failure) = handler.function.code, ex.failure_test(term)
    source = code.last_assignment(handler.at + 1, subject) if subject and is_failure else NO_NODE
    call = (
        ex.bare(code.assigns(source, subject) or ex.NOTHING)
        if subject and source != NO_NODE
        else None
    )
    if not (subject and call and ex.is_a(call, "call")):
        return None
    failure = failure_of(handler.function.scope, call)
    return handler._replace(failure=failure, subject=subject, call=call, source=source)


def precedents(
    function: FunctionAnalysis, failure: str, in_project: bool, acquirer: str
) -> list[Handler]:
    """Lists how the other functions of its file, or of its project, meet a class of failure.

    It looks at those that call the C library, or an `acquirer` such as `xmlMalloc`.
    """
    scope, names = function.scope, tuple(dict.fromkeys([*_ACQUIRERS[failure], acquirer]))
    if (key := (failure, in_project, names)) not in scope.conventions:
        sources = itertools.islice(scope.everywhere(), 1, None) if in_project else [scope.source]
        found = itertools.islice(_acquiring(scope, sources, names), _MAX_SAMPLE)
        scope.conventions[key] = [x for own in found for x in handlers(own) if x.failure == failure]
    return [x for x in scope.conventions[key] if x.function.name != function.name]


def _acquiring(
    scope: Scope, sources: Iterable[Source], names: Sequence[str]
) -> Iterator[FunctionAnalysis]:
    for source in sources:
        uses = sorted(place for name in names for place in source.uses(name))
        # Parsing takes time, so it is spent only where a test follows.
        tested = (x for x in uses if _TESTS.search(source.text[max(0, x - 40) : x + 200]))
        for start in dict.fromkeys(map(source.holder_of, tested)):
            if start is not None and (definition := source.definition(start)):
                yield FunctionAnalysis(definition.code.tree, scope.project_scope(source))


def memory_helpers(function: FunctionAnalysis) -> Iterator[Tree]:
    """Yields the calls of its file's functions that exist to end the program for want of memory."""
    source = function.scope.source
    for name in (name for name in source.functions if OF_MEMORY.search(name)):
        call = statements.statement(Tree("call", [name]))
        if re.search(r"\(\s*(void\s*)?\)", source.head(name)) and function.ends_the_program(call):
            yield call


def callers(
    scope: Scope, name: str, error: int, successes: Sequence[int], depth: int = 0
) -> Callers:
    """Says what the callers of a function do when it returns an error value."""
    if scope.is_called_unseen(name):
        return Callers.IGNORE
    found = Callers.NONE
    for source, definition in scope.users(name):
        if definition is None:
            return Callers.IGNORE
        own = scope.project_scope(source)
        user = FunctionAnalysis(definition.code.tree, own)
        code = Code(user.code.tree.transform(functools.partial(as_if, user)))
        for at in (i for i in range(code.body, len(code.nodes)) if code.nodes[i] == Tree(name)):
            call, caller = code.parents[at], code.tree.children[0].label
            is_called = ex.is_a(code.nodes[call], "call") and at == call + 1
            verdict = _use_of(code, call, scope, error, successes) if is_called else Callers.IGNORE
            if verdict == Callers.NONE and caller == "main":
                verdict = Callers.TEST if error else Callers.IGNORE
            elif verdict == Callers.NONE and caller != name:
                verdict = (
                    callers(own, caller, error, successes, depth + 1)
                    if depth < 2
                    else Callers.IGNORE
                )
                verdict = Callers.TEST if verdict == Callers.NONE else verdict
            found = max(found, verdict, key=list(Callers).index)
        if found == Callers.IGNORE:
            break
    return found


def _use_of(code: Code, at: int, scope: Scope, error: int, successes: Sequence[int]) -> Callers:
    """Follows a result up to what tests it. It gives `NONE` for one that is passed on."""
    outcomes, holder = [error, *successes], None
    for above in code.above(at):
        node = code.nodes[above]
        others = [code.nodes[x] for x in code.children(above) if not code.holds(x, at)]
        is_condition = code.holds(above + 1, at) or node.label in ("for", "do")
        if node.label in ("assign", "init"):
            holder = ex.declared(node) if node.label == "init" else ex.bare(node.children[0])
        elif ex.is_a(node, ex.UNARY) and node.children[0].label == "!":
            outcomes = [not x for x in outcomes]
        elif ex.is_a(node, ex.BINARY) and (compare := COMPARISONS.get(node.children[1].label)):
            if (bound := scope.number(others[-1] if is_condition else others[0])) is None:
                return Callers.IGNORE
            outcomes = [compare(x, bound) if is_condition else compare(bound, x) for x in outcomes]
        elif ex.operands(node, "&&", "||") or (
            node.label in ("if", "while", "for", "do", ex.CHOICE) and is_condition
        ):
            if any(bool(outcomes[0]) == bool(x) for x in outcomes[1:]):
                return Callers.IGNORE
            return Callers.TEST if _gives_up(code, above, bool(outcomes[0])) else Callers.ANSWER
        elif node.label == "return":
            return Callers.NONE if outcomes == [error, *successes] else Callers.TEST
        elif node.label not in ("paren", "cast"):
            break
    if holder is None:
        return Callers.IGNORE
    later = (i for i in range(code.end(at), len(code.nodes)) if code.nodes[i] == holder)
    following = next(
        (
            i
            for i in later
            if code.nodes[code.parents[i]].label != "assign" or i != code.parents[i] + 1
        ),
        None,
    )
    return (
        Callers.IGNORE if following is None else _use_of(code, following, scope, error, successes)
    )


def _gives_up(code: Code, at: int, holds: bool) -> bool:
    """Says whether the branch that a condition leads to leaves, or reports an error."""
    statement = code.nodes[code.statement_at(at)]
    branch = statement.children[1 if holds else 2 :][:1] if statement.label == "if" else ()
    words = (word for part in branch for word in part.leaves())
    return any(map(statements.leaves_its_list, branch)) or any(map(_COMPLAINS.search, words))


def releases_of(scope: Scope, acquirer: str) -> list[Tree]:
    """Returns the project's calls that release what a function returns, commonest first."""
    if (key := ("releases", acquirer)) not in scope.conventions:
        found = []
        for _, definition in scope.users(acquirer, limit=12):
            tree = definition.code.tree if definition else ex.NOTHING
            places = {
                place for place, value in ex.assignments(tree) if ex.callee(value) == acquirer
            }
            for call in ex.calls(tree):
                if (place := ex.released(call)) and place in places:
                    found.append(ex.replaced(call, place, RELEASED))
        scope.conventions[key] = sorted(dict.fromkeys(found), key=found.count, reverse=True)
    return scope.conventions[key]


def releases_like(function: FunctionAnalysis, place: Tree, kind: str) -> Iterator[Tree]:
    """Yields how the project releases the same member or global, and then others of its type."""
    scope, name = function.scope, place.leaves()[-1]
    if ex.is_a(place, ex.MEMBER) or (place.is_leaf and name not in function.code.declarations):
        yield from _commonest(scope, name, name, lambda _, x, __: x.leaves()[-1] == name)
    if scope.is_pointer(kind):
        word = "" if standard_release(scope, kind) else re.findall(r"\w+", kind)[-1]
        yield from _commonest(scope, kind, word, lambda user, x, at: user.type_of(x, at) == kind)


def standard_release(scope: Scope, kind: str) -> str:
    """Names the function of the C library that releases a pointer of a type, if that is clear."""
    inner = scope.resolved(kind).rstrip(" *") if scope.is_pointer(kind) else ""
    is_raw = inner == "void" or (inner and scope.is_number(inner))
    return "free" if is_raw else {"FILE": "fclose", "DIR": "closedir"}.get(inner, "")


def _commonest(
    scope: Scope, title: str, word: str, fits: Callable[[FunctionAnalysis, Tree, int], bool]
) -> list[Tree]:
    """Lists the releases of some places in this file, and in other functions that have a word.

    `title` stands for the places that fit, and keys the result.
    """
    if (key := ("commonest", title, word)) in scope.conventions:
        return scope.conventions[key]
    starts = itertools.islice(itertools.chain(*scope.source.functions.values()), _MAX_SAMPLE)
    near = ((scope.source, scope.source.definition(start)) for start in starts)
    far = (x for x in scope.users(word, _MAX_SAMPLE) if x[0] is not scope.source) if word else ()
    users = itertools.chain(near, far)
    found = collections.Counter[Tree]()
    for user in (FunctionAnalysis(x.code.tree, scope.project_scope(own)) for own, x in users if x):
        for at, call in ((at, ex.expression_of(node)) for at, node in user.code.each("stmt")):
            if (place := ex.released(call)) and len(call.children) == 2 and fits(user, place, at):
                found[ex.replaced(call, place, RELEASED)] += 1
    return scope.conventions.setdefault(key, [call for call, _ in found.most_common()])


def lender(function: FunctionAnalysis, parameter: Tree) -> str:
    """Names a caller that gives a parameter what it later releases itself, or what is no block."""
    if parameter.label not in (parameters := function.code.parameters):
        return ""
    number = 1 + parameters.index(parameter.label)
    for code in (x.code for _, x in function.scope.users(function.name) if x):
        for at, call in enumerate(code.nodes):
            if ex.callee(call) != function.name or len(call.children) <= number:
                continue
            given = ex.bare(call.children[number])
            later = (ex.released(x) for x in code.nodes[at + 1 :] if ex.is_a(x, "call"))
            if ex.is_string(given) or ex.addressed(given) or given in later:
                return code.tree.children[0].label
    return ""


def destructors_of(scope: Scope, kind: str) -> Iterator[Tree]:
    """Yields the calls of the functions that take one pointer of a type, and release it."""
    if not (words := re.findall(r"\w+", re.sub(r"\b(const|struct|void|char)\b", "", kind))):
        return
    pattern = re.compile(rf"\(\s*(struct\s+)?{words[-1]}\b[\s*]*\w+\s*\)")
    for source in (x for x in scope.everywhere() if x.has(words[-1])):
        for name in filter(ex.sounds_like_release, source.functions):
            if pattern.search(source.head(name)) and source in scope.definers(name):
                by_address = source.head(name).partition("(")[2].count("*") > kind.count("*")
                yield fragments.expression(f"{name}({'&' if by_address else ''}$)") or ex.NOTHING
