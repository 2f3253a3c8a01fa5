"""Rewrites a Juliet pair as people might have written it, so that a model outgrows the templates.

Everything here works on trees with slots. A style is drawn once, and then applied alike to a
function and its targets, so that the correction stays the only difference between them.
"""

import collections
import random
from collections.abc import Callable, Sequence

from tt_keras.frontends.c import syntax
from tt_keras.frontends.c.library import HEADERS, PRINT_FORMATS
from tt_keras.frontends.c.slots import SELF, SLOT
from tt_keras.trees import Tree

_tree = Tree.from_brackets

_MACROS = {"ALLOCA": "alloca", "SNPRINTF": "snprintf", "GETENV": "getenv", "RAND32": "rand"}
_ALLOCATORS = ("malloc", "calloc", "realloc")
_EXIT = _tree("(block (stmt (call exit (number - 1))))")
_CHAR_SIZE = (Tree("*"), _tree("(sizeof char)"))

# Slots from 100 up are free. `{n}` is a random number, and `{p}` one of the parameters.
_PARAMETERS = [
    "(parameter_declaration int {p})",
    "(parameter_declaration size_t {p})",
    "(parameter_declaration const char (pointer {p}))",
    "(parameter_declaration NAME100 (pointer {p}))",
    "(parameter_declaration (struct_specifier struct NAME101) (pointer {p}))",
]
_FILLERS = [
    "(stmt (call NAME102))",
    "(stmt (call NAME103 {p}))",
    "(stmt (call NAME104 {p} (number {n})))",
    "(stmt (call puts (string STR100 {n})))",
    "(stmt (call printf (string STR101 {n} %d) NAME105))",
    "(stmt (call fprintf stderr (string STR102 {n} %s) NAME106))",
    "(stmt (update_expression NAME107 ++))",
    "(stmt (assign (field_expression NAME108 . NAME109) (call NAME110 {p})))",
    "(stmt (assignment_expression NAME111 |= NAME112))",
    "(if NAME113 (block (stmt (call NAME114 {p}))))",
    "(if (binary_expression NAME115 > (number {n})) (stmt (assign NAME115 (number 0))))",
    "(while (call NAME116 {p}) (block (stmt (call NAME117))))",
]


def restyle(trees: Sequence[Tree], bystander: Tree | None, rng: random.Random) -> list[Tree]:
    """Restyles a function, `trees[0]`, and its targets.

    Args:
        trees: The function and its targets.
        bystander: A correct function without parameters, whose body is put beside theirs.
        rng: The source of all choices.
    """
    returns_int = trees[0].children[1] == Tree("void") and rng.random() < 0.6
    surround = _surroundings(bystander, returns_int, rng)
    rules = [
        (0.9, _without_helpers(set(trees[0].leaves()), rng)),
        (0.8, _other_sizes(rng)),
        (0.8, _flatten_blocks),
        (0.7, _merge_initialisers),
        (0.6, _drop_noise),
        (0.7, _other_checks(returns_int, rng)),
        (0.6, _unknown_names(trees, rng)),
        (1.0, _without_added_newline),
    ]
    trees = [surround(tree) for tree in trees]
    for chance, rule in rules:
        if rng.random() < chance:
            trees = [tree.transform(rule) for tree in trees]
    return _renumber(trees)


def _surroundings(
    bystander: Tree | None, returns_int: bool, rng: random.Random
) -> Callable[[Tree], Tree]:
    names = [f"VAR{100 + i}" for i in range(rng.randrange(3))]

    def fill(template: str, name: str) -> Tree:
        return _tree(template.format(p=name, n=" ".join(str(rng.randrange(3, 40)))))

    def fillers() -> list[Tree]:
        chosen = rng.sample(_FILLERS, rng.choice([0, 0, 1, 1, 2]))
        return [fill(template, rng.choice(names or ["NAME118"])) for template in chosen]

    parameters = [fill(rng.choice(_PARAMETERS), name) for name in names]
    before, after = fillers(), fillers()
    if bystander is not None:
        moved = bystander.transform(lambda node: _with_slot(node, lambda kind, n: 200 + n))
        rng.choice([before, after]).extend(moved.children[-1].children)
    if returns_int:
        after.append(_tree(rng.choice(["(return (number 0))"] * 3 + ["(return NAME119)"])))

    def surround(function: Tree) -> Tree:
        name, *header, body = function.children
        if header[-1].label == "signature":
            header[-1] = Tree("signature", [*header[-1].children, *parameters])
        if returns_int:
            header[0] = Tree("int")
        # Nothing is put after a function's own `return`.
        ending = [] if body.children and body.children[-1].label == "return" else after
        return Tree(
            function.label, [name, *header, Tree("block", [*before, *body.children, *ending])]
        )

    return surround


