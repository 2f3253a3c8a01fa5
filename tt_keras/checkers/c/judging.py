"""Takes a flaw's candidates, the model's and its rule's, and chooses the first that is proved."""

import contextlib
import itertools
import re
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import form
from tt_keras.checkers.c.analysis import libc
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.analysis.index import AUTOMATIC, Definition
from tt_keras.checkers.c.analysis.state import TooComplex
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules import releasing
from tt_keras.checkers.c.rules.base import Rule
from tt_keras.checkers.c.style import Style
from tt_keras.frontends.base import Patch, Rejected
from tt_keras.frontends.c import syntax
from tt_keras.frontends.c.document import Function
from tt_keras.trees import Tree

MODEL, RULE, BOTH = "model", "rule", "model and rule"
# Below this, a suggestion of the model's comes after those of the rules.
_BEFORE_RULES = 0.1
_MAX_PROPOSALS = 12
_HIDDEN = "what the code that we cannot parse does"


class Candidate(NamedTuple):
    """A repaired function, with its real names. A rule's confidence is 0."""

    tree: Tree
    author: str
    confidence: float = 0.0
    unproved: str = ""
    is_guess: bool = False


class Repair(NamedTuple):
    """A candidate that has met its obligations, the function with it, and its edits.

    It `is_as_good_as_any` if nothing is in doubt but the flaw itself, which no other could prove.
    """

    candidate: Candidate
    function: FunctionAnalysis
    patch: Patch
    is_as_good_as_any: bool


class Judge:
    """Judges the repairs of one flaw.

    Args:
        unit: The function as it stands in its file.
        function: The version of it that has the flaw.
        rule: That of the flaw's kind.
        flaw: The flaw.
        style: Gives the file's.
    """

    def __init__(
        self,
        unit: Function,
        function: FunctionAnalysis,
        rule: Rule,
        flaw: Flaw,
        style: Callable[[], Style],
    ) -> None:
        self._unit, self._function, self._rule, self._flaw = unit, function, rule, flaw
        self._style, self._proposed = style, list[Candidate]()
        own = rule.proposals(function, flaw)
        self._proposals = (x for x in own if unit.hidden or not x.is_for_hidden_code)

    def repairs(self, answers: Sequence[Candidate], with_rules: bool = True) -> Iterator[Repair]:
        """Yields the fixes, the model's first, and then the suggestions."""
        own = self.proposed() if with_rules else ()
        likely = [x for x in answers if x.confidence >= _BEFORE_RULES]
        unlikely = [x for x in answers if x not in likely]
        suggestions, seen = [], {self._function.code.tree}
        # Each verdict takes an analysis, so one that cannot be a fix waits until it is needed.
        try:
            for candidate in itertools.chain(likely, own, unlikely):
                if candidate.tree in seen:
                    continue
                seen.add(candidate.tree)
                with contextlib.suppress(Rejected):
                    repair = None if self._own_doubt(candidate) else self.judged(candidate)
                    if repair and repair.is_as_good_as_any:
                        yield repair
                    else:
                        suggestions.append(candidate)
        except TooComplex:
            if not suggestions:
                raise
        for candidate in sorted(suggestions, key=self._rank):
            with contextlib.suppress(Rejected):
                yield self.judged(candidate)

    def _rank(self, candidate: Candidate) -> int:
        """Among suggestions, what the project shows comes before what the model has learned.

        A way out that the model has made up, as `exit` in a library, comes last.
        """
        shown = [x for x in self._proposed if not x.is_guess][:1]
        if any(is_same(x.tree, candidate.tree, self._function) for x in shown):
            return 0
        known = (self._function.code.tree, *(x.tree for x in self._proposed))
        if _ways_out(candidate.tree).difference(*map(_ways_out, known)):
            return 3
        return 1 if candidate.confidence >= _BEFORE_RULES else 2

    def why_not(self) -> str:
        """Says, of the user's code, why no candidate will do."""
        try:
            self._hidden()
        except Rejected as reason:
            return str(reason)
        return self._rule.why_not(self._function, self._flaw)

    def proposed(self) -> Iterator[Candidate]:
        """Yields the rule's own candidates, each of which is made once."""
        yield from self._proposed
        while len(self._proposed) < _MAX_PROPOSALS and (found := next(self._proposals, None)):
            self._proposed.append(
                Candidate(self.styled(found.tree), RULE, 0.0, found.unproved, found.is_guess)
            )
            yield self._proposed[-1]

    def styled(self, tree: Tree) -> Tree:
        """Makes a candidate look like its file."""
        return self._style().applied(self._function.code, tree, [self._flaw.subject])

    def judged(self, candidate: Candidate) -> Repair:
        """Says what is unproved about a candidate, or raises `Rejected` for one that would harm."""
        unit, old, flaw = self._unit, self._function, self._flaw
        patch = unit.rewrite(candidate.tree, _Declared(old))
        change = Change(old, new := old.changed(candidate.tree))
        form.check(old, new, unit.file.text, unit.spans, patch.edits)
        if reason := self._style().objection(old.code, new.code):
            raise Rejected(reason)
        inherent = self._rule.obligations(change, flaw) or self._hidden()
        added = change.check()
        own = self._own_doubt(candidate)
        judged = candidate._replace(unproved=inherent or added or own)
        return Repair(judged, new, patch, not own and bool(inherent or not added))

    def _own_doubt(self, candidate: Candidate) -> str:
        """A model's repair is proved if its rule proves the same, or can prove any of its form."""
        if candidate.author == RULE:
            return candidate.unproved
        change = Change(self._function, self._function.changed(candidate.tree))
        if self._rule.vouches_for(change, self._flaw):
            return ""
        if not change.keeps_the_work() and self._flaw.subject:
            raise Rejected("some of the function's work would be lost")
        twins = (
            x for x in self.proposed() if is_same(x.tree, change.new.code.tree, self._function)
        )
        return next((twin.unproved for twin in twins), self._rule.unproved_form)

    def _hidden(self) -> str:
        code, subject = self._function.code, self._flaw.subject
        # The grammar reads some calls of macros as types.
        types = (
            x for node in code.nodes if node.label == "macro_type_specifier" for x in node.leaves()
        )
        text = " ".join([self._unit.hidden, *types])
        if subject and (ex.root(subject) in re.findall(r"\w+", text) or AUTOMATIC.search(text)):
            raise Rejected(f"we cannot tell {_HIDDEN}")
        if subject and self._function.calls("setjmp"):
            return "what holds after a longjmp"
        if subject and any(code.mentions(at, subject) for at in self._function.unreached):
            return f"whether each statement that names '{ex.text(subject)}' can run"
        if self._unit.file.cpp and subject:
            return "what the references of C++ do there"
        return _HIDDEN if subject and Definition(code, text).hides_something else ""


