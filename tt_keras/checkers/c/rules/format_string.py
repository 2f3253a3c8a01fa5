"""Data that is used as a format.

```
-    printf(name);
+    printf("%s", name);
```

It is a fix if the text is no constant, and nothing in the file suggests that it holds a `%%`.
"""

import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis import libc
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.rules.base import Diagnosis, PatternRule, Weight, about, each
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_TRANSLATES = re.compile(r"_|N_|\w*gettext")
_NAMED_A_FORMAT = re.compile(r"(?i)fmt|format|templ")


class FormatString(PatternRule):
    """Its diagnoses list its repairs."""

    unproved_form = "whether the text is meant as a format"

    def detect(self, function: FunctionAnalysis) -> Iterator[Diagnosis]:
        yield from _formats(function)


def _formats(function: FunctionAnalysis) -> Iterator[Diagnosis]:
    """Weighs each call like `printf(x)`, which has nothing after its format."""
    code = function.code
    for at, call in each(code, "call"):
        if libc.FORMATS.get(ex.callee(call)) != len(call.children) - 2:
            continue
        *head, data = call.children
        if not ex.is_string(data) and (verdict := _verdict(function, ex.bare(data))):
            yield about(code, at, Kind.FORMAT, verdict, Tree("call", [*head, '"%s"', data]))


def _verdict(function: FunctionAnalysis, data: Tree) -> tuple[Weight, str] | None:
    code, name = function.code, ex.text(data)
    if _is_constant(function, data):
        return Weight.REFUTED, f"the format '{name}' is a constant"
    is_global = ex.is_place(data) and ex.root(data) not in code.declarations
    is_constant_result = (
        ex.is_a(data, "call") and ex.callee(data) in function.scope.source.functions
    )
    has_escapes = re.search("%[%m]", function.scope.source.text)
    # Whoever writes `%%` or `%m` means a format, and it may come from anywhere in the file.
    if has_escapes and (is_global or is_constant_result or "%%" in str(code.tree)):
        return Weight.REFUTED, f"the format '{name}' may hold a %% on purpose"
    if is_global or has_escapes:
        return None
    users = function.scope.users(function.name) if ex.root(data) in code.parameters else ()
    if any(not user or re.search("%[%m]", " ".join(user.code.tree.leaves())) for _, user in users):
        return Weight.REFUTED, f"a caller gives '{name}' as a format"
    is_sure = ex.is_place(data) and not _NAMED_A_FORMAT.search(name)
    return Weight.SURE if is_sure else Weight.LIKELY, f"'{name}' is no constant"


def _is_constant(function: FunctionAnalysis, data: Tree) -> bool:
    """Says whether a string is spelled out in the program, perhaps through a variable."""
    code = function.code
    if ex.is_a(data, ex.CHOICE):
        return all(_is_constant(function, ex.bare(part)) for part in data.children[2::2])
    if not (data.is_leaf and data.label in code.declarations):
        return _is_spelled_out(function, data)
    values = [ex.bare(value) for place, value in ex.assignments(code.tree) if place == data]
    users = (call for call in ex.calls(code.tree) if data in map(ex.bare, call.children[1:]))
    may_be_filled = "const" not in function.type_of(data, code.declarations[data.label][0]) and any(
        libc.FORMATS.get(ex.callee(call)) != len(call.children) - 2 or call.children[-1] != data
        for call in users
    )
    is_own = data.label not in code.parameters and not may_be_filled
    options = [o for v in values for o in ex.branches(v)]
    return is_own and bool(options) and all(_is_spelled_out(function, o) for o in options)


def _is_spelled_out(function: FunctionAnalysis, data: Tree) -> bool:
    name = ex.callee(data) or (data.label if data.is_leaf else "")
    if ex.is_string(data) or ex.is_a(data, "concatenated_string"):
        return True
    if _TRANSLATES.fullmatch(ex.callee(data)):
        return any(map(ex.is_string, data.walk()))
    if not name or name in function.code.declarations:
        return False
    body = function.scope.macro_text(name)
    return name.isupper() if body is None else '"' in body or body.isupper()
