"""Tells an error exit from any other, and words it for another failure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.analysis import conventions, libc
from tt_keras.checkers.c.analysis.conventions import Handler
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Ending
from tt_keras.trees import Tree

LOGS = re.compile(r"(?i)print|log|err|warn|debug|trace|msg|report|complain")
_PLAIN_WORDS = frozenset(
    """a allocate allocating allocation alloc can cannot calloc could couldn create critical enough
    error exhausted fail failed failure fatal file fopen for in insufficient is left malloc mem
    memory n no not of oom open opening out realloc s strdup t the to unable while""".split()
)
_ANY_ERROR = re.compile(r"NULL|FALSE|EOF|(\w+_)?(ERR|ERROR|FAIL|FAILED|FAILURE)")
_OPENERS = ("fopen", "open", "opendir")
_MESSAGES = {libc.MEMORY: "out of memory", libc.FILE: "cannot open a file"}


class Failure(NamedTuple):
    """A call that can fail, its statement, the place that gets its result, and its class."""

    call: Tree
    source: int
    subject: Tree
    kind: str


def is_an_error(handler: Handler) -> bool:
    """Tells an exit that reports a failure from one that has simply finished early."""
    function, last = handler.function, handler.actions[-1]
    values = [*last.children[:1]] if last.label == "return" else []
    values += [value for action in handler.actions[:-1] for _, value in ex.assignments(action)]
    values += (
        ex.expression_of(last).children[1:2] if ex.callee(ex.expression_of(last)) == "exit" else ()
    )
    numbers = [function.scope.number(value) for value in values]
    if handler.is_fatal:
        is_wordy = any(map(is_a_log, handler.actions)) or any(map(ex.is_string, last.walk()))
        return (
            function.endings(last) != [Ending.SUCCESS]
            and (is_wordy or bool(numbers))
            and "usage" not in str(handler.actions).lower()
        )
    if last.label == "return" and not last.children:
        return any("stderr" in x.leaves() or "perror" in x.leaves() for x in handler.actions)
    is_negative = any((number or 0) < 0 for number in numbers) or any(
        libc.ERRORS.intersection(x.leaves()) for x in values
    )
    final = [
        status
        for x in function.code.results[-1:]
        if (status := function.scope.number(x)) is not None
    ]
    # A status that differs from the last one is a failure, if callers turn out to test for it.
    differs = any(
        {x, y} == {0, 1} or (y == 0 and x) for x in numbers if x is not None for y in final
    )
    return (
        is_negative
        or differs
        or handler.failure in _MESSAGES
        or any(map(is_a_log, handler.actions[:-1]))
    )


def is_a_log(action: Tree) -> bool:
    """Says whether a statement only writes a message."""
    call = ex.expression_of(action)
    is_wordy = any(ex.is_string(x) or x.label == "concatenated_string" for x in call.children[1:])
    return ex.callee(call) in libc.LOGS or bool(is_wordy and LOGS.search(ex.callee(call)))


def extras(handler: Handler) -> list[Tree]:
    """Returns what an exit does besides logging, releasing, setting its status and leaving."""

    def is_usual(action: Tree) -> bool:
        guarded = (
            action.children[1] if ex.is_a(action, "if") and not action.children[2:] else action
        )
        place, value = ex.assignment(ex.expression_of(action)) or (ex.NOTHING, ex.NOTHING)
        is_status = place.label in (
            "errno",
            *handler.function.code.declarations,
        ) and ex.is_constant(value)
        releases = all(ex.released(ex.expression_of(x)) for x in statements.contents(guarded))
        return is_status or releases or is_a_log(action)

    return [action for action in handler.actions[:-1] if not is_usual(action)]


def adapted(handler: Handler, function: FunctionAnalysis, failure: Failure) -> list[Tree]:
    """Words another exit's actions for this failure, or gives nothing if they cannot be.

    Its releases are left out, since the analysis knows what is to be released here.
    """
    theirs, is_own = handler.function.code, handler.function.code.tree == function.code.tree
    is_alike = handler.failure == failure.kind and failure.kind == libc.FILE
    given = dict(
        zip(
            handler.call.children[1:2] if is_alike else (), failure.call.children[1:2], strict=False
        )
    )
    found = []
    for action in handler.actions:
        guarded = (
            action.children[1] if ex.is_a(action, "if") and len(action.children) == 2 else action
        )
        if all(ex.released(ex.expression_of(x)) for x in statements.contents(guarded)):
            continue
        # What an exit does about another failure, or about later work, is not for this one.
        is_before = is_own and handler.at < failure.source
        call = ex.expression_of(action)
        is_a_store, is_before = (
            not ex.callee(call),
            is_before or (handler.is_fatal and len(call.children) == 1),
        )
        if (
            action in extras(handler)
            and handler.failure != failure.kind
            and (is_a_store or not is_before)
        ):
            continue
        is_wordy = action.label == "stmt" and (is_a_log(action) or action is handler.actions[-1])
        action = action.transform(lambda node: given.get(node, node))
        if (
            is_wordy
            and not (action := _reworded(action, handler, failure, function) or ex.NOTHING).children
        ):
            if handler.is_fatal and not is_a_log(handler.actions[0]):
                return []
            continue
        foreign = (x for x in action.walk() if x.is_leaf and x.label in theirs.declarations)
        if not is_own and any(not ex.mentions(failure.call, x) for x in foreign):
            return []
        if (
            ex.callee(call := ex.expression_of(action)) == "exit"
            and function.scope.number(call.children[-1]) == 0
        ):
            action = statements.statement(Tree("call", ["exit", "1"]))
        found.append(action)
    is_whole = (
        found
        and function.leaves(found[-1])
        and not any(ex.mentions(x, handler.subject) for x in found[-1:] if handler.subject.label)
    )
    if (
        found
        and found[-1].label == "return"
        and found[-1].children == (handler.subject,)
        and ex.failure_test(theirs.nodes[handler.at + 1])[0]
    ):
        return [*found[:-1], Tree("return", [ex.NULL])] if "*" in function.code.returns else []
    return found if is_whole and (is_own or can_use(function, found)) else []


def with_its_cause(
    function: FunctionAnalysis, actions: Sequence[Tree], failure: Failure
) -> tuple[list[Tree], bool]:
    """Replaces the code of another error, as `EINVAL` with `ENOMEM`, and says if none is left."""
    scope, better, fits = function.scope, {}, True
    values = [x for action in actions if action.label == "return" for x in action.children]
    values += [value for action in actions for _, value in ex.assignments(action)]
    for code in {
        x for value in values for x in value.leaves() if x.isupper() and not _ANY_ERROR.fullmatch(x)
    }:
        names = ["ENOMEM"] if code in libc.ERRORS else scope.constants_like(code)
        of_memory = [x for x in names if conventions.OF_MEMORY.search(x)]
        if failure.kind == libc.MEMORY and len(of_memory) == 1:
            better[Tree(code)] = Tree(of_memory[0])
        else:
            fits = False
    return [action.transform(lambda node: better.get(node, node)) for action in actions], fits


def _reworded(
    action: Tree, handler: Handler, failure: Failure, function: FunctionAnalysis
) -> Tree | None:
    """A message about another failure, or another variable, gets plain words."""
    call, is_alike = ex.expression_of(action), handler.failure == failure.kind
    name, parts = ex.callee(call), call.children
    texts = [n for n, x in enumerate(parts) if ex.is_string(x) or x.label == "concatenated_string"]
    if name == "perror" and (texts or not is_alike or not ex.mentions(failure.call, parts[-1])):
        return statements.statement(perror_of(failure))
    if not texts:
        return action if is_alike or name in ("exit", "_exit", "abort", "fflush") else None
    said = " ".join(word for n in texts for word in parts[n].leaves()).lower()
    words = set(re.findall(r"[a-z_]\w*", re.sub(r"\\.|%[-.\d]*[a-z]+", " ", said)))
    own, rest = (
        function.name.lower() if handler.function.name == function.name else "",
        parts[texts[0] + 1 :],
    )
    used = (
        x for part in rest for x in part.walk() if x.label in handler.function.code.declarations
    )
    if (
        is_alike
        and words <= {*_PLAIN_WORDS, own}
        and all(ex.mentions(failure.call, x) for x in used)
    ):
        return action
    if rest and "%" not in parts[texts[0]].label and name != "fputs":
        return None
    ending = "\\n" if parts[texts[0]].leaves()[-1].endswith('\\n"') else ""
    missing = re.sub(r"\W+", " ", f"missing {ex.text(failure.subject)}").strip()
    message = Tree(f'"{_MESSAGES.get(failure.kind, missing)}{ending}"')
    return statements.statement(
        Tree("call", [*parts[: texts[0]], message, *(rest if name == "fputs" else ())])
    )


def perror_of(failure: Failure) -> Tree:
    """Returns the call of `perror` that names the file, or else the function that has failed."""
    path = failure.call.children[1:2] if ex.callee(failure.call) in _OPENERS else ()
    about = path[0] if path and path[0].is_leaf else f'"{ex.callee(failure.call)}"'
    return Tree("call", ["perror", about])


def can_use(function: FunctionAnalysis, actions: Sequence[Tree]) -> bool:
    """Says whether all that some statements name is declared before a function."""
    scope, words = (
        function.scope,
        {x for action in actions for x in action.leaves() if x.isidentifier()},
    )
    words -= {*function.code.declarations, *libc.CONSTANTS, "stderr", "NULL", "errno", "__func__"}
    foreign = (x for x in words if not scope.is_standard(x) and not x.startswith("__"))
    return all(scope.is_declared_before(word, function.name) for word in foreign)
