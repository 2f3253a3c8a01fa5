"""Tells the type and the name in a declaration from the macros around them."""

import re
from collections.abc import Iterator

from tt_keras.frontends.c.parsing import lexing
from tt_keras.frontends.c.parsing.lexing import Code
from tt_keras.frontends.c.parsing.masks import Kind, Mask, over

_ATTRIBUTE = re.compile(
    r"\w*(API|CALL|CALLBACK|CDECL|ENTRY|EXPORT|EXTERN|INLINE|INTERNAL|LINKAGE|NORETURN|PASCAL)"
    r"|(\w*_)?(?i:unused|const|inline|restrict|static|export|private|public|attr(ibute)?)_*"
    r"|\w*(ATTR|ATTRIBUTE|DECLSPEC|DEPRECATED|UNUSED|CALL)_\w*|_\w+_|local|FAR|NEAR|IN|OUT"
)
_TYPE_OF = frozenset("typeof __typeof __typeof__ _Atomic".split())


def is_attribute(name: str) -> bool:
    """Says whether a name is spelled like an attribute or a calling convention."""
    return bool(_ATTRIBUTE.fullmatch(name))


def _oddness(name: str) -> int:
    return 2 if is_attribute(name) else int(lexing.is_macro(name) and not name.endswith("_t"))


def end_of_words(code: Code, start: int) -> int:
    """Steps over the words, stars and macro calls that a declaration starts with."""
    while code[start] == "*" or (
        lexing.is_word(code[start]) and code[start] not in lexing.STATEMENTS
    ):
        is_macro = lexing.is_macro(code[start]) or code[start] in _TYPE_OF
        has_arguments = is_macro and not is_pointer_declarator(code, start + 1)
        start = code.after_call(start) if has_arguments else start + 1
    return start


def is_pointer_declarator(code: Code, index: int) -> bool:
    """Says whether a bracket starts `(*name)(` or `(*name)[`, with or without a macro in it."""
    star = index + 1 + lexing.is_macro(code[index + 1])
    return code[index] == "(" and code[star] == "*" and code[code.after(index)] in ("(", "[")


def surplus(code: Code, start: int, end: int, named: bool) -> Iterator[Mask]:
    """Masks all but the keywords, the stars, one type and, if it is `named`, one name."""
    items = [i for i in code.outermost(start, end) if code[i] != "("]
    stars = [i for i in items if code[i] == "*"]
    words = [i for i in items if lexing.is_name(code[i]) or code[i] in _TYPE_OF]
    calls = {i for i in words if i + 1 < end and code[i + 1] == "("}

    def best(options: list[int]) -> list[int]:
        return sorted(options, key=lambda i: (i in calls, _oddness(code[i]), -i))[:1]

    tags = [i for i in words if code[i - 1] in lexing.TAGS and i > start]
    words = [i for i in words if i not in tags and (i in calls or code[i] not in _TYPE_OF)]
    typed = [i for i in items if code[i] in lexing.TYPES]
    first = max([*stars, *(typed or words[:1])], default=end)
    name = best([i for i in words if i > first]) if named else []
    options = [i for i in words if i < min([*stars, *name, end])]
    # `API LIST(a) f` has its type in the call, and `ALIGNED(8) DWORD n` in the word.
    plain = [i for i in options if not is_attribute(code[i]) or code[i] in _TYPE_OF]
    kept = name + ([] if typed else best(plain or options))
    for index in words:
        after = code.after_call(index) if index in calls else index + 1
        if index not in kept:
            yield over(code, index, after, Kind.BLANK)
        elif index in name and after == index + 4 and lexing.is_name(code[index + 2]):
            yield over(code, index, index + 2, Kind.BLANK)
            yield over(code, after - 1, after, Kind.BLANK)
        elif index in calls:
            yield over(code, index, after, Kind.LEAF)


def declaration(code: Code, start: int) -> tuple[list[Mask], int]:
    """Masks the macros up to a declaration's first name, and says where they end."""
    end = end_of_words(code, start)
    if not is_pointer_declarator(code, end):
        return list(surplus(code, start, end, named=code[end] != "{")), end
    masks, inner = list(surplus(code, start, end, named=False)), end_of_words(code, end + 1)
    names = [i for i in code.outermost(end + 1, inner) if lexing.is_name(code[i])]
    star = next(i for i in range(end, inner) if code[i] == "*")
    name = min((i for i in names if i > star), key=lambda i: _oddness(code[i]), default=None)
    masks += [over(code, i, code.after_call(i), Kind.BLANK) for i in names if i != name]
    return masks, code.after(end)
