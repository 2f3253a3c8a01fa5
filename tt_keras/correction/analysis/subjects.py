"""Finds the expression that a warning is about, and spells it as C."""

import re
from collections.abc import Iterable

from tt_keras.text.diagnostic import Kind

_FROM_GCC = re.compile(
    r"(?:^leak of (?:FILE |file descriptor )?|NULL |^use after '\w+' of |^check of "
    r"|^double[- ]'\w+' of (?:FILE |file descriptor )?|^'\w+' of |^use of uninitialized value "
    r"|^pointer |called on (?:unallocated object|pointer) |closed file descriptor "
    r"|^(?='[^']+' (?:is used|may be used|should have been)))'([^']+)'"
)
_FROM_OTHERS = [
    re.compile(pattern)
    for pattern in (
        r"(?:pointed to by|[Vv]ariable|assigned to|mistake:|[Dd]ereferencing|handle"
        r"|Size of pointer) '([^']+)'",
        r"^'([^']+)' may be set to null",
        r"^Array '([^'\[]+)",
        r"auto-variable \((\w+)\)",
        r"(?:leak|dereference|variable|member|initialized|deallocation|bounds|pointer): (\S+?)\.?"
        r"(?: - .*)?$",
        r"^(?:The variable|Memory pointed to by) (\S+) may ",
        # Infer also quotes the functions that allocate, release or return it.
        r"(?<!by )(?<!call to )(?<![^ (])`([^`]+)`",
    )
]
_FIELD = re.compile(r"(?:from|via) field '(\w+)'")
_DECLARED = re.compile(r"^'(\w+)' declared without an initial value")
_NAME = r"[A-Za-z_]\w*"
_STEP = rf"(?:(?:->|\.){_NAME}|\[\w+\])"
_PLAIN = re.compile(rf"[*&]*(?:{_NAME}|\(\*+{_NAME}\)){_STEP}*|{_NAME}\([^<>]*\)")
_CAST = re.compile(r"\([A-Za-z_][\w ]*\*[ *]*\)")


def subject_of(kind: Kind, message: str, notes: Iterable[str] = (), quoted: str = "") -> str:
    """Returns the expression that a warning names, or the empty string.

    Args:
        kind: What the warning is about.
        message: The tool's words.
        notes: Those of its notes and events.
        quoted: Its line of source, which settles some spellings.
    """
    if kind is Kind.OTHER:
        return ""
    if found := _FROM_GCC.search(message):
        return _from_gcc(found[1], kind, quoted)
    if found := _FIELD.search(message):
        # Clang names only the last member.
        whole = set(re.findall(rf"(?<![\w.>]){_NAME}{_STEP}*?(?:->|\.){found[1]}\b", quoted))
        return whole.pop() if len(whole) == 1 else ""
    for pattern in _FROM_OTHERS:
        if (found := pattern.search(message)) and _PLAIN.fullmatch(found[1]):
            return as_written(found[1], quoted)
    declared = (found[1] for note in notes if (found := _DECLARED.match(note)))
    return next(declared, "") if kind is Kind.UNINITIALISED else ""


def as_written(subject: str, source: str) -> str:
    """Gives back the arrows that cppcheck prints as dots, if the source has only that spelling."""
    if "." not in subject:
        return subject
    either = r"(?:\.|->)".join(map(re.escape, subject.split(".")))
    spellings = set(re.findall(rf"(?<![\w.>]){either}(?!\w)", source))
    return spellings.pop() if len(spellings) == 1 else subject


def _from_gcc(printed: str, kind: Kind, quoted: str) -> str:
    """gcc prints its own trees, with few parentheses: `*n_5(D)->next.v` is `n->next->v`."""
    if re.fullmatch(rf"{_NAME}\([^<>]*\)", printed) and not printed.endswith("(D)"):
        return printed
    text = re.sub(r"_\d+\(D\)|(?<=\w)\.\d+(?:_\d+)?\b", "", _CAST.sub("", printed))
    if "->" in text:
        # Only here does gcc number a name, and `buffer_1` may be the programmer's own.
        text = re.sub(
            rf"(?<![\w.>])({_NAME})_\d+\b", lambda m: m[0] if m[0] in quoted else m[1], text
        )
    text = re.sub(rf"\(({_NAME})\)", r"\1", text)
    rest = text.lstrip("*")
    stars = len(text) - len(rest)
    arrows = min(stars, rest.count("."))
    if arrows:
        rest, stars = rest.replace(".", "->", arrows), stars - arrows
        if stars and kind is not Kind.UNINITIALISED:
            rest, stars = re.sub(rf"^{_NAME}", rf"({'*' * stars}\g<0>)", rest), 0
    text = "*" * stars + rest
    return text if _PLAIN.fullmatch(text) and not re.search(r"\b_\d+\b", text) else ""
