"""A C file with warnings: its functions, and the style that they show."""

import bisect
import functools
from collections.abc import Iterable, Mapping

from tt_keras.checkers.c import includes, naming
from tt_keras.checkers.c.analysis.scope import Scope
from tt_keras.checkers.c.repair import FunctionRepair
from tt_keras.checkers.c.rules import base
from tt_keras.checkers.c.statements import Code
from tt_keras.checkers.c.style import Style
from tt_keras.checkers.warnings import Declined
from tt_keras.frontends.base import Note, Unit
from tt_keras.frontends.c import document
from tt_keras.text.changes import Rule
from tt_keras.text.diagnostic import Kind
from tt_keras.text.edits import Edit
from tt_keras.text.lines import Lines
from tt_keras.trees import Vocabulary

# So many of a file's smaller functions show its style well enough.
_MAX_SAMPLE, _MAX_SAMPLED_BYTES = 60, 8_000


class FileRepair:
    """A `warnings.FileRepair`, given a file's name, its text, its scope and the rules."""

    def __init__(self, path: str, text: str, scope: Scope, rules: Mapping[Kind, base.Rule]) -> None:
        self._text, self._lines = text, Lines(text)
        self.document = document.read(text, Vocabulary([], []), path)
        units = (unit for unit in self.document.units if isinstance(unit, document.Function))
        self._functions = sorted(units, key=lambda function: function.line)
        self._scope, self._rules = scope, rules

    @functools.cached_property
    def _sample(self) -> list[Code]:
        small = [
            f for f in self._functions if f.node.end_byte - f.node.start_byte < _MAX_SAMPLED_BYTES
        ]
        return [Code(f.raw) for f in small[:: len(small) // _MAX_SAMPLE + 1]]

    @functools.cached_property
    def _style(self) -> Style:
        return Style(self._sample)

    def function_at(self, line: int) -> document.Function | None:
        index = bisect.bisect_right(self._functions, line, key=lambda function: function.line) - 1
        if index < 0:
            return None
        found = self._functions[index]
        return found if self._lines.start(line) < found.file.offset(found.node.end_byte) else None

    def has_parameter(self, function: Unit, name: str) -> bool:
        assert isinstance(function, document.Function)
        return name in Code(function.raw).parameters

    def start(self, function: Unit) -> FunctionRepair:
        assert isinstance(function, document.Function)
        if function.file.cpp:
            raise Declined("it is in C++, whose destructors and references we cannot follow")
        return FunctionRepair(function, self._scope, self._rules, lambda: self._style)

    def rule(self, kind: Kind) -> Rule:
        return naming.BY_ID[kind]

    def imports(self, notes: Iterable[Note], before: int) -> list[Edit]:
        return [
            includes.adding(self._text, self._lines, header, before)
            for header in map(includes.header_of, notes)
            if includes.is_needed(self._text, header)
        ]
