"""The places and the forms in which the rule for a leak writes a release."""

from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, statements
from tt_keras.checkers.c.analysis import conventions
from tt_keras.checkers.c.analysis.cfg import Op
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.machine import Harm
from tt_keras.checkers.c.analysis.state import Name
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules import releasing
from tt_keras.checkers.c.rules.base import Proposal
from tt_keras.trees import NO_NODE, Tree


def proposals(function: FunctionAnalysis, flaw: Flaw, origin: Name) -> Iterator[Proposal]:
    """Yields the repairs of one exit at which an object is lost, the plainest first."""
    assert flaw.subject
    code, node = function.code, function.code.nodes[flaw.at]
    places = list(dict.fromkeys([flaw.subject, *function.holders_of(origin)]))[:3]
    options = [(x, y) for x in places for y in releasing.releases(function, origin, x)]
    if (opened := conventions.as_if(function, node)) is not node:
        test, exit_ = opened.children[0], statements.contents(opened.children[1])
        for _, release in options:
            branch = Tree("block", [*exit_[:-1], release, *exit_[-1:]])
            yield Proposal(code.edited({flaw.at: [Tree("if", [_plain(test), branch])]}))
    for _, release in (
        options[:1] if (first := _first_of_the_releases(function, flaw)) != flaw.at else ()
    ):
        yield Proposal(releasing.before(function, first, [release]))
    for place, release in options:
        for statement in (release, releasing.guarded(release, place)):
            if not ex.mentions(ex.bare(node), Tree("errno")) or node.label != "return":
                yield _whole(function, releasing.before(function, flaw.at, [statement]))
            if late := releasing.after_its_value(function, flaw.at, [statement]):
                yield _whole(function, late)
    for _, release in options[:1]:
        doubt = "whether the same loop reaches every element"
        yield from (Proposal(x, doubt) for x in _with_its_elements(function, flaw, release))
    for _, release in options[:2]:
        yield from map(Proposal, _on_each_path(function, flaw, origin, release))
    for place, release in options[:1]:
        yield from map(Proposal, _by_its_start(function, flaw, place, release))
        yield from (
            Proposal(x, is_for_hidden_code=True)
            for x in _under_the_same_test(function, flaw, release)
        )


def _whole(function: FunctionAnalysis, tree: Tree) -> Proposal:
    faults = Change(function, function.changed(tree)).new_faults
    loses_a_part = faults and all(fault.harm == Harm.LEAK for fault in faults)
    return Proposal(releasing.completed(function, tree) if loses_a_part else tree)


def _with_its_elements(function: FunctionAnalysis, flaw: Flaw, release: Tree) -> Iterator[Tree]:
    """Releases what a loop has put into an array, with the same loop, and then the array."""
    code = function.code
    for leak in (x for x in function.faults(Harm.LEAK) if x.at == flaw.at):
        source = function.source_of(leak.origin)
        loop = (
            next((x for x in code.above(source) if code.nodes[x].label == "for"), flaw.at)
            if source != NO_NODE
            else flaw.at
        )
        for place in (x for x in function.holders_of(leak.origin) if ex.outer(x) == flaw.subject):
            for own in releasing.releases(function, leak.origin, place)[:1]:
                if code.end(loop) <= function.position(flaw.at) and loop != flaw.at:
                    is_free = ex.callee(ex.expression_of(own)) == "free"
                    body = own if is_free else releasing.guarded(own, place)
                    yield releasing.before(
                        function,
                        flaw.at,
                        [Tree("for", [*code.nodes[loop].children[:-1], body]), release],
                    )
                    return


