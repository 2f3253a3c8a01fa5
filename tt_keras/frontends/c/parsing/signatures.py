"""Finds a function's name in the text before its body, and masks the macros around it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tt_keras.frontends.c.parsing import conditionals, declarations, lexing
from tt_keras.frontends.c.parsing.lexing import Code
from tt_keras.frontends.c.parsing.masks import Kind, Mask, over

_EMPTY_LINE = re.compile(r"\n[ \t\r]*\n")
_LITERAL = re.compile(r"""[\d"']""")
_NOT_FUNCTIONS = frozenset("__attribute__ __attribute __declspec __asm__ _Pragma".split())


class Signature(NamedTuple):
    """The text before a function's body.

    Attributes:
        code: Its tokens, and perhaps some before them.
        first: The index of its first token.
        position: The index of the function's name.
        hidden: The masks for its directives.
    """

    code: Code
    first: int
    position: int
    hidden: list[Mask]

    @property
    def name(self) -> str:
        """The function's name."""
        return self.code[self.position]

    @property
    def start(self) -> int:
        """Where it starts in the text."""
        return self.code.lexemes[self.first].start

    @property
    def has_type(self) -> bool:
        """Whether anything comes before the name."""
        return self.first < self.position

    @property
    def is_old_style(self) -> bool:
        """Whether the parameters are declared after their list."""
        return self.code[len(self.code) - 1] == ";"

    @property
    def lost_stars(self) -> list[int]:
        """The stars to mask, since the grammar has no old-style function that returns a pointer."""
        before = self.code.outermost(self.first, self.position)
        return [i for i in before if self.code[i] == "*"] if self.is_old_style else []


def find(text: str, start: int, end: int) -> Signature | None:
    """Reads the text before an opening brace, and returns None unless a function starts there."""
    tokens, hidden = conditionals.flatten(lexing.lex(text, start, end), conditionals.Hiding.ALL)
    code = Code(text, tokens)
    outer = list(code.outermost(0, len(code)))
    if any(code[i] == "=" or code[i] in lexing.STATEMENTS for i in outer):
        return None
    # Macro calls without semicolons, which define other things, may come first.
    breaks = [i for i in outer if code[i - 1] == ")" and _EMPTY_LINE.search(code.gap(i))]
    for first in [*breaks[-1:], 0]:
        names = [name for i in outer if i >= first and (name := _name_at(code, i)) is not None]
        if names:
            name = max(names, key=lambda i: (_like_parameters(code, i), i))
            rest = [code[i] for i in outer if i > name]
            if ";" in rest:
                is_function = lexing.is_word(code[code.after_call(name)])
            else:
                is_function = lexing.TAGS.isdisjoint([code[name - 1], *rest])
            return Signature(code, first, name, hidden) if is_function else None
    return None


def _name_at(code: Code, index: int) -> int | None:
    """Finds the name of a function whose declarator starts here."""
    if code[index] == "(" and code[code.after(index)] in ("(", "["):
        inside = range(index + 1, code.after(index) - 1)
        names = [i for i in inside if lexing.is_name(code[i]) and code[i + 1] in ("(", ")")]
        is_pointer = declarations.is_pointer_declarator(code, index)
        return next((i for i in names if code[i + 1] == "(" or not is_pointer), None)
    is_call = lexing.is_name(code[index]) and code[index + 1] == "("
    if not is_call or code[index] in _NOT_FUNCTIONS or code[index + 2] == "*":
        return None
    return index


def _like_parameters(code: Code, name: int) -> int:
    """Rates how much a name and its brackets look like a function's, and not like a macro's."""
    bracket = name + 1 + (code[name + 1] == ")")
    arguments = code.arguments(bracket)
    if any(_LITERAL.match(code[start]) for start, _ in arguments):
        return -1
    typed = all(
        code[start] in ("void", "...")
        or (lexing.is_word(code[start]) and end > start + 1 and code[start + 1] not in ("->", "."))
        for start, end in arguments
    )
    return 2 * typed + (not lexing.is_macro(code[name]))


def masks(signature: Signature) -> Iterator[Mask]:
    """Leaves a type, the name and the parameters in sight."""
    code, first, name, _ = signature
    outer = next(i for i in code.outermost(first, len(code)) if code.after(i) > name)
    bracket = name + 1 + (code[name + 1] == ")")
    if outer == name and code[code.after(bracket)] == "(":
        bracket = code.after(bracket)
        yield over(code, name, bracket, Kind.LEAF)
    end = code.after(bracket if outer == name else code.after(outer))
    is_old_style = signature.is_old_style
    yield from declarations.surplus(code, first, outer, named=False)
    yield from (over(code, star, star + 1, Kind.BLANK) for star in signature.lost_stars)
    if end < len(code) and not is_old_style:
        yield over(code, end, len(code), Kind.BLANK)
    later = [i for i in code.outermost(end, len(code)) if i == end or code[i - 1] == ";"]
    for start in later if is_old_style else []:
        yield from declarations.declaration(code, start)[0]
    for start, stop in code.arguments(bracket):
        found, after = declarations.declaration(code, start)
        yield from found
        for index in code.outermost(after, stop):
            if lexing.is_name(code[index]) and code[index - 1] in (")", "]"):
                yield over(code, index, stop, Kind.BLANK)


def opaque_parameters(signature: Signature, each: bool) -> Iterator[Mask]:
    """Makes a leaf of each parameter that is more than words and stars, or one leaf of them all."""
    code, bracket = signature.code, signature.position + 1
    ranges = code.arguments(bracket) if each else [(bracket + 1, code.after(bracket) - 1)]
    for start, end in ranges if code[bracket] == "(" else []:
        if start < end and (not each or declarations.end_of_words(code, start) < end):
            yield over(code, start, end, Kind.LEAF)
