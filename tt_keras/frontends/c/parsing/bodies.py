"""Masks the macros in a function's body that stand for syntax.

Each rule looks for something that is not C before macros are expanded, so the code around it is
read as it would be in any other function.
"""

import re

from tt_keras.frontends.c.parsing import declarations, lexing
from tt_keras.frontends.c.parsing.lexing import Code, is_macro, is_name, is_word
from tt_keras.frontends.c.parsing.masks import Kind, Mask, over

_LOOP_NAME = re.compile(r"(?i)for_?(each|all)|_for$|iterate|_loop$")
_ASSEMBLY = frozenset("asm _asm __asm __asm__".split())
# The grammar has rules for these, which are narrower than what compilers take.
_RESERVED = frozenset("offsetof __attribute__ __attribute __try __except __finally".split())
_STARTS_EXPRESSION = re.compile(r"""[\w$"'(\x80-\xff]|\.\d|([-+*&!~]|\+\+|--)$""")
_ENDS_EXPRESSION = re.compile(r"""[\w$"')\]}\x80-\xff]$|\d\.$|\+\+|--""")
_STARTS_OPERAND = re.compile(r'[\w$"]')
_MAX_NAMES_IN_RUN = 8
_DIRECTIVE = re.compile(r"\n[ \t]*#")


