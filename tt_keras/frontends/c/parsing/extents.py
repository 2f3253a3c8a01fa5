"""Finds where a C file's functions start and end by their braces, without parsing them."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from tt_keras.frontends.c.parsing import conditionals, lexing, signatures
from tt_keras.frontends.c.parsing.signatures import Signature

_MARK = re.compile(
    rf"""(?=[{{}};/"'\#])(?:[{{}};]|{lexing.COMMENT}|{lexing.LITERAL}|{lexing.DIRECTIVE})""",
    re.DOTALL,
)
_AT_MARGIN = re.compile(r"\n[A-Za-z_]")
_NOT_CODE = lexing.TAGS | {"=", ","}
_BYTE_ORDER_MARK = "\xef\xbb\xbf"
_MAX_OLD_STYLE_PARAMETERS = 32


class Extent(NamedTuple):
    """A function definition, in bytes.

    Attributes:
        signature: What comes before its body.
        room: Where the code before it ends.
        body: Where its opening brace is.
        end: Where it ends.
    """

    signature: Signature
    room: int
    body: int
    end: int


class _State(NamedTuple):
    """The open braces, the open function's brace, and where the last few declarations start."""

    depth: int
    body: int | None
    starts: tuple[int, ...]


def find(text: str, known: Mapping[int, int]) -> tuple[list[Extent], list[int]]:
    """Lists the functions in every branch of a file, and the blocks that have no signature.

    Args:
        text: The file, with one character for each byte.
        known: The end for the start of each body that needs no search.
    """
    scan, place = _Scan(text), 0
    while match := _MARK.search(text, place):
        mark, place = match[0], match.end()
        if mark == ";":
            scan.end_declaration(place)
        elif mark == "{" and match.start() in known and scan.is_outside:
            place = known[match.start()]
            scan.skip_function(place)
        elif mark == "{":
            scan.open(match.start())
        elif mark == "}":
            scan.close(place)
        elif mark[0] == "#":
            scan.branch(mark)
    return scan.finish(), scan.loose


class _Scan:
    def __init__(self, text: str) -> None:
        self._text = text
        start = len(_BYTE_ORDER_MARK) if text.startswith(_BYTE_ORDER_MARK) else 0
        self._state = _State(0, None, (start,))
        self._found: dict[int, Extent] = {}
        self._ended: set[int] = set()
        self._last: int | None = None
        self._linkages = 0
        self.loose: list[int] = []
        # Per open `#if`: the state there, that after its first live branch, and if this is `#if 0`.
        self._branches: list[tuple[_State, _State | None, bool]] = []

    @property
    def is_outside(self) -> bool:
        return not self._state.depth

    def skip_function(self, end: int) -> None:
        self._state, self._last = _State(0, None, (end,)), None

    def end_declaration(self, end: int) -> None:
        depth, body, starts = self._state
        earlier = () if depth else starts[-_MAX_OLD_STYLE_PARAMETERS:]
        self._state = _State(depth, body, (*earlier, end))

    def open(self, brace: int) -> None:
        depth, body, starts = self._state
        if depth:
            room, signature = starts[-1], self._after_lost_brace(starts[-1], brace)
        else:
            tokens = [t.text for t in lexing.lex(self._text, starts[-1], brace) if t.text[0] != "#"]
            if tokens[-2:] == ["extern", '"C"']:
                self._linkages += 1
                self._state = _State(0, None, (brace + 1,))
                return
            room, signature = self._signature(starts[-1:] if len(tokens) > 1 else starts, brace)
            if signature is None and _NOT_CODE.isdisjoint(tokens):
                self.loose.append(brace)
        if signature is None:
            self._state = _State(depth + 1, body, (brace + 1,))
            return
        self._end(body, room)
        self._found[brace] = Extent(signature, room, brace, len(self._text))
        self._state, self._last = _State(1, brace, (brace + 1,)), None

    def close(self, end: int) -> None:
        depth, body, _ = self._state
        if depth == 1:
            self._end(body, end)
            self._last, body = self._last if body is None else body, None
        elif not depth and self._linkages:
            self._linkages -= 1
        elif not depth and self._last is not None:
            # The last function seemed to end early, as when a macro holds an opening brace.
            self._found[self._last] = self._found[self._last]._replace(end=end)
        self._state = _State(max(0, depth - 1), body, (end,))

    def branch(self, directive: str) -> None:
        role = conditionals.role(directive)
        if role == "if":
            self._branches.append((self._state, None, conditionals.is_never(directive)))
        elif role and self._branches:
            before, chosen, is_dead = self._branches.pop()
            chosen = chosen or (None if is_dead else self._state)
            if role == "el":
                self._branches.append((before, chosen, False))
            # Outside functions the latest place is kept, so that no text is searched twice.
            wanted = before if role == "el" else chosen or before
            if wanted.depth or self._state.depth:
                self._state = wanted if wanted.depth else wanted._replace(starts=self._state.starts)

    def finish(self) -> list[Extent]:
        self._end(self._state.body, len(self._text))
        # One that never ends is another branch's way to start the same function.
        return [extent for body, extent in self._found.items() if body in self._ended]

    def _end(self, body: int | None, end: int) -> None:
        if body is not None:
            self._ended.add(body)
            self._found[body] = self._found[body]._replace(end=end)

    def _signature(self, starts: tuple[int, ...], brace: int) -> tuple[int, Signature | None]:
        """Tries ever earlier starts, since an old-style signature holds semicolons."""
        for start in reversed(starts):
            if found := signatures.find(self._text, start, brace):
                return start, found
        return brace, None

    def _after_lost_brace(self, start: int, brace: int) -> Signature | None:
        """Finds a signature at the margin, which shows that the function before it has ended."""
        if not _AT_MARGIN.search(self._text, start, brace):
            return None
        found = signatures.find(self._text, start, brace)
        if found is None or not found.has_type or self._text[found.start - 1] != "\n":
            return None
        is_plain = not lexing.is_macro(found.name) and found.code[found.position - 1] != ")"
        return found if is_plain else None
