"""A function as numbered nodes, with the ways from one statement to another."""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence

from tt_keras.checkers.c import expressions as ex
from tt_keras.frontends.c import syntax
from tt_keras.trees import NO_NODE, FlatTree, Tree

JUMPS = frozenset("return goto break continue".split())
LOOPS = frozenset("for for_range_loop while do macro_loop".split())
CONDITIONALS = frozenset(
    "preproc_if preproc_ifdef preproc_elif preproc_elifdef preproc_else".split()
)
# The children of these are a list of statements, to which one can be added.
LISTS = CONDITIONALS | {"block", "case", "default"}
STATEMENTS = JUMPS | LOOPS | LISTS | {"stmt", "declare", "if", "switch", "label"}


def is_statement(node: Tree) -> bool:
    """Says whether a node is a statement or a declaration."""
    return node.label in STATEMENTS and not node.is_leaf


def contents(statement: Tree) -> list[Tree]:
    """Returns a block's statements, or any other statement by itself."""
    return list(statement.children) if ex.is_a(statement, "block") else [statement]


def as_one(statements: Sequence[Tree], braces: bool = False) -> Tree:
    """Makes one statement of several."""
    return statements[0] if len(statements) == 1 and not braces else Tree("block", statements)


def statement(expression: Tree) -> Tree:
    """Makes a statement of an expression."""
    return Tree("stmt", [expression])


def assigning(place: Tree, value: Tree) -> Tree:
    """Returns the statement `place = value;`."""
    return statement(Tree("assign", [place, value]))


def leaves_its_list(node: Tree) -> bool:
    """Says whether a statement ends in a jump, or in a call that sounds fatal."""
    while node.label in ("block", "label") and node.children:
        node = node.children[-1]
    is_jump = node.label in JUMPS and not node.is_leaf
    return is_jump or ex.sounds_fatal(ex.callee(ex.expression_of(node)))


