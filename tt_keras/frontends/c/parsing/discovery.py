"""Finds a file's functions: those that the grammar reads, and those that it needs help with."""

import bisect
import re
from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter

from tt_keras.frontends.c import syntax
from tt_keras.frontends.c.parsing import extents, macros, recovery
from tt_keras.frontends.tree_sitter.grammar import text_of
from tt_keras.frontends.tree_sitter.source import first_error

_BODY = re.compile(rb"\)\s*\{")


class Skipped(NamedTuple):
    """A definition that cannot be parsed, in bytes. Its name is empty if that is not known."""

    name: str
    start: int
    end: int
    fault: int


class Found(NamedTuple):
    """A file's definitions, by how they were read."""

    sound: list[tree_sitter.Node]
    recovered: list[recovery.Reading]
    skipped: list[Skipped]


def functions(root: tree_sitter.Node, data: bytes, cpp: bool) -> Found:
    """Sorts a file's definitions. Only C is recovered: the masks would misread C++."""
    found = _in_tree(root)
    return found if cpp or not (root.has_error or found.skipped) else _with_extents(found, data)


def _in_tree(root: tree_sitter.Node) -> Found:
    found, after_error = Found([], [], []), False
    for node in definitions(root):
        fault = macros.fault_in(node)
        if node.type == "function_definition" and fault is None:
            found.sound.append(node)
        elif (name := _name(node)) or (
            not after_error and (not node.is_error or _BODY.search(node.text or b""))
        ):
            where = (fault or first_error(node)).start_byte
            found.skipped.append(Skipped(name, node.start_byte, node.end_byte, where))
        # The blocks that follow an error are the rest of the same function.
        after_error = node.is_error or (after_error and node.type == "compound_statement")
    return found


def _with_extents(parsed: Found, data: bytes) -> Found:
    reader, found = recovery.Reader(data), Found([], [], [])
    bodies = sorted(node.children[-1].byte_range for node in parsed.sound)
    everything, loose = extents.find(reader.text, dict(bodies))
    covered, troubled = Ranges(bodies), Ranges([])
    for extent in everything:
        if covered.holds(extent.body) or troubled.holds(extent.body):
            continue
        reading, start = reader.function(extent), extent.signature.start
        if isinstance(reading, int):
            name = extent.signature.name.encode("latin-1").decode(errors="replace")
            found.skipped.append(Skipped(name, start, extent.end, reading))
        else:
            found.recovered.append(reading)
            troubled.add(extent.body, extent.end)
    broken = Ranges([(skipped.start, skipped.end) for skipped in found.skipped])
    for node in parsed.sound:
        # After an error, the grammar takes `else if (x) {` and the like for functions.
        is_part = node.start_point.column or _name(node) in syntax.KEYWORDS
        brace = node.children[-1].start_byte
        if not troubled.holds(brace) and not (is_part and broken.holds(brace)):
            found.sound.append(node)
    known = Ranges(sorted([*bodies, *((e.signature.start, e.end) for e in everything)]))
    others = [s for s in parsed.skipped if s.name and not known.overlaps(s.start, s.end)]
    named = Ranges(sorted((skipped.start, skipped.end) for skipped in others))
    others += [Skipped("", b, b + 1, b) for b in loose if not named.holds(b) and not known.holds(b)]
    found.skipped.extend(others)
    found.skipped.sort(key=lambda skipped: skipped.start)
    return found


class Ranges:
    """Ranges of bytes, given in the order of their starts."""

    def __init__(self, ranges: list[tuple[int, int]]) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        for start, end in ranges:
            self.add(start, end)

    def add(self, start: int, end: int) -> None:
        """Adds a range that starts after the others."""
        self._starts.append(start)
        self._ends.append(max([end, *self._ends[-1:]]))

    def overlaps(self, start: int, end: int) -> bool:
        """Says whether any range shares a byte with this one."""
        count = bisect.bisect_left(self._starts, end)
        return count > 0 and self._ends[count - 1] > start

    def holds(self, byte: int) -> bool:
        """Says whether a byte is in any range."""
        return self.overlaps(byte, byte + 1)

    def covers(self, start: int, end: int) -> bool:
        """Says whether any range holds all of this one."""
        count = bisect.bisect_right(self._starts, start)
        return count > 0 and self._ends[count - 1] >= end


def definitions(root: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
    """Like `syntax.definitions`, and also finds the functions that a misread one has swallowed."""
    stack = list(syntax.definitions(root))[::-1]
    while stack:
        node = stack.pop()
        body = node.child_by_field_name("body")
        # A macro before `namespace n {` makes that look like a function without parameters.
        is_function = (
            body is None or b"(" in (node.text or b"")[: body.start_byte - node.start_byte]
        )
        if is_function:
            yield node
        if body is not None and (macros.fault_in(node) or not is_function):
            stack += [
                inner
                for part in reversed(body.named_children)
                for inner in list(syntax.definitions(part))[::-1]
                if inner.type == "function_definition"
                and (not is_function or inner.start_point.column <= node.start_point.column)
                and _name(inner) not in syntax.KEYWORDS
            ]


def _name(node: tree_sitter.Node) -> str:
    """Returns the name of a definition, or of the first that an `ERROR` node holds a part of."""
    if node.is_error:
        declarators = (
            c for c in node.children if c.type in ("function_declarator", "pointer_declarator")
        )
        node = next(declarators, node) if _BODY.search(node.text or b"") else node
    if node.child_by_field_name("declarator") is None:
        return ""
    return " ".join(text_of(syntax.name_node(node)).split())[:80]
