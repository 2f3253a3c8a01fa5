"""Checks what a repaired function tells its caller, and what it does when nothing is wrong."""

import re
from collections.abc import Iterator

from tt_keras.frontends.c import exits, statements
from tt_keras.frontends.c import expressions as ex
from tt_keras.frontends.c.checks.trial import Trial
from tt_keras.frontends.c.failure import Convention
from tt_keras.frontends.c.flaw import Flaw
from tt_keras.frontends.c.flow.graph import Op
from tt_keras.frontends.c.flow.study import Study
from tt_keras.frontends.c.flow.tracking import Null, failure_test
from tt_keras.frontends.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree


def _origin(study: Study, flaw: Flaw) -> str:
    value = (
        study.code.assigns(flaw.source, flaw.subject)
        if flaw.subject and flaw.source != NO_NODE
        else None
    )
    return ex.callee(value or ex.NOTHING)


def _new_jumps(trial: Trial) -> list[int]:
    return [i for i in trial.fresh if trial.new.code.nodes[i].label in statements.JUMPS]


def failure_is_reported(trial: Trial) -> str:
    """A failed allocation makes the function fail, with the value that means so there."""
    flaw = trial.flaw
    if not flaw or not flaw.subject or flaw.kind not in (Kind.NULL, Kind.REALLOC):
        return ""
    old, new, convention = trial.old, trial.new, Convention(trial.old, flaw.hint)
    allocates = ex.sounds_like_allocator(_origin(old, flaw))
    jumps = _new_jumps(trial)
    is_late = (
        any(b.subject == flaw.subject and b.at > flaw.at for b in exits.bailouts(old.code))
        and not trial.difference(
            lambda c: [Tree(n.label) for n in c.nodes if n.label in statements.JUMPS]
        )[1]
    )
    if (
        flaw.kind == Kind.NULL
        and allocates
        and not is_late
        and not any(new.code.nodes[i].label in ("return", "goto") for i in jumps)
    ):
        is_fatal = any(
            statements.leaves_its_list(new.code.nodes[i]) and new.code.nodes[i].label == "stmt"
            for i in trial.fresh
        )
        joins = len([*exits.bailouts(new.code)]) > len([*exits.bailouts(old.code)]) and not jumps
        is_returned = any(
            ex.bare(v) == flaw.subject for _, node in old.code.each("return") for v in node.children
        )
        if not (is_fatal or joins or is_returned):
            return "it goes on as if the allocation had not failed"
    if is_late or (
        flaw.kind == Kind.REALLOC
        and not trial.difference(lambda c: [n for _, n in c.each("return", "goto")])[1]
    ):
        return ""
    for way in new.track(flaw.subject, Kind.NULL).exits:
        via = way.state.via
        is_new = way.at in jumps or (
            via in jumps and way.state.null == Null.YES and new.code.nodes[via].label == "goto"
        )
        is_told = convention.is_failure(way.value) or (
            not allocates and _is_neutral(old, way.value)
        )
        if is_new and not is_told:
            return "it does not tell the caller of the failure"
    return ""


def _is_neutral(study: Study, value: Tree) -> bool:
    """For a missing argument, a function may give the answer that it gives for its other ones."""
    lasts = (b.actions[-1] for b in exits.bailouts(study.code) if not b.origin)
    return ex.is_constant(value) and any(
        value in map(ex.bare, last.children) for last in lasts if last.label == "return"
    )


def success_is_kept(trial: Trial) -> str:
    """A new test gives up only where the null pointer would have done harm."""
    flaw, old = trial.flaw, trial.old
    if not flaw or flaw.kind != Kind.NULL or not flaw.subject:
        return ""
    origins = {after: before for before, after in trial.moved.items()}
    known = {b.at for b in exits.bailouts(old.code) if b.subject == flaw.subject}
    for bailout in exits.bailouts(trial.new.code):
        if bailout.subject != flaw.subject or origins.get(bailout.at) in known:
            continue
        following = next(
            (origins[i] for i in trial.new.code.following(bailout.at) if i in origins), NO_NODE
        )
        if ex.sounds_like_allocator(bailout.origin) and bailout.at < trial.moved.get(flaw.at, 0):
            if any(
                old.code.assigns(i, flaw.subject) is None and i < flaw.at and i >= following
                for i in known
            ):
                return f"'{ex.text(flaw.subject)}' is tested already"
        elif following != NO_NODE and _works_without(old, following, flaw.subject):
            return f"it gives up where the function can do without '{ex.text(flaw.subject)}'"
    return ""