def _without_helpers(present: set[str], rng: random.Random) -> Callable[[Tree], Tree]:
    """Replaces Juliet's helpers, except those that only a correction brings in.

    A model cannot know which stand-in a file would want, so the front end picks that one.
    """
    anonymous = rng.random() < 0.3
    use_puts = rng.random() < 0.5
    extra = rng.randrange(1, 20)

    def rewrite(node: Tree) -> Tree:
        if node.is_leaf and node.label in present:
            renamed = {"twoIntsStruct": "NAME120", "intOne": "NAME121", "intTwo": "NAME122"}
            return Tree({**_MACROS, **renamed}.get(node.label, node.label))
        if node.label != "call" or len(node.children) != 2:
            return node
        helper, argument = node.children[0].label, node.children[1]
        if helper not in PRINT_FORMATS or helper not in present or argument.label.endswith('"'):
            return node
        number = 130 + list(PRINT_FORMATS).index(helper)
        if anonymous:
            return Tree("call", [f"NAME{number}", argument])
        if helper == "printLine" and (use_puts or argument.label == "string"):
            return Tree("call", ["puts", argument])
        specifier = PRINT_FORMATS[helper]
        text = Tree("string", [f"STR{number}", *str(len(specifier) + extra), specifier])
        return Tree("call", ["printf", text, argument])

    return rewrite


def _unknown_names(trees: Sequence[Tree], rng: random.Random) -> Callable[[Tree], Tree]:
    """Hides some names that are not standard, and that no correction adds or removes."""
    source, *targets = (collections.Counter(tree.leaves()) for tree in trees)
    slots: dict[str, Tree] = {}
    for name, count in source.items():
        plain = (
            len(name) > 1 and syntax.is_name(name) and not (name == SELF or SLOT.fullmatch(name))
        )
        known = name in syntax.KEYWORDS or name in HEADERS
        if plain and not known and all(t[name] == count for t in targets) and rng.random() < 0.4:
            slots[name] = Tree(f"NAME{300 + len(slots)}")
    return lambda node: slots.get(node.label, node) if node.is_leaf else node


def _other_sizes(rng: random.Random) -> Callable[[Tree], Tree]:
    """Replaces the suite's few buffer sizes by others in the same order."""
    small = rng.choice([16, 20, 24, 30, 32, 40, 48, 60, 64, 80, 128, 256])
    large = rng.choice([small * 2, small * 2, small * 4, 300, 512, 1000, 1024])
    sizes = {50: small, 49: small - 1, 100: large, 99: large - 1}
    numbers = {
        Tree("number", [*str(old)]): Tree("number", [*str(new)]) for old, new in sizes.items()
    }
    return lambda node: numbers.get(node, node)


def _flatten_blocks(node: Tree) -> Tree:
    if node.label != "block":
        return node
    groups = (child.children if child.label == "block" else [child] for child in node.children)
    return Tree("block", [statement for group in groups for statement in group])


def _merge_initialisers(node: Tree) -> Tree:
    """Turns `T x; x = NULL; x = value;` into `T x = value;`."""
    if node.label != "block":
        return node
    statements: list[Tree] = []
    for statement in node.children:
        inner = statement.children[0] if statement.label == "stmt" and statement.children else node
        if inner.label == "assign" and statements and statements[-1].label == "declare":
            *specifiers, declarator = statements[-1].children
            if declarator.label == "init" and declarator.children[1] == Tree("NULL"):
                declarator = declarator.children[0]
            name, value = inner.children
            if declarator in (name, Tree("pointer", [name])) and name.label not in value.leaves():
                statements[-1] = Tree("declare", [*specifiers, Tree("init", [declarator, value])])
                continue
        statements.append(statement)
    return Tree("block", statements)


def _drop_noise(node: Tree) -> Tree:
    """Drops casts of an allocation, and `* sizeof(char)`."""
    if node.label == "binary_expression" and node.children[1:] == _CHAR_SIZE:
        return node.children[0]
    value = node.children[1] if node.label == "cast" else None
    if value and value.label == "call" and value.children[0].label in _ALLOCATORS:
        return value
    return node


def _without_added_newline(node: Tree) -> Tree:
    """Juliet repairs `printf(s)` with `"%s\\n"`, which changes what the program prints."""
    return Tree('"%s"') if node.label == '"%s\\n"' else node


def _other_checks(returns_int: bool, rng: random.Random) -> Callable[[Tree], Tree]:
    """Varies `if (x == NULL) {exit(-1);}`."""
    leave = (
        rng.choice(["(return (number - 1))", "(return (number 1))"]) if returns_int else "(return)"
    )
    leave = rng.choice(
        [leave, leave, leave, "(stmt (call exit (number 1)))", "(stmt (call abort))"]
    )
    action = _tree(rng.choice([leave, f"(block {leave})"]))
    negated = rng.random() < 0.4

    def rewrite(node: Tree) -> Tree:
        if node.label != "if" or node.children[1:] != (_EXIT,):
            return node
        condition = node.children[0]
        if negated and condition.children[1:] == (Tree("=="), Tree("NULL")):
            condition = Tree("unary_expression", ["!", condition.children[0]])
        return Tree("if", [condition, action])

    return rewrite


def _with_slot(node: Tree, number: Callable[[str, int], int]) -> Tree:
    slot = SLOT.fullmatch(node.label)
    if slot is None:
        return node
    return Tree(f"{slot[1]}{number(slot[1], int(node.label.removeprefix(slot[1])))}")


def _renumber(trees: Sequence[Tree]) -> list[Tree]:
    """Numbers the slots in order of first use, as the front end does."""
    numbers: dict[str, dict[int, int]] = collections.defaultdict(dict)

    def number(kind: str, old: int) -> int:
        return numbers[kind].setdefault(old, len(numbers[kind]))

    return [tree.transform(lambda node: _with_slot(node, number)) for tree in trees]