def _on_each_path(
    function: FunctionAnalysis, flaw: Flaw, origin: Name, release: Tree
) -> Iterator[Tree]:
    """Where other paths to the exit have released it, goes back to where only ours pass."""
    code, flow = function.code, function.traced(origin)
    nodes, entering = flow.graph.nodes, dict[int, list[tuple[int, int]]]()
    for edge in (edge for edge, owes in flow.edges.items() if True in owes):
        entering.setdefault(nodes[edge[0]].successors[edge[1]], []).append(edge)
    waiting = [
        x.node for x in flow.faults if x.harm == Harm.LEAK and (x.origin, x.at) == (origin, flaw.at)
    ]
    changes: dict[int, list[Tree]] = {}
    for number, way in (edge for node in waiting for edge in entering.get(node, ())):
        node, statement = nodes[number], code.nodes[nodes[number].at]
        if False in flow.edges[number, way] or (node.op == Op.PASS and statement.label != "if"):
            waiting += [] if number in waiting else [number]
        elif node.op == Op.TEST and statement.label == "if":
            changes[node.at] = [_in_branch(changes.get(node.at, [statement])[0], way, release)]
        elif node.op == Op.LEAVE and statement.label == "block":
            changes[node.at] = [Tree("block", [*statement.children, release])]
        elif node.op == Op.PASS:
            waiting += [] if number in waiting else [number]
        else:
            changes[node.at] = [release, statement] if node.op == Op.LEAVE else [statement, release]
    if changes and not any(x != y and code.holds(x, y) for x in changes for y in changes):
        yield code.edited(changes)


def _in_branch(test: Tree, way: int, release: Tree) -> Tree:
    parts = [*test.children, Tree("block", [])][:3]
    own = statements.contents(parts[way + 1])
    parts[way + 1] = statements.as_one([release, *own], ex.is_a(test.children[1], "block"))
    return Tree("if", parts if way or test.children[2:] else parts[:2])


def _by_its_start(
    function: FunctionAnalysis, flaw: Flaw, place: Tree, release: Tree
) -> Iterator[Tree]:
    """Keeps a copy of a pointer that moves, and releases that in its place."""
    code, start = function.code, releasing.fresh(function, "start", "first")
    declaration = fragments.declaration(function.type_of(place, flaw.at), start.label, place)
    later = [at for at in code.statements if at > flaw.source]
    moves = any(code.assigns(at, place) or place in dict(code.stores(at)) for at in later)
    if not (declaration and moves and place.is_leaf and code.is_listed(flaw.source)):
        return

    def of_the_copy(node: Tree) -> Tree:
        return node.transform(lambda x: start if x == place else x)

    wrong = {x.at for x in function.faults(Harm.BAD_FREE) if code.nodes[x.at] == release}
    changes = {at: [of_the_copy(release)] for at in wrong}
    changes[flaw.source] = [code.nodes[flaw.source], declaration]
    copied = function.changed(code.edited(changes))
    if (at := Change(function, copied).moved.get(flaw.at)) is not None:
        yield releasing.before(copied, at, [of_the_copy(release)])
        yield from filter(None, [releasing.after_its_value(copied, at, [of_the_copy(release)])])


def _first_of_the_releases(function: FunctionAnalysis, flaw: Flaw) -> int:
    """Things are released in the reverse of their order, so ours goes before the older ones."""
    code, first = function.code, flaw.at
    for at in code.preceding(flaw.at) if code.nodes[flaw.at].label != "block" else ():
        place = ex.released(ex.expression_of(code.nodes[at]))
        if not place or code.last_holder(at, place) > flaw.source:
            break
        first = at
    return first


def _under_the_same_test(function: FunctionAnalysis, flaw: Flaw, release: Tree) -> Iterator[Tree]:
    """Repeats the `if` above an exit that cannot get braces, as one that is split by `#if`."""
    code = function.code
    test = code.nodes[above := code.parents[flaw.at]]
    if (
        ex.is_a(test, "if")
        and len(test.children) == 2
        and not any(code.stores(above))
        and not any(ex.calls(test))
    ):
        yield releasing.before(function, above, [Tree("if", [test.children[0], release])])


def _plain(condition: Tree) -> Tree:
    """Drops the brackets that a macro puts around a name."""
    return condition.transform(
        lambda x: x.children[0] if ex.is_a(x, "paren") and x.children[0].is_leaf else x
    )
