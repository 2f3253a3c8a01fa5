"""Checks that a repair does what its warning calls for, and nothing else."""

import re
from collections.abc import Iterator

from tt_keras.checkers.c import exits, statements
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.checks.trial import Trial
from tt_keras.checkers.c.flow import locks
from tt_keras.checkers.c.statements import Code
from tt_keras.frontends.c import library
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

# The tokens that a repair of each kind without a subject may remove, and those that it may add.
_SIZES = r"[-+*1]|sizeof|struct|\w+"
_TOKENS = {
    Kind.FORMAT: ("", r'"%s"'),
    Kind.BOUNDS: (r"<=|>=|\*", r"<|>|" + _SIZES),
    Kind.SIZE: (r"\*", _SIZES),
    Kind.UNBOUNDED: (r"v?sprintf", r"v?snprintf|sizeof|\w+"),
    Kind.ASSIGNMENT: ("", "=="),
    Kind.FALLTHROUGH: ("", ""),
}
_MAX_CALLS = 5
_CLEANS_ITSELF = re.compile(r"__attribute__\W+_*cleanup|_cleanup_|g_auto|__do_|(?i:auto_?free)")


def _leaves(code: Code) -> Iterator[Tree]:
    return (node for node in code.nodes if node.is_leaf)


def _calls(code: Code) -> Iterator[Tree]:
    return ex.calls(code.tree)


def _stores(code: Code) -> Iterator[Tree]:
    for index in code.statements:
        for place, node in code.stores(index):
            pair = ex.assignment(node)
            yield Tree("assign", [place, pair[1]]) if pair else node


def keeps_the_work(trial: Trial) -> str:
    """No call, store, test or jump is lost, except the release that a warning is about."""
    if not (flaw := trial.flaw):
        return ""
    lost = trial.difference(_leaves)[0]
    if flaw.kind in _TOKENS:
        odd = [leaf for leaf in lost if not re.fullmatch(_TOKENS[flaw.kind][0], leaf.label)]
        return f"it removes '{odd[0].label}'" if odd else ""
    old, spare = trial.old.code, list[str]()
    if flaw.kind in (Kind.DOUBLE_FREE, Kind.BAD_FREE):
        for call in (c for c in trial.difference(_calls)[0] if ex.released(c) == flaw.subject):
            spare += [*call.leaves() * 2, "NULL", "!=", "0", ">="]
    elif flaw.kind == Kind.LEAK and flaw.at not in trial.moved:
        spare += old.nodes[flaw.at].leaves()
    elif flaw.kind == Kind.REALLOC and flaw.subject:
        spare += [*flaw.subject.leaves(), "!", "==", "NULL"]
    for leaf in lost:
        if leaf.label not in spare:
            return f"it removes '{leaf.label}'"
        spare.remove(leaf.label)
    gone, added = trial.jumps
    if len(gone) > len(added) or (gone and flaw.kind != Kind.LEAK):
        return f"it removes a '{gone[0].label}'"
    if flaw.kind in (Kind.USE_AFTER_FREE, Kind.REALLOC):
        return ""
    changed = [*trial.difference(_stores)[0], *trial.difference(_calls)[0]]
    changed = [change for change in changed if not ex.released(change)]
    return f"it changes '{ex.text(changed[0])}'" if changed else ""


def adds_only_what_is_needed(trial: Trial) -> str:
    """What is added is of the warning's kind: a release for a leak, a test for a null pointer."""
    if not (flaw := trial.flaw):
        return ""
    if flaw.kind in _TOKENS:
        return _odd_token(trial, flaw.kind)
    calls, stores, jumps = trial.difference(_calls)[1], trial.difference(_stores)[1], trial.jumps[1]
    may_leave = flaw.kind in (Kind.NULL, Kind.REALLOC)
    if len(calls) > _MAX_CALLS:
        return f"it takes {len(calls)} releases, which call for a shared clean-up"
    for call in calls:
        if not _is_needed(trial, call, may_leave):
            return f"it adds a call of {ex.callee(call)}"
    if len(jumps) > (may_leave or len(trial.jumps[0])):
        return f"it adds a '{jumps[0].label}'"
    code, fresh = (
        trial.new.code,
        trial.new.code.declarations.keys() - trial.old.code.declarations.keys(),
    )
    results = code.results
    for store in stores:
        place, value = ex.assignment(store) or (store, store)
        is_copy = not fresh.isdisjoint(store.leaves())
        is_reset = ex.is_constant(value) and (
            place == flaw.subject or (may_leave and place.label == "errno")
        )
        is_first = flaw.kind == Kind.UNINITIALISED and place == flaw.subject
        is_undoing = may_leave and store in _stores(trial.old.code) and Tree("--") in store.children
        if not (is_undoing or is_copy or is_reset or is_first or (place in results and jumps)):
            return f"it adds '{ex.text(store)}'"
    if fresh and flaw.kind not in (Kind.LEAK, Kind.USE_AFTER_FREE, Kind.REALLOC):
        return f"it adds the variable '{min(fresh)}'"
    if fresh and not all(_has_the_right_type(trial, name) for name in fresh):
        return f"we cannot confirm the type of its variable '{min(fresh)}'"
    for term in trial.difference(_conditions)[1]:
        tested = (ex.null_test(term) or ex.operands(term, ">=", "!=") or [ex.NOTHING])[0]
        is_guard = tested in map(ex.released, calls) or tested.label in fresh
        if not (
            is_guard
            or (tested == flaw.subject and flaw.kind == Kind.NULL)
            or fresh & {*term.leaves()}
        ):
            return f"it adds a test of '{ex.text(term)}' that the warning does not call for"
    return ""