def _works_without(study: Study, start: int, subject: Tree) -> bool:
    """Says whether a path from a statement has an effect, and never uses a null subject."""
    graph = study.graph
    seen, stack = set(), [(graph.entries[start], False)]
    while stack:
        if (item := stack.pop()) in seen:
            continue
        seen.add(item)
        step, has_worked = graph.steps[item[0]], item[1]
        successors = step.successors
        if step.op == Op.FOLLOW and step.tree == subject:
            continue
        if (
            step.op == Op.CALL
            and subject in map(ex.bare, step.tree.children[1:])
            and not ex.released(step.tree)
        ):
            continue
        if step.op == Op.SET and step.tree in (subject, *ex.owners(subject)):
            return True
        if (
            step.op == Op.RETURN
            and has_worked
            and not (
                step.at != study.code.body
                and not Convention(study).is_void
                and Convention(study).is_failure(step.tree)
            )
        ):
            return True
        if step.op == Op.TEST and (test := ex.null_test(step.tree)) and test[0] == subject:
            successors = [successors[not test[1]]]
        works = step.op == Op.CALL or (step.op == Op.SET and not step.tree.is_leaf)
        stack += [(successor, has_worked or works) for successor in successors]
    return False


def result_is_unchanged(trial: Trial) -> str:
    """A `return` that becomes a jump to the clean-up still gives its value, and does no more."""
    flaw = trial.flaw
    if not flaw or flaw.kind != Kind.LEAK or not flaw.subject or not (jumps := _new_jumps(trial)):
        return ""
    old, new = trial.old.code, trial.new.code
    was, jump = old.nodes[flaw.at], new.nodes[jumps[0]]
    if was.label == jump.label == "return":
        fresh = new.declarations.keys() - old.declarations.keys()
        return "" if was == jump or fresh else "it changes the result"
    if was.label != "return" or jump.label != "goto":
        return "it changes where the function goes on"
    wanted = ex.bare(was.children[0]) if was.children else ex.NOTHING
    for way in trial.new.track(flaw.subject, Kind.LEAK, flaw.hint, through=jumps[0]).exits:
        named = (
            [ex.bare(value) for value in new.nodes[way.at].children] if way.at != new.body else []
        )
        is_stored = any(
            ex.assignment(ex.expression_of(new.nodes[i]))
            in [(n, v) for n in named for v in was.children]
            for i in trial.fresh
        )
        is_same = (
            way.value == wanted
            or named == [wanted]
            or is_stored
            or (ex.is_null(way.value) and ex.is_null(wanted))
        )
        if not is_same:
            return "it changes the result"
    users = [i for i, node in old.each("goto") if node == jump]
    tail = new.label(jump.children[0].label)
    is_cleanup = all(
        ex.released(call) for i in (tail, *new.following(tail)) for call in ex.calls(new.nodes[i])
    )
    return (
        ""
        if is_cleanup or any(i < flaw.at for i in users)
        else "it jumps to code that does more than clean up"
    )


def first_value_fits(trial: Trial) -> str:
    """An initial value suits the type, and says the right thing if it is returned."""
    flaw, old = trial.flaw, trial.old
    if not flaw or flaw.kind != Kind.UNINITIALISED or not (subject := flaw.subject):
        return ""
    code, name = trial.new.code, subject.label
    declaration = code.declaration_of(name, trial.moved.get(flaw.at, NO_NODE))
    value = code.assigns(declaration, subject) if declaration != NO_NODE else None
    if value is None or not (ex.is_constant(value) or value == Tree("list", ["0"])):
        return f"it gives '{name}' no constant first value"
    kind = old.type_of(subject, flaw.at)
    members = [n for n in code.nodes if ex.is_a(n, ex.MEMBER) and n.children[0] == subject]
    is_compound = kind.endswith("[]") or (
        not kind.endswith("*")
        and (
            kind.startswith(("struct", "union")) or any(n.children[1].label == "." for n in members)
        )
    )
    is_pointer = not is_compound and (
        old.symbols.is_pointer_type(kind)
        or bool(members)
        or (subject, ex.NULL) in ex.assignments(old.code.tree)
    )
    is_handle = any(
        ex.released(call) == subject and "close" not in ex.callee(call)
        for call in ex.calls(code.tree)
    )
    is_pointer |= is_handle and not is_compound and not re.search(r"int|long", kind)
    if (
        is_compound != ex.is_a(value, "list")
        or is_pointer != (value == ex.NULL)
        or (value.label in ("true", "false") and "bool" not in kind.lower())
    ):
        return f"its value does not suit the type of '{name}'"
    if is_compound or is_pointer:
        return ""
    if any(_descriptor_uses(old, subject)):
        return "" if ex.number(value) == -1 else f"only -1 says that '{name}' is not open"
    return _wrong_status(old, subject, value)


