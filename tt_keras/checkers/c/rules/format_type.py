"""A conversion of `printf` or `scanf` that does not fit the type of its argument.

```
-    printf("%d bytes\\n", strlen(text));
+    printf("%zu bytes\\n", strlen(text));
```

The warning gives the type. It is a fix if the conversion only gets longer, so that each value that
came out right still does. Another sign, or a buffer that the text could outgrow, is a doubt.
"""

import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c.analysis import libc
from tt_keras.checkers.c.analysis.function import FunctionAnalysis
from tt_keras.checkers.c.flaw import Flaw
from tt_keras.checkers.c.obligations import Change
from tt_keras.checkers.c.rules.base import Proposal, Rule
from tt_keras.checkers.c.site import Site
from tt_keras.checkers.warnings import Declined
from tt_keras.text.diagnostic import Kind
from tt_keras.trees import Tree

_CONVERSION = re.compile(
    r"%%|%([-+ #0']*(?:\*|\d*)(?:\.(?:\*|\d*))?)([hlLjzt]*)(\[\^?\]?[^\]]*\]|.)"
)
_TYPE = re.compile(r"(?:argument type is|has type) \W([\w ]+?) ?(\*?)(?:[^\w *]| \{aka)")
_NUMBER = re.compile(r"\(no\. (\d+)\)|but argument (\d+) has")
_BY_NAME = {"size_t": "zu", "ssize_t": "zd", "ptrdiff_t": "td", "intmax_t": "jd", "uintmax_t": "ju"}
_LENGTHS = {"": "", "long": "l", "long long": "ll", "short": "h", "char": "hh"}
_SCANS = {"scanf": 0, "fscanf": 1, "sscanf": 1}


class FormatType(Rule):
    """`Flaw.hint` holds the number of the conversion, and the one that fits."""

    def locate(self, site: Site) -> Flaw:
        kind, number = (x.search(site.warning.message) for x in (_TYPE, _NUMBER))
        if not (found := _format_in(site.function, site.at)):
            raise Declined("we cannot tell which format it means")
        at, position, is_scan = found
        conversions = _conversions(site.code.nodes[at].label)
        index = (
            int(number[1]) - 1
            if number and number[1]
            else int(number[2]) - position - 2
            if number
            else 0
        )
        if not 0 <= index < len(conversions) or (conversions[1:] and not number):
            raise Declined("we cannot tell which conversion it means")
        letter = conversions[index][3]
        fitting = _fitting(kind[1], letter) if kind and bool(kind[2]) == is_scan else ""
        if not fitting or any("*" in x[1] for x in conversions):
            raise Declined("true, but we cannot tell whether the format or the argument is wrong")
        return Flaw(Kind.FORMAT_TYPE, site.at, hint=Tree("conversion", [str(index), fitting]))

    def remaining(self, function: FunctionAnalysis, flaw: Flaw) -> Flaw | None:
        return flaw if any(self.proposals(function, flaw)) else None

    def proposals(self, function: FunctionAnalysis, flaw: Flaw) -> Iterator[Proposal]:
        if not (flaw.hint and (found := _format_in(function, flaw.at))):
            return
        (at, _, is_scan), (index, fitting) = found, flaw.hint.leaves()
        code, text = function.code, function.code.nodes[at].label
        old, call = _conversions(text)[int(index)], code.nodes[code.parents[at]]
        given = code.children(code.parents[at])
        argument = [code.nodes[x] for x in given[given.index(at) + 1 + int(index) :]][:1]
        # A cast already says what the author wants, and an array is no number to scan into.
        if (
            not argument
            or argument[0].label == "cast"
            or (is_scan and not ex.addressed(argument[0]))
        ):
            return
        if (new := text[: old.start(2)] + fitting + text[old.end() :]) != text:
            is_plain = not ex.is_a(ex.bare(argument[0]), ex.BINARY) and not {*old[1]} & {*"+ "}
            is_same = old[3] == fitting[-1] or (old[3] == "d" and (is_scan or fitting == "zu"))
            is_wider = is_scan or (old[2] in ("", "l") and ex.callee(call) != "sprintf")
            unproved = (
                ""
                if is_plain and is_same and is_wider
                else "whether each value should then look as it does"
            )
            yield Proposal(code.replaced(at, [Tree(new)]), unproved)

    def obligations(self, change: Change, flaw: Flaw) -> str:
        return ""


def _format_in(function: FunctionAnalysis, at: int) -> tuple[int, int, bool] | None:
    """Returns a statement's one literal format, its place among the arguments, and if it scans."""
    code, found = function.code, []
    for call in (i for i in range(at, code.end(at)) if code.statement_at(i) == at):
        name = ex.callee(code.nodes[call]) if code.nodes[call].label == "call" else ""
        if (position := (libc.FORMATS | _SCANS).get(name)) is not None:
            found += [
                (x, position, name in _SCANS) for x in code.children(call)[position + 1 :][:1]
            ]
    return found[0] if len(found) == 1 and ex.is_string(code.nodes[found[0][0]]) else None


def _conversions(text: str) -> list[re.Match[str]]:
    return [found for found in _CONVERSION.finditer(text) if found[0] not in ("%%", "%m")]


def _fitting(kind: str, letter: str) -> str:
    """Returns the length and the letter for a type whose size is the same on every platform."""
    words = [word for word in kind.split() if word not in ("const", "volatile", "signed", "int")]
    if letter in "fFeEgG":
        return {"float": letter, "double": "l" + letter, "long double": "L" + letter}.get(
            " ".join(words), ""
        )
    length = _LENGTHS.get(" ".join(word for word in words if word != "unsigned"))
    plain = "" if length is None else length + ("u" if "unsigned" in words else "d")
    if not (found := _BY_NAME.get(" ".join(words), plain)) or letter not in "diuxXo":
        return ""
    return found[:-1] + letter if letter in "xXo" or (letter, found[-1]) == ("i", "d") else found