def leaves_cleanups_alone(trial: Trial) -> str:
    """A variable with a cleanup attribute is released when it goes out of scope."""
    body = trial.text[trial.spans[0].start : trial.spans[-1].end] if trial.spans else ""
    for subject in filter(None, map(ex.released, trial.difference(_calls)[1])):
        declaration = re.search(rf"[^;{{}}]{{0,200}}\b{re.escape(subject.label)}\b[^;=]*", body)
        words = re.findall(r"\w+", declaration[0]) if declaration else []
        spelled = " ".join([*words, *(trial.old.symbols.macro(word) or "" for word in words)])
        if subject.is_leaf and _CLEANS_ITSELF.search(spelled):
            return f"'{subject.label}' is released by its cleanup attribute"
    return ""


def _conditions(code: Code) -> Iterator[Tree]:
    heads = (
        n.children[0] for n in code.nodes if n.label in ("if", "while", ex.CHOICE) and n.children
    )
    return (ex.bare(term) for head in heads for term in ex.terms(head, "&&", "||"))


def _is_needed(trial: Trial, call: Tree, may_leave: bool) -> bool:
    assert trial.flaw
    flaw, old, name = trial.flaw, trial.old, ex.callee(call)
    if (trial.new.code.declarations.keys() - old.code.declarations.keys()) & {*call.leaves()}:
        return name in map(ex.callee, trial.difference(_calls)[0])
    if flaw.hint and call == ex.expression_of(flaw.hint):
        return True
    if (subject := ex.released(call)) is not None:
        usual = old.resources.get(subject) or old.release_of(subject, flaw.at)
        is_known = call in _calls(old.code) or call == ex.expression_of(usual or ex.NOTHING)
        if flaw.kind == Kind.BAD_FREE:
            return name in library.RELEASERS.values()
        is_mine = (
            subject in old.resources
            or subject == flaw.subject
            or not old.resources.keys().isdisjoint(ex.owners(subject))
        )
        is_mine |= may_leave and call in _customary(trial)
        return is_known and is_mine and (may_leave or flaw.kind == Kind.LEAK)
    if not may_leave or call not in _calls(old.code):
        return False
    origin = exits.origin(old.code, flaw.source, flaw.subject)
    allocates = flaw.kind == Kind.REALLOC or ex.sounds_like_allocator(origin)
    is_plain = not any(map(ex.is_string, call.walk()))
    is_message = allocates and exits.speaks_of_memory(call) and not ex.sounds_like_allocator(name)
    names_other = any(
        leaf in old.code.declarations and Tree(leaf) in old.resources for leaf in call.leaves()
    )
    return bool(
        locks.closes(name)
        or (is_message and not names_other)
        or (is_plain and old.symbols.never_returns(name))
    )


def _customary(trial: Trial) -> list[Tree]:
    """Returns the releases of the function's own ways out."""
    branches = (node.children[1] for _, node in trial.old.code.each("if"))
    return [
        call
        for branch in branches
        if statements.leaves_its_list(branch)
        for call in ex.calls(branch)
    ]


def _has_the_right_type(trial: Trial, name: str) -> bool:
    code, variable = trial.new.code, Tree(name)
    at = code.declarations[name][0]
    kind = trial.new.type_of(variable, at)
    if any(
        node.children == (variable,) or node.children == (Tree("paren", [variable]),)
        for _, node in code.each("return")
    ):
        return kind == code.returns
    for place, value in ex.assignments(code.tree):
        other = (
            ex.bare(value) if place == variable else place if ex.bare(value) == variable else None
        )
        if (
            other
            and ex.is_place(other)
            and trial.new.type_of(other, _last_use(code, variable)) == kind
        ):
            return True
    return kind == "void *" and trial.flaw is not None and trial.flaw.kind == Kind.REALLOC


def _last_use(code: Code, variable: Tree) -> int:
    return max(index for index, node in enumerate(code.nodes) if node == variable)


def _odd_token(trial: Trial, kind: Kind) -> str:
    added = trial.difference(_leaves)[1]
    calls = [
        c
        for c in trial.difference(lambda code: [Tree(ex.callee(c)) for c in _calls(code)])[1]
        if "snprintf" not in c.label
    ]
    odd = [leaf for leaf in added if not re.fullmatch(_TOKENS[kind][1], leaf.label)] + calls
    odd += [leaf for leaf in added if ex.number(leaf) not in (None, 1)]
    odd += [jump for jump in trial.jumps[1] if (kind, jump.label) != (Kind.FALLTHROUGH, "break")]
    odd += [Tree(trial.new.code.nodes[i].label) for i in trial.fresh if kind != Kind.FALLTHROUGH]
    return f"it adds '{odd[0].label}'" if odd else ""
