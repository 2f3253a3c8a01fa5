"""A warning's lines and names, as positions and places in a function's tree."""

import re

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments, statements
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.warnings import Declined
from tt_keras.frontends.c.document import Function
from tt_keras.text.diagnostic import Diagnostic, Kind, Role
from tt_keras.trees import NO_NODE, Tree


class Site:
    """A warning, at its statement.

    Args:
        unit: The function that holds the warning's line.
        function: Its analysis.
        warning: The warning.

    Attributes:
        at: Its statement. A block stands for its closing brace.
        named: The place that it names, if the function has that.

    Raises:
        Declined: The line holds no statement.
    """

    def __init__(self, unit: Function, function: FunctionAnalysis, warning: Diagnostic) -> None:
        self.unit, self.function, self.code, self.warning = unit, function, function.code, warning
        self._extents = unit.layout.extents()
        self.named = self._parsed(warning.subject)
        self.at = self._statement(warning.line, warning.column)
        if self.at == NO_NODE and unit.hidden:
            raise Declined("we cannot tell what its line does, since we cannot parse that")
        if self.at == NO_NODE:
            raise Declined("it is stale: its line holds no statement")

    def related(self, role: Role) -> int:
        """Returns the first statement of this function that has a role, or `NO_NODE`."""
        here = (p for p in self.warning.related if p.role == role and p.path == self.warning.path)
        found = (self._statement(place.line, place.column) for place in here)
        return next((index for index in found if index != NO_NODE), NO_NODE)

    def line_of(self, at: int) -> int:
        """Returns the line on which a statement starts."""
        return self.unit.file.lines.number(self._extents[at - self.code.body][0])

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
            return any(map(ex.released, code.own_nodes(self.at)))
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
        code, lines = self.code, self.unit.file.lines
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
