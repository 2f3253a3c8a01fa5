"""Checks that a new way out, or a new release, leaves nothing half done."""

from tt_keras.checkers.c import exits, statements
from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.checks.trial import Trial
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_READ_ERRNO = {"errno", "perror", "warn", "err"}


def cleans_up_like_its_neighbours(trial: Trial) -> str:
    """A new way out undoes what the one before it undoes, even where we cannot tell why."""
    flaw, new = trial.flaw, trial.new
    if not flaw or flaw.kind not in (Kind.NULL, Kind.REALLOC) or not trial.jumps[1]:
        return ""
    late = (b for b in exits.bailouts(trial.old.code) if b.subject == flaw.subject)
    if flaw.kind == Kind.NULL and any(b.at in trial.old.code.following(flaw.at) for b in late):
        return "it adds a second test in the place of moving the late one"
    for jump in (i for i in trial.new_jumps if new.code.nodes[i].label in ("return", "goto")):
        for call in exits.customary_cleanups(new.code, jump):
            if ex.released(call) not in (flaw.subject, *trial.old.resources):
                return f"it leaves without '{ex.text(call)}'"
    return ""


def keeps_what_was_built(trial: Trial) -> str:
    """Leaving a loop must not lose what its earlier rounds have allocated."""
    flaw, code = trial.flaw, trial.new.code
    if not flaw or flaw.kind not in (Kind.NULL, Kind.LEAK):
        return ""
    added = trial.difference(lambda version: ex.calls(version.tree))[1]
    if any(ex.released(call) and not ex.callee(call).lower().endswith("free") for call in added):
        return ""
    returns = [i for i in trial.new_jumps if code.nodes[i].label == "return"]
    at = trial.moved.get(flaw.at, 0) if flaw.kind == Kind.LEAK else next(iter(returns), 0)
    if code.nodes[at].label != "return":
        return ""
    for loop in (code.nodes[i] for i in code.above(at) if code.nodes[i].label in statements.LOOPS):
        made = {p for p, v in ex.assignments(loop) if ex.sounds_like_allocator(ex.callee(v))}
        for place, value in ex.assignments(loop):
            is_new = ex.bare(value) in made or (place in made and not place.is_leaf)
            holder = Tree(ex.root(place))
            is_ours = holder == flaw.subject if flaw.kind == Kind.LEAK else holder in code.results
            if (
                is_new
                and is_ours
                and holder.label not in code.parameters
                and "realloc" not in loop.leaves()
            ):
                return "it would lose what the earlier rounds of its loop have allocated"
    return ""


def stays_in_its_process(trial: Trial) -> str:
    """Code that ends in `_exit` runs in a child, which must not go on as if it were the parent."""
    code = trial.new.code
    for jump in trial.new_jumps if trial.flaw and trial.jumps[1] else ():
        blocks = (code.nodes[i] for i in code.above(jump) if code.nodes[i].label == "block")
        if any(ex.callee(ex.expression_of(b.children[-1])) in ("_exit", "_Exit") for b in blocks):
            return "it lets a child process go on as its parent"
    return ""


def keeps_errno(trial: Trial) -> str:
    """Closing a file can change `errno`."""
    code = trial.new.code
    for index in trial.fresh if trial.flaw else ():
        closes = "close" in ex.callee(ex.expression_of(code.nodes[index]))
        # Only a branch that reports a failure is sure to mean an errno from before it.
        is_branch = code.parents[index] != code.body
        later = [code.nodes[i] for i in code.following(index)][: None if is_branch else 1]
        if closes and any(_READ_ERRNO & {*node.leaves()} for node in later):
            return "it may change errno before that is read"
    return ""


def leaves_no_empty_branch(trial: Trial) -> str:
    """An `if` whose only action is gone no longer handles its case."""

    def empty(code: statements.Code) -> list[Tree]:
        return [Tree("if") for _, node in code.each("if") if node.children[1] == Tree("block", [])]

    return "it leaves an empty branch" if trial.flaw and trial.difference(empty)[1] else ""
