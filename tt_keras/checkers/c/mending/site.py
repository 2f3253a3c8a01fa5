"""A warning's lines and names, as positions and places in a function's tree."""

import re

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, statements
from tt_keras.checkers.c.flow.study import Study
from tt_keras.checkers.warnings import Declined
from tt_keras.frontends.c.document import Function
from tt_keras.text.diagnostic import Diagnostic, Kind, Role
from tt_keras.trees import NO_NODE, Tree


class Site:
    """A warning, at its statement.

    Args:
        function: The function that holds the warning's line.
        study: The same, as it stands in the file.
        warning: The warning.

    Attributes:
        at: Its statement. A block stands for its closing brace.
        named: The place that it names, if the function has that.

    Raises:
        Declined: The line holds no statement.
    """

    def __init__(self, function: Function, study: Study, warning: Diagnostic) -> None:
        self.function, self.study, self.code, self.warning = function, study, study.code, warning
        self._extents = function.layout.extents()
        self.named = self._parsed(warning.subject)
        self.at = self._statement(warning.line, warning.column)
        if self.at == NO_NODE:
            raise Declined("it is stale: its line holds no statement")

    def related(self, role: Role) -> int:
        """Returns the first statement of this function that has a role, or `NO_NODE`."""
        here = (p for p in self.warning.related if p.role == role and p.path == self.warning.path)
        found = (self._statement(place.line, place.column) for place in here)
        return next((index for index in found if index != NO_NODE), NO_NODE)

    def filled(self, index: int) -> list[Tree]:
        """Returns the places to which a statement gives the result of a call."""
        nodes = list(self.code.own_nodes(index)) if index != NO_NODE else []
        results = [pair[0] for pair in map(ex.assignment, nodes) if pair and any(ex.calls(pair[1]))]
        arguments = (part for node in nodes if ex.is_a(node, "call") for part in node.children[1:])
        return list(filter(ex.is_place, [*results, *filter(None, map(ex.addressed, arguments))]))

    def named_here(self) -> Tree | None:
        """Returns the named place if its statement has it. gcc may use another name for a value.

        Raises:
            Declined: It has not, and the log does not show that the line is still the same.
        """
        if self.named and self.code.mentions(self.at, Tree(ex.root(self.named))):
            return self.named
        if self.warning.subject and not self.warning.quoted and not self._fits_anyway():
            raise Declined(f"it is stale: its line does not mention '{self.warning.subject}'")
        return None

    def _fits_anyway(self) -> bool:
        """Says whether the code bears out a warning whose own statement lacks the named place."""
        if self.named is None:
            return False
        code, warning = self.code, self.warning
        if warning.kind == Kind.BAD_FREE:
            # Tools name the array, where the statement has a pointer to it.
            freed = filter(None, map(ex.released, code.own_nodes(self.at)))
            return not self.study.graph.relatives(self.named).isdisjoint(map(ex.root, freed))
        # If a note further down still fits, no line above it has moved.
        later = (p for p in warning.related if p.path == warning.path and p.line > warning.line)
        noted = {self._statement(place.line, place.column) for place in later} - {NO_NODE}
        return any(code.mentions(index, self.named) for index in noted)

    def _parsed(self, text: str) -> Tree | None:
        def spelling(place: str) -> str:
            """cppcheck writes `a.b` for `a->b`."""
            return re.sub(r"[\s()&]", "", place).replace("->", ".")

        places = filter(ex.is_place, self.code.nodes[self.code.body :] if text else ())
        found = next((p for p in places if spelling(ex.text(p)) == spelling(text)), None)
        found = found or (fragments.expression(text) if text else None)
        is_ours = found and ex.is_place(found) and ex.mentions(self.code.tree, Tree(ex.root(found)))
        return found if is_ours else None

    def _statement(self, line: int, column: int) -> int:
        """Of the statements with a token on a line, takes the one that fits the warning best."""
        code, lines = self.code, self.function.file.lines
        start, end = lines.start(line), lines.start(line + 1)
        columns: dict[int, int] = {}
        for index, (first, last) in enumerate(self._extents, code.body):
            node = code.nodes[index]
            if start <= (offset := last - 1 if ex.is_a(node, "block") else first) < end:
                columns.setdefault(code.statement_at(index), offset - start)
            elif node.label in ("stmt", "return", "declare", "do") and start < last <= end:
                columns.setdefault(code.statement_at(index), 0)
        is_leak = self.warning.kind in (Kind.LEAK, Kind.RESOURCE_LEAK)
        is_exit = is_leak and line == self.warning.line

        def fit(index: int) -> tuple[int, ...]:
            label, has_begun = code.nodes[index].label, columns[index] < column
            names_it = bool(self.named and code.mentions(index, self.named))
            is_right = label in statements.JUMPS if is_exit else names_it
            return (
                label not in ("block", "label"),
                is_right,
                has_begun,
                index if has_begun else -index,
            )

        return max(columns, key=fit, default=NO_NODE)
