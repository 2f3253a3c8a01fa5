"""Names become slots and literals are spelled (section 6.1), and the way back."""

import collections
import itertools
import re
from collections.abc import Callable, Container, Iterable

from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import endings, syntax
from tt_keras.trees import Tree

SELF = "SELF"
SLOT = re.compile(r"(VAR|NAME|STR)\d+")

_NUMBER = re.compile(r"[-+]?\.?\d")
_CHARACTER = re.compile(r"(L|u8|u|U|)'(.*)'", re.DOTALL)
_STRING = re.compile(r'(L|u8|u|U|)R?"(.*)"', re.DOTALL)
_STRING_LABEL = re.compile(r"(L|u8|u|U|)string")
_CHARACTER_LABEL = re.compile(r"(L|u8|u|U|)char")
_ONE_CHARACTER = re.compile(r"\\(?:x[0-9a-fA-F]+|[0-7]{1,3}|\r?\n|.)|.", re.DOTALL)
_SPECIFIER = re.compile(r"%%|%[-+#0]*[\d*]*(?:\.[\d*]*)?(?:hh|ll|[hlLqjzt])?[a-zA-Z]")


class Slots:
    """One function's numbering of its variables (`VAR0`), other names (`NAME0`) and strings.

    A string keeps its length and format specifiers beside its slot: `"n=%d"` is
    `(string STR0 4 %d)`. Numbers and characters are spelled: `(number 1 0)`, `(char a)`.

    Args:
        function: A tree from `syntax.function_tree`.
        keeps: Says whether a name that the function does not declare stays as it is.
        variables: More of its variables, if the tree leaves out their declarations.

    Attributes:
        tree: The function with slots.
    """

    def __init__(
        self, function: Tree, keeps: Callable[[str], bool], variables: Iterable[str] = ()
    ) -> None:
        self._keeps, self._variables = keeps, set(variables)
        self._forms: dict[str, Tree] = {}
        self._counts: collections.Counter[str] = collections.Counter()
        self.tree = self._abstract(function, self._forms, self._counts, None)

    def abstract_target(
        self, function: Tree, variables: Iterable[str] = (), reuse: bool = True
    ) -> Tree:
        """Writes a corrected version of the function with the same slots.

        A string that the source lacks stays one literal leaf, which a model can generate or spell.
        With `reuse`, a name that it lacks takes over the slot of one that the correction dropped,
        if any: so a mere renaming is no edit.
        """
        tokens = set(function.leaves())
        shared = {token: form for token, form in self._forms.items() if token in tokens}
        dropped = [form.label for token, form in self._forms.items() if token not in tokens]
        return self._abstract(
            function, shared, self._counts.copy(), dropped if reuse else [], variables
        )

    def restore(self, tree: Tree, taken: Container[str], names: Iterable[str] = ()) -> Tree:
        """Puts the names and literals back.

        A new variable gets one of `names`, or else a name that is not `taken`.

        Raises:
            Rejected: The tree uses a slot that stands for nothing.
        """
        tokens = {form: token for token, form in self._forms.items()}
        spare = (name for n in range(10**6) if (name := f"tmp{n or ''}") not in taken)
        fresh = itertools.chain(names, spare)

        def rewrite(node: Tree) -> Tree:
            if node in tokens:
                return Tree(tokens[node])
            if node.is_leaf and (slot := SLOT.fullmatch(node.label)) and slot[1] != "STR":
                if slot[1] == "NAME":
                    raise Rejected(f"{node.label} stands for nothing")
                tokens[node] = next(fresh)
                return Tree(tokens[node])
            if node.is_leaf:
                return node
            if node.label in endings.ENDINGS:
                return endings.applied(node)
            if node.label == "number":
                return Tree("".join(node.leaves()))
            if prefix := _CHARACTER_LABEL.fullmatch(node.label):
                return Tree(f"{prefix[1]}'{''.join(node.leaves())}'")
            if _STRING_LABEL.fullmatch(node.label):
                raise Rejected(f"{node} stands for nothing")
            return node

        return tree.transform(rewrite)

    def _abstract(
        self,
        function: Tree,
        forms: dict[str, Tree],
        counts: collections.Counter[str],
        dropped: list[str] | None,
        more_variables: Iterable[str] = (),
    ) -> Tree:
        variables = syntax.local_names(function).union(self._variables, more_variables)
        if function.children[0].is_leaf:
            forms[function.children[0].label] = Tree(SELF)

        def slot(kind: str) -> str:
            for label in dropped or ():
                if label.startswith(kind) and dropped:
                    dropped.remove(label)
                    return label
            counts[kind] += 1
            return f"{kind}{counts[kind] - 1}"

        def form(token: str) -> Tree:
            if token in variables and token not in syntax.KEYWORDS:
                return Tree(slot("VAR"))
            if syntax.is_name(token):
                reserved = token == SELF or SLOT.fullmatch(token)
                kept = token in syntax.KEYWORDS or (self._keeps(token) and not reserved)
                return Tree(token if kept else slot("NAME"))
            if _NUMBER.match(token):
                return Tree("number", list(token))
            if literal := _CHARACTER.fullmatch(token):
                return Tree(f"{literal[1]}char", list(literal[2]))
            if dropped is None and (literal := _STRING.fullmatch(token)):
                length = len(_ONE_CHARACTER.findall(literal[2]))
                specifiers = [s for s in _SPECIFIER.findall(literal[2]) if s != "%%"]
                return Tree(f"{literal[1]}string", [slot("STR"), *str(length), *specifiers])
            return Tree(token)

        def rewrite(node: Tree) -> Tree:
            if not node.is_leaf:
                return node
            if node.label not in forms:
                forms[node.label] = form(node.label)
            return forms[node.label]

        return function.transform(rewrite)
