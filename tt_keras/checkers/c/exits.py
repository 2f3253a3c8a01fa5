"""How functions give up: their null tests, and what those do."""

import collections
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import statements
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import NO_NODE, Tree

_OF_MEMORY = re.compile(r"(?i)memory|\boom\b|alloc|strdup|no ?mem")


class Bailout(NamedTuple):
    """A statement such as `if (p == NULL) goto fail;`.

    Attributes:
        at: Its position.
        subject: The `p`.
        actions: What it does, of which the last leaves.
        origin: The function whose result it tests, or the empty string.
    """

    at: int
    subject: Tree
    actions: list[Tree]
    origin: str


def bailouts(code: Code) -> Iterator[Bailout]:
    """Yields each `if` that leaves when one of its alternatives finds a null pointer."""
    for index, node in code.each("if"):
        if len(node.children) != 2 or not statements.leaves_its_list(node.children[1]):
            continue
        for test in map(ex.null_test, ex.terms(node.children[0], "||")):
            if test and test[1]:
                source = last_assignment(code, index, test[0], inclusive=True)
                actions = statements.contents(node.children[1])
                yield Bailout(index, test[0], actions, origin(code, source, test[0]))


def origin(code: Code, source: int, place: Tree | None) -> str:
    """Names the function from which a statement, if there is one, fills a place."""
    value = code.assigns(source, place) if place and source != NO_NODE else None
    return ex.callee(value or ex.NOTHING)


def last_assignment(code: Code, at: int, place: Tree, inclusive: bool = False) -> int:
    """Returns the latest statement before a position that sets a place, or `NO_NODE`."""
    earlier = (i for i in reversed(code.statements) if i < at + inclusive)
    return next((i for i in earlier if code.assigns(i, place)), NO_NODE)


def last_holder(code: Code, at: int, subject: Tree) -> int:
    """Returns the latest statement that gives a subject something, which a null pointer is not."""
    index = code.end(at) if code.nodes[at].label == "block" else at
    while (index := last_assignment(code, index, subject)) != NO_NODE:
        if not ex.is_constant(code.assigns(index, subject) or ex.NULL):
            break
    return index


def customary_cleanups(code: Code, jump: int) -> list[Tree]:
    """Returns the releases that a jump lacks, and that the ways out before and after it make."""
    around = [i for i in code.above(jump) if i > code.body and code.is_listed(i)]
    earlier = (i for own in around for i in code.preceding(own) if code.nodes[i].label == "if")
    lasts = (code.statement_at(code.end(code.children(i)[1]) - 1) for i in earlier)
    before = next((i for i in lasts if code.nodes[i].label in ("return", "goto")), NO_NODE)
    later = [node for node in code.nodes[code.end(jump) :] if node.label == "call"]
    own = _cleanups(code, jump)
    return [
        call
        for call in (_cleanups(code, before) if before != NO_NODE else [])
        if call in later and call not in own
    ]


def _cleanups(code: Code, jump: int) -> list[Tree]:
    """Returns the releases in a jump's own branch, and at its label."""
    steps, node = list(code.preceding(jump))[::-1], code.nodes[jump]
    if node.label == "goto" and (label := code.label(node.children[0].label)) != NO_NODE:
        steps += itertools.takewhile(
            lambda i: code.nodes[i].label != "return", (label, *code.following(label))
        )
    return [call for i in steps for call in ex.calls(code.nodes[i]) if ex.released(call)]


def speaks_of_memory(action: Tree) -> bool:
    """Says whether a statement's words fit any failed allocation."""
    return any(_OF_MEMORY.search(leaf) for leaf in action.leaves())


class Habits:
    """The statements with which a file's functions give up on a null pointer.

    Args:
        functions: The file's functions.
    """

    def __init__(self, functions: Iterable[Code]) -> None:
        self._found: list[tuple[Tree, str, bool, Tree]] = []
        for code in functions:
            name = code.tree.children[0]
            for bailout in bailouts(code):
                last, allocates = bailout.actions[-1], ex.sounds_like_allocator(bailout.origin)
                status = ex.assignment(ex.expression_of(bailout.actions[-2:][0]))
                if last.label == "goto" and status and status[0] in code.results:
                    last = Tree("return", [status[1]])
                if last.label == "return" and all(map(ex.is_constant, last.children)):
                    self._found.append((name, code.returns, allocates, last))
                elif last.label == "stmt" and allocates and _suits_any_function(last, code):
                    self._found.append((name, "", True, last))

    def failure(self, code: Code, origin: str) -> Tree | None:
        """Returns what other functions of this type do when such a function gives them null."""
        allocates, votes = ex.sounds_like_allocator(origin), collections.Counter[Tree]()
        for name, returns, of_memory, last in self._found:
            if name != code.tree.children[0] and (
                returns == code.returns or (allocates and not returns)
            ):
                # Running out of memory and a missing argument seldom share an error code.
                fits = of_memory == allocates
                votes[last] += 4 if fits else 0 if of_memory and speaks_of_memory(last) else 1
        return next((last for last, count in votes.most_common(1) if count), None)


def _suits_any_function(action: Tree, code: Code) -> bool:
    leaves = action.leaves()
    strings = [leaf for leaf in leaves if leaf.endswith('"')]
    is_own = any(code.tree.children[0].label in string for string in strings)
    is_general = not strings or any(re.search(r"(?i)memory", string) for string in strings)
    return is_general and not is_own and code.declarations.keys().isdisjoint(leaves)