class Code(FlatTree):
    """A function's tree, with its real names.

    Attributes:
        tree: The tree.
        body: The position of its outermost block.
    """

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.tree, self.body = tree, tree.size - tree.children[-1].size

    @functools.cached_property
    def statements(self) -> list[int]:
        """The positions of all statements inside the body."""
        inside = range(self.body + 1, len(self.nodes))
        return [i for i in inside if is_statement(self.nodes[i]) and not self._is_for_start(i)]

    @functools.cached_property
    def declarations(self) -> dict[str, list[int]]:
        """Where each parameter and local variable is declared."""
        found: dict[str, list[int]] = {}
        for index, node in enumerate(self.nodes):
            for name in syntax.declared_by(node) if node.children else ():
                found.setdefault(name, []).append(index)
        return found

    @functools.cached_property
    def parameters(self) -> list[str]:
        """The names of the parameters, in order."""
        return [name for name, places in self.declarations.items() if places[0] < self.body]

    @functools.cached_property
    def returns(self) -> str:
        """The type that it returns, as in `const char *`."""
        words: list[str] = []
        for part in self.tree.children[1:-1]:
            while ex.is_a(part, "pointer") and part.children:
                words, part = [*words, "*"], part.children[-1]
            words += [] if ex.is_a(part, "signature") else part.leaves()
        return " ".join(word for word in words if word not in ("inline", "__inline", "__inline__"))

    @functools.cached_property
    def results(self) -> list[Tree]:
        """What its `return`s give, in order, without brackets and casts."""
        return [ex.passed_on(value) for _, node in self.each("return") for value in node.children]

    def each(self, *labels: str) -> Iterator[tuple[int, Tree]]:
        """Yields the statements with these labels, after their positions."""
        return ((i, self.nodes[i]) for i in self.statements if self.nodes[i].label in labels)

    def above(self, index: int) -> Iterator[int]:
        """Yields the positions of a node's parent, its parent's parent, and so on."""
        while (index := self.parents[index]) != NO_NODE:
            yield index

    def holds(self, index: int, inner: int) -> bool:
        """Says whether a node is another, or lies above it."""
        return index <= inner < self.end(index)

    def statement_at(self, index: int) -> int:
        """Returns the innermost statement that holds a node."""
        around = itertools.chain([index], self.above(index))
        found = (i for i in around if is_statement(self.nodes[i]) and not self._is_for_start(i))
        return next(found, self.body)

    def own_parts(self, index: int) -> list[Tree]:
        """Returns a statement's expressions, without the statements inside it."""
        inside = self.children(index)
        own = (i for i in inside if not is_statement(self.nodes[i]) or self._is_for_start(i))
        return [self.nodes[i] for i in own]

    def own_nodes(self, index: int) -> Iterator[Tree]:
        """Yields every node of those."""
        return (node for part in self.own_parts(index) for node in part.walk())

    def mentions(self, index: int, place: Tree) -> bool:
        """Says whether a statement's own expressions name a place."""
        return any(ex.mentions(part, place) for part in self.own_parts(index))

    def assigns(self, index: int, place: Tree) -> Tree | None:
        """Returns what a statement itself gives a place: a value, or a call that gets `&place`."""
        for node in self.own_nodes(index):
            if (pair := ex.assignment(node)) and pair[0] == place:
                return pair[1]
            is_call = ex.is_a(node, "call") and not ex.sounds_like_release(ex.callee(node))
            if is_call and place in map(ex.addressed, node.children[1:]):
                return node
        return None

    def stores(self, index: int) -> Iterator[tuple[Tree, Tree]]:
        """Yields each place that a statement itself changes, with the expression that does."""
        for node in self.own_nodes(index):
            if pair := ex.assignment(node):
                yield pair[0], node
            elif node.label in ("assignment_expression", "update_expression") and node.children:
                yield ex.bare(node.children[node.children[0].label in ("++", "--")]), node

    def last_assignment(self, at: int, place: Tree) -> int:
        """Returns the latest statement before a position that sets a place, or `NO_NODE`."""
        earlier = (i for i in reversed(self.statements) if i < at)
        return next((i for i in earlier if self.assigns(i, place)), NO_NODE)

    def last_holder(self, at: int, place: Tree) -> int:
        """Like `last_assignment`, of anything but a constant. A block counts from its end."""
        index = self.end(at) if self.nodes[at].label == "block" else at
        while (index := self.last_assignment(index, place)) != NO_NODE:
            if not ex.is_constant(self.assigns(index, place) or ex.NULL):
                break
        return index

    def is_automatic(self, place: Tree) -> bool:
        """Says whether a place is a parameter, or a variable that ends with the call."""
        found = self.declarations.get(place.label, []) if place.is_leaf else []
        return bool(found) and not any("static" in self.nodes[at].leaves() for at in found)

    def is_late(self, index: int) -> bool:
        """Says whether a declaration follows a statement, which C89 forbids."""
        earlier = (self.nodes[i].label for i in self.preceding(index))
        is_in_case = self.nodes[self.parents[index]].label in ("case", "default")
        return is_in_case or any(x != "declare" and x not in CONDITIONALS for x in earlier)

    @property
    def has_late_declarations(self) -> bool:
        """Whether it needs C99."""
        return any(self.is_late(index) for index, _ in self.each("declare"))

    def constant_condition(self, index: int) -> tuple[Tree, Tree] | None:
        """Returns the two sides of `if (x = 0)`, which can only have been meant to compare."""
        pair = (
            ex.assignment(self.nodes[index + 1])
            if index > 0 and self.nodes[index].label == "if"
            else None
        )
        return pair if pair and ex.is_constant(pair[1]) else None

    def is_listed(self, index: int) -> bool:
        """Says whether a statement can get a neighbour without new braces."""
        return self.nodes[self.parents[index]].label in LISTS

    def following(self, index: int) -> Iterator[int]:
        """Yields the later statements of the same list."""
        while self.nodes[self.parents[index]].label == "label":
            index = self.parents[index]
        while self.is_listed(index) and (index := self.right_sibling(index)) != NO_NODE:
            if is_statement(self.nodes[index]):
                yield index

    def preceding(self, index: int) -> Iterator[int]:
        """Yields the earlier statements of the same list, backwards."""
        while self.is_listed(index) and (index := self.siblings[index]) != NO_NODE:
            if is_statement(self.nodes[index]):
                yield index

    def declaration_of(self, name: str, at: int) -> int:
        """Returns the declaration that a name has at a position, or `NO_NODE`."""
        for index in reversed(self.declarations.get(name, [])):
            scopes = (i for i in self.above(index) if self.nodes[i].label in ("block", "for"))
            scope = next(scopes, 0)
            if self.holds(scope, at) and (index <= at or scope == at):
                return index
        return NO_NODE

    def label(self, name: str) -> int:
        """Returns the statement with a label, or `NO_NODE`."""
        return next((i for i, n in self.each("label") if n.children[0].label == name), NO_NODE)

    def edited(self, changes: Mapping[int, Sequence[Tree]]) -> Tree:
        """Returns the tree with any number of nodes in the place of each of some.

        No changed node may lie inside another. Braces are added where statements need them.
        """
        done = {index: list(new) for index, new in changes.items()}
        for index in sorted({i for changed in changes for i in self.above(changed)}, reverse=True):
            node, parts = self.nodes[index], list[Tree]()
            spill: list[Tree] = []
            for child in self.children(index):
                new = done.get(child, [self.nodes[child]])
                # Before C23, no declaration may follow a label.
                is_first = node.label in ("label", "case", "default") and len(parts) == (
                    node.label != "default"
                )
                if is_first and new[1:] and new[0].label == "declare":
                    new = [Tree("block", new)]
                elif ex.is_a(node, "label") and len(new) > 1:
                    new, spill = new[:1], new[1:]
                elif node.label not in LISTS and len(new) != 1 and is_statement(self.nodes[child]):
                    new = [Tree("block", new)]
                parts += new
            done[index] = [Tree(node.label, parts), *spill]
        return done[0][0] if done else self.tree

    def _is_for_start(self, index: int) -> bool:
        return (
            self.nodes[self.parents[index]].label == "for" and self.nodes[index].label == "declare"
        )