class Body:
    """The masks for one body.

    Attributes:
        masks: The masks, which may cover each other.
        loops: The macros that are used as the head of a loop.
        unended: The first token of each statement that has no semicolon.
    """

    def __init__(self, code: Code) -> None:
        self._code, self._starts = code, {0}
        self.masks: list[Mask] = []
        self.loops: set[str] = set()
        self.unended: set[str] = set()
        self._skips: dict[int, int] = {}
        index = 0
        while index < len(code):
            if index in self._starts and index not in self._skips:
                self._statement(index)
            if index not in self._skips:
                self._token(index)
            index = self._skips.get(index, index + 1)

    def _mask(self, start: int, end: int, kind: Kind) -> None:
        self.masks.append(over(self._code, start, end, kind))
        self._skips[start] = end

    def _end_statement(self, start: int, end: int) -> None:
        self._starts.add(end)
        self.unended.add(self._code[start])
        if self._code.gap(end)[:1].isspace():
            place = self._code.lexemes[end - 1].end
            self.masks.append(Mask(place, place + 1, Kind.END))

    def _statement(self, index: int) -> None:
        code, token = self._code, self._code[index]
        if token == "{":
            self._starts |= {index + 1, code.after(index)}
        elif token in ("if", "while", "for", "switch"):
            self._starts.add(code.after_call(index))
            if token == "for":
                self._starts.add(index + 2)
        elif token in ("else", "do"):
            self._starts.add(index + 1)
        elif token == "case":
            ends = (i for i in code.outermost(index, len(code)) if code[i] in (":", ";", "case"))
            colon = next((i for i in ends if i > index), index)
            self._starts.add(colon + 1)
            if any(code[i] == "..." for i in range(index, colon)):
                self._mask(index + 1, colon, Kind.LEAF)
        elif is_word(token) and code[index + 1] == ":":
            self._starts.add(index + 2)
            is_bare = code[index + 2] == "}" or _DIRECTIVE.search(code.gap(index + 2))
            if is_bare and token != "default" and code[index - 1] not in (")", "else"):
                self._end_statement(index, index + 2)
        elif token in _ASSEMBLY:
            self._assembly(index)
        elif is_name(token) and (role := self._role(index)):
            if role == "loop":
                self.loops.add(token)
            self._end_statement(index, code.after_call(index))
        elif is_word(token) and token not in lexing.STATEMENTS:
            self._declaration(index)

    def _role(self, index: int) -> str:
        """Says if a name without a semicolon is a `loop`, a `statement`, or neither."""
        code, name = self._code, self._code[index]
        end = code.after_call(index)
        following, is_call, breaks = code[end], end > index + 1, code.starts_line(end)
        is_loop = bool(_LOOP_NAME.search(name))
        if following == "{":
            return "loop" if is_call or is_loop or is_macro(name) else ""
        # After a name as plain as `puts`, a semicolon has more likely been forgotten.
        can_end = is_macro(name) or (is_call and "_" in name)
        if following in ("}", "else", "case", "default"):
            return "statement" if can_end else ""
        if not is_word(following) and not (breaks and following in ("*", "++", "--", "(")):
            return ""
        if is_call and is_loop and not name.lower().endswith("end"):
            return "loop"
        is_keyword = following in lexing.STATEMENTS
        if not breaks and not is_keyword:
            is_run = is_call and is_macro(name) and is_name(following) and code[end + 1] == "("
            return "statement" if is_run else ""
        if (
            is_call
            and breaks
            and code.starts_line(index)
            and 0 < code.indent(index) < code.indent(end)
        ):
            return "loop"
        is_type = not is_call and not is_keyword and code[end + 1] in (";", ",")
        return "statement" if can_end and not is_type else ""

    def _assembly(self, index: int) -> None:
        code, end = self._code, index + 1
        while is_word(code[end]):
            end += 1
        if code[end] in ("(", "{"):
            self._mask(index, code.after(end), Kind.CODE)
            if code[code.after(end)] != ";":
                self._end_statement(index, code.after(end))

    def _declaration(self, index: int) -> None:
        code = self._code
        masks, end = declarations.declaration(code, index)
        is_pointer = declarations.is_pointer_declarator(code, index + 1)
        if not (
            is_word(code[code.after_call(index)]) or code[index] in lexing.SPECIFIERS or is_pointer
        ):
            return
        # Two plain names in a row are more likely a mistake than a macro.
        first_words = (lexing.lex(code.text, mask.start, mask.end)[0].text for mask in masks)
        if all(
            is_macro(w) or declarations.is_attribute(w) or w in (")", "typeof") for w in first_words
        ):
            self.masks += masks
        if end > index:
            self._skips[index] = code.after(end) if code[end] == "(" else end
        if code[end] == "{" and "enum" not in (code[end - 1], code[end - 2]):
            self._starts.add(end + 1)

    def _token(self, index: int) -> None:
        code, token = self._code, self._code[index]
        if token == ";" or (
            token == "(" and code[index + 1] == "{" and not is_name(code[index - 1])
        ):
            self._starts.add(index + 1)
        elif token == "(" and is_name(code[index - 1]):
            self._arguments(index)
        elif token == "(":
            self._cast(index)
        elif token in _RESERVED and (index in self._starts or code[index - 1] not in ("]", ")")):
            self._mask(index, index + 1, Kind.LEAF)
        elif token[-1] == '"' or (is_name(token) and self._may_be_in_run(index)):
            self._operands(index)

    def _may_be_in_run(self, index: int) -> bool:
        following = self._code[self._code.after_call(index)]
        return self._code[index - 1] == "]" or bool(_STARTS_OPERAND.match(following))

    def _cast(self, bracket: int) -> None:
        code, start, end = self._code, bracket + 1, self._code.after(bracket) - 1
        is_type = code[end - 1] == "*" or code[start] in lexing.SPECIFIERS
        if is_type and declarations.end_of_words(code, start) == end > start:
            self.masks += declarations.surplus(code, start, end, named=False)
            self._skips[start] = end
        elif is_macro(code[start]) and declarations.is_pointer_declarator(code, bracket):
            self._mask(start, start + 1, Kind.BLANK)
        elif code[start] in ("typeof", "__typeof__", "__typeof"):
            self._mask(start, code.after_call(start), Kind.LEAF)

    def _arguments(self, bracket: int) -> None:
        code = self._code
        arguments = code.arguments(bracket)
        filled = [start for start, end in arguments if start < end]
        for start, end in arguments:
            if start < end and (kind := self._awkward(start, end)):
                self._mask(start, end, kind)
            if code[end] == "," and (start == end or start == filled[-1]):
                self._mask(end, end + 1, Kind.BLANK)

    def _awkward(self, start: int, end: int) -> Kind | None:
        """Says how to mask an argument that is no expression."""
        code = self._code
        outer = [code[i] for i in code.outermost(start, end)]
        if ";" in outer or outer[0] in lexing.STATEMENTS or outer[0] == "{":
            return Kind.CODE
        if outer[0] in lexing.SPECIFIERS or (outer[-1] == "*" and is_word(outer[0])):
            return Kind.CODE if "=" in outer else Kind.LEAF
        if _STARTS_EXPRESSION.match(outer[0]) and _ENDS_EXPRESSION.search(code[end - 1]):
            return Kind.LEAF if outer in (["++"], ["--"]) else None
        return Kind.LEAF if end == start + 1 else Kind.CODE

    def _operands(self, index: int) -> None:
        """Handles names and strings that follow each other with no operator between them."""
        code, end = self._code, index
        run: list[int] = []
        strings: list[int] = []
        while (not run or end not in self._starts) and (strings or len(run) < _MAX_NAMES_IN_RUN):
            if code[end].endswith('"'):
                strings.append(end)
            elif not is_name(code[end]):
                break
            run.append(end)
            end = code.after_call(end) if is_name(code[end]) else end + 1
        has_call, token = end - index > len(run), code[index]
        if strings:
            is_continued = any("\r\n" in code[i] for i in strings)
            if has_call or is_continued or strings[0] > index + 1:
                self._mask(index, end, Kind.CODE if has_call else Kind.LEAF)
            else:
                self._skips[index] = end
        elif is_macro(token) and code[index - 1] == "]":
            self._mask(index, end, Kind.BLANK)
        elif len(run) > 1 and all(is_macro(code[i]) for i in run) and code[end] in (",", ")", ";"):
            self._mask(index, end, Kind.CODE if has_call else Kind.LEAF)
        elif index + 1 in self._starts or code.starts_line(index + 1):
            return
        elif is_macro(token) and (code[index + 1][:1].isalnum() or is_word(code[index + 1])):
            self._mask(index, index + 1, Kind.BLANK)
        elif len(run) == 2 and is_macro(code[index + 1]) and code[end] in (",", ";", "="):
            self._mask(index + 1, end, Kind.BLANK)
