"""Says which warning a real fix answers, from its commit's message and from what it changes."""

import collections
import re
from collections.abc import Callable, Iterable

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.corpora.faults import nulls, places
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.statements import Code
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import NO_NODE, Tree
from tt_keras.trees.matching import destinations

_OF_A_TOOL = r"|coverity|scan-build|cppcheck|static analy"


class _Fix:
    def __init__(self, old: Code, new: Code) -> None:
        self.old, self.new, self.moved = old, new, destinations(old, new)
        self.origins = {after: before for before, after in self.moved.items()}
        pairs = enumerate(zip(old.nodes, new.nodes, strict=False))
        self.start = next((i for i, (a, b) in pairs if a.label != b.label), len(old.nodes) - 1)

    def gained(self, listed: Callable[[Code], Iterable[Tree | None]]) -> list[Tree]:
        old, new = (collections.Counter(listed(code)) for code in (self.old, self.new))
        return [subject for subject in new - old if subject]

    def lost(self, listed: Callable[[Code], Iterable[Tree | None]]) -> list[Tree]:
        old, new = (collections.Counter(listed(code)) for code in (self.old, self.new))
        return [subject for subject in old - new if subject]


def _released(code: Code) -> list[Tree | None]:
    return [ex.released(ex.expression_of(node)) for _, node in code.each("stmt")]


def _tested(code: Code) -> list[Tree | None]:
    heads = [
        n.children[0] for n in code.nodes if n.label in ("if", "while", ex.CHOICE) and n.children
    ]
    tests = (ex.null_test(term) for head in heads for term in ex.terms(head, "&&", "||"))
    return [test[0] for test in tests if test]


def _leak(fix: _Fix) -> Flaw | None:
    old, new = fix.old, fix.new
    for subject in fix.gained(_released):
        added = [
            i
            for i in places.releases(new, subject)
            if i not in fix.origins or i != fix.moved.get(fix.origins[i])
        ]
        if not added or not ex.mentions(old.tree, Tree(ex.root(subject))):
            continue
        index = added[0]
        while not new.is_listed(index):
            index = new.parents[index]
        lost = places.of_leak(new, new.parents[index], new.end(index), subject)
        if (at := fix.origins.get(lost, NO_NODE)) != NO_NODE:
            return _leak_at(old, at, subject, new.nodes[added[0]])
    # A `return` became a jump to the clean-up.
    for at in (i for i, _ in old.each("return") if i not in fix.moved):
        for jump in fix.gained(lambda code: [node for _, node in code.each("goto")]):
            label = new.label(jump.children[0].label)
            for index in (i for i, _ in new.each("stmt") if i > label > 0):
                held = ex.released(ex.expression_of(new.nodes[index]))
                if held and (flaw := _leak_at(old, at, held, new.nodes[index])).source > 0:
                    return flaw
    return None


def _leak_at(code: Code, at: int, subject: Tree, release: Tree) -> Flaw:
    return Flaw(Kind.LEAK, at, subject, places.last_holder(code, at, subject), release)


def _null(fix: _Fix) -> Flaw | None:
    start = fix.old.statement_at(fix.start)
    start = fix.start if fix.old.nodes[start].label in statements.LISTS else start
    for subject in fix.gained(_tested):
        if uses := places.uses(fix.old, subject, start):
            return nulls.flaw_at(fix.old, uses[0], subject)
    if not fix.gained(_tested) and not fix.lost(_tested):
        early = (b.subject for b in places.null_exits(fix.old) if b.at > start)
        for subject in (s for s in early if start in places.uses(fix.old, s)):
            return nulls.flaw_at(fix.old, start, subject)
    return None


def _uninitialised(fix: _Fix) -> Flaw | None:
    def initialised(code: Code) -> list[Tree | None]:
        found = ex.assignments(code.tree)
        return [x for x, value in found if ex.is_constant(value) or ex.is_a(value, "list")]

    for variable in fix.gained(initialised):
        declaration = fix.old.declarations.get(variable.label, [0])[0]
        if (
            variable.is_leaf
            and declaration > fix.old.body
            and not fix.old.assigns(declaration, variable)
        ):
            reads = places.unset_reads(fix.old, variable)
            later = [i for i in fix.old.statements if fix.old.mentions(i, variable)]
            return Flaw(
                Kind.UNINITIALISED,
                (reads or later[::-1] or [declaration])[0],
                variable,
                declaration,
            )
    return None


def _double_free(fix: _Fix) -> Flaw | None:
    def reset(code: Code) -> list[Tree | None]:
        return [place for place, value in ex.assignments(code.tree) if ex.is_null(value)]

    for subject in (*fix.lost(_released), *fix.gained(reset)):
        found = places.releases(fix.old, subject)
        first = max(
            [i for i in found[:-1] if i <= fix.start], default=found[0] if found else NO_NODE
        )
        if len(found) > 1:
            return Flaw(Kind.DOUBLE_FREE, found[-1], subject, first)
        if found and subject in fix.lost(_released):
            return Flaw(Kind.DOUBLE_FREE, found[0], subject)
    return None


def _use_after_free(fix: _Fix) -> Flaw | None:
    old = fix.old
    for index, node in old.each("stmt"):
        subject = ex.released(ex.expression_of(node))
        later = places.uses(old, subject, index + 1) if subject else []
        loops = [i for i in old.above(index) if old.nodes[i].label == "for"]
        uses = [i for i in later if i in old.following(index) or old.holds(old.parents[index], i)]
        uses += [i for i in loops[:1] if subject and i in places.uses(old, subject)]
        if subject and uses and places.last_assignment(old, uses[0], subject) < index:
            return Flaw(Kind.USE_AFTER_FREE, uses[0], subject, index)
    return None


_READERS: list[tuple[str, Callable[[_Fix], Flaw | None]]] = [
    (r"double.?free|freed? twice", _double_free),
    (r"after.?free|\buaf\b", _use_after_free),
    (r"uninit|unitiali|not initiali", _uninitialised),
    (r"leak|(missing|forgot\w*).{0,30}(free|close)" + _OF_A_TOOL, _leak),
    (r"null|deref|check.{0,30}(alloc|strdup)" + _OF_A_TOOL, _null),
    (_OF_A_TOOL[1:], _uninitialised),
]


def flaw_of(old: Code, new: Code, message: str) -> Flaw | None:
    """Returns the flaw that a change repairs, if the message and the change agree on its kind."""
    if old.tree == new.tree or old.tree.children[:-1] != new.tree.children[:-1]:
        return None
    fix = _Fix(old, new)
    fitting = (read for words, read in _READERS if re.search(words, message, re.IGNORECASE))
    return next(filter(None, (read(fix) for read in fitting)), None)