def _ways_out(tree: Tree) -> set[Tree]:
    """Returns the constants other than 0 that a function returns, and its calls that end all."""
    results = (ex.bare(x) for node in tree.walk() if node.label == "return" for x in node.children)
    fatal = (call.children[0] for call in ex.calls(tree) if ex.sounds_fatal(ex.callee(call)))
    return {*(x for x in results if ex.is_constant(x) and ex.number(x) != 0), *fatal}


class _Declared(Container[str]):
    """The names from elsewhere in the project that a repair may bring into a function."""

    def __init__(self, function: FunctionAnalysis) -> None:
        self._function = function

    def __contains__(self, name: object) -> bool:
        word = str(name)
        return word in libc.ERRORS or self._function.scope.is_declared_before(
            word, self._function.name
        )


def is_same(one: Tree, other: Tree, original: FunctionAnalysis) -> bool:
    """Says whether two repairs differ only in braces, and in the names of new variables."""
    return _essence(one, original) == _essence(other, original)


def _essence(tree: Tree, original: FunctionAnalysis) -> Tree:
    new = syntax.local_names(tree) - original.code.declarations.keys()
    used = dict.fromkeys(word for word in tree.leaves() if word in new)
    numbers = {Tree(name): Tree(f"<new {number}>") for number, name in enumerate(used)}
    return syntax.without_grouping(tree.transform(lambda node: numbers.get(node, node)))


def renamed(function: FunctionAnalysis, repaired: Tree) -> Tree:
    """Names a new variable after the member that it keeps, as `next` for `p->next`."""
    new = syntax.local_names(repaired) - function.code.declarations.keys()
    better = {
        place: releasing.fresh(function, value.children[-1].label, place.label)
        for place, value in (ex.assignments(repaired) if new else ())
        if place.label in new and ex.is_a(value, ex.MEMBER)
    }
    return repaired.transform(lambda node: better.get(node, node)) if better else repaired