def _descriptor_uses(study: Study, subject: Tree) -> Iterator[bool]:
    is_returned = any(
        subject in map(ex.bare, node.children) for _, node in study.code.each("return")
    )
    for step in study.graph.steps:
        yield (
            step.op == Op.CALL
            and "close" in ex.callee(step.tree)
            and ex.released(step.tree) == subject
        )
        is_test = (
            step.op == Op.TEST
            and not ex.null_test(step.tree)
            and not ex.operands(step.tree, ">", "<=")
        )
        yield (
            is_test
            and not is_returned
            and failure_test(step.tree, True)[0] == subject
            and any(
                place == subject and ex.number(value) == -1
                for place, value in ex.assignments(study.code.tree)
            )
        )


def _wrong_status(study: Study, subject: Tree, value: Tree) -> str:
    code, convention = study.code, Convention(study)
    faults = study.track(subject, Kind.UNINITIALISED).of_kind(Kind.UNINITIALISED)
    if not any(subject in map(ex.bare, node.children) for _, node in code.each("return")):
        others = [
            v for place, v in ex.assignments(code.tree) if place == subject and ex.is_constant(v)
        ]
        is_set_to_it = (
            any(ex.number(v) == ex.number(value) for v in others)
            and len({*others}) == 1
            and len(others) == sum(p == subject for p, _ in ex.assignments(code.tree))
        )
        return f"'{subject.label}' would have one value on every path" if is_set_to_it else ""
    jumps = [f.via for f in faults if f.via != NO_NODE and code.nodes[f.via].label == "goto"]
    # Where success is said in so many words, a jump past that is a failure.
    says_success = any(
        p == subject and ex.is_constant(v) and not convention.is_failure(v)
        for p, v in ex.assignments(code.tree)
    )
    after_failure = [jump for jump in jumps if says_success or _follows_failure(study, jump)]
    assigned = [ex.bare(v) for place, v in ex.assignments(code.tree) if place == subject]
    if (
        assigned
        and all(map(ex.is_constant, assigned))
        and len({*map(convention.is_failure, assigned)}) == 1
    ):
        should_fail = not convention.is_failure(assigned[0])
        if {*map(ex.number, assigned)} == {1}:
            return "" if ex.number(value) == 0 else f"'{subject.label}' is a flag that starts unset"
    elif (
        after_failure
        and len(after_failure) < len(faults)
        and any(f.via == NO_NODE and f.sure for f in faults)
    ):
        return f"no first value of '{subject.label}' is right on all paths"
    else:
        should_fail = bool(after_failure)
    if should_fail != convention.is_failure(value) and (should_fail or ex.number(value) != 0):
        return (
            f"with it, the function would report {'success' if should_fail else 'failure'} wrongly"
        )
    return ""


def _follows_failure(study: Study, jump: int) -> bool:
    code = study.code
    guard = next(
        (code.nodes[i].children[0] for i in code.above(jump) if code.nodes[i].label == "if"),
        ex.NOTHING,
    )
    label = code.nodes[jump].children[0].label.lower()
    tests = [failure_test(ex.bare(term), True) for term in ex.terms(guard, "||", "&&")]
    is_checked = any(ex.calls(guard)) or any(
        place and fails and exits.last_holder(code, jump, place) != NO_NODE
        for place, fails in tests
    )
    return is_checked or any(word in label for word in ("err", "fail", "bad"))
