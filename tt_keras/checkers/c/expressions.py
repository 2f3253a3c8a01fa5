"""Small questions about C expressions, given as trees with their real names."""

import re
from collections.abc import Iterator

from tt_keras.frontends.c import syntax
from tt_keras.frontends.c.layout import tokens_of
from tt_keras.trees import Tree

BINARY, UNARY, MEMBER = "binary_expression", "unary_expression", "field_expression"
POINTER, CHOICE = "pointer_expression", "conditional_expression"
NULL, ZERO, NOTHING = Tree("NULL"), Tree("0"), Tree("")

_HINTS = frozenset("likely unlikely LIKELY UNLIKELY __builtin_expect __glibc_unlikely".split())
_RELEASES = re.compile(
    r"(?i:free)(?!z|list|_?(?:space|count|slot|size))|"
    r"(?:^|_|(?<=[a-z])(?=[A-Z]))(?i:destroy|release|unref|decref|dispose|delete|clean_?up|"
    r"[fp]?close(?:dir|socket)?|fini|dealloc\w*)(?![a-z])"
)
_NOT_A_RELEASE = re.compile(r"(?i)(?:^|_)(?:is|has|get|set|can|on|find)_|lock|mutex|_cb$|setfree")
_ALLOCATES = re.compile(
    r"(?i:alloc(?!a\b)|dup(?![a-z])|duplicate)|(?:^|_|(?<=[a-z])(?=[A-Z]))(?i:new|create|clone)(?![a-z])|"
    r"^(?:fopen|fdopen|popen|tmpfile|opendir|fdopendir|realpath|open_memstream)$"
)
_NEVER_RETURNS = re.compile(
    r"(?i)_?exit|abort|v?errx?|v?errc|(?:sig)?longjmp|__builtin_(?:unreachable|trap)|"
    r"(?:(?!.*non_?fatal)\w+_)?(?:fatal(?:x|_fr?|_r|_error)?|panic|die|oom)|(?:ovs|krb5)_(?:abort|err)x?"
)


def is_a(node: Tree, label: str) -> bool:
    """Says whether a node is a parent with this label. A variable may have any name."""
    return node.label == label and not node.is_leaf


def bare(node: Tree) -> Tree:
    """Drops the brackets, casts and branch hints around an expression."""
    while node.children:
        if node.label in ("paren", "cast"):
            node = node.children[-1]
        elif node.label == "call" and node.children[0].label in _HINTS and node.children[1:]:
            node = node.children[1]
        else:
            break
    return node


def text(node: Tree) -> str:
    """Spells an expression or a statement for a message."""
    spaced = " ".join(tokens_of(node))
    return re.sub(r" ?(->|\.|\[) ?| (?=[(),;\]])|(?<=[(!]) |(?<=^[*&]) ", r"\1", spaced)


def is_null(node: Tree) -> bool:
    """Says whether an expression is the null pointer, or zero."""
    return bare(node).is_leaf and bare(node).label in ("NULL", "0", "nullptr")


def number(node: Tree) -> int | None:
    """Returns the value of an integer literal, of `NULL`, or of a truth value."""
    node = bare(node)
    if is_a(node, UNARY) and node.children[0].label == "-":
        inner = bare(node.children[1])
        value = number(inner) if inner.is_leaf else None
        return None if value is None else -value
    if not node.is_leaf:
        return None
    if found := re.fullmatch(r"(-?(?:0[xX][\da-fA-F]+|0|[1-9]\d*))[uUlL]*", node.label):
        return int(found[1], 0)
    return {"NULL": 0, "nullptr": 0, "false": 0, "FALSE": 0, "true": 1, "TRUE": 1}.get(node.label)


def is_constant(node: Tree) -> bool:
    """Says whether an expression is a number, or a name in capitals, perhaps with a sign."""
    node = bare(node)
    node = bare(node.children[1]) if is_a(node, UNARY) and node.children[0].label == "-" else node
    return node.is_leaf and (number(node) is not None or node.label.isupper())


def is_string(node: Tree) -> bool:
    """Says whether a node is a string literal."""
    return node.is_leaf and node.label.endswith('"')


def outer(place: Tree) -> Tree | None:
    """Returns the `p` of `p->x`, `p.x`, `p[i]` or `*p`."""
    if place.label in (MEMBER, "index") and place.children:
        return bare(place.children[0])
    is_star = is_a(place, POINTER) and place.children[0].label == "*"
    return bare(place.children[1]) if is_star else None


def owners(place: Tree) -> list[Tree]:
    """Returns `a->b` and `a` for `a->b->c`."""
    found = []
    while (above := outer(place)) is not None:
        found.append(place := above)
    return found


def root(place: Tree) -> str:
    """Returns the variable that a place starts from."""
    return [place, *owners(place)][-1].label


def is_place(node: Tree) -> bool:
    """Says whether an expression is a variable, or is reached from one without a call."""
    first = [node, *owners(node)][-1]
    is_variable = first.is_leaf and syntax.is_name(first.label) and number(first) is None
    effects = ("call", "assign", "assignment_expression", "update_expression")
    return is_variable and not any(part.label in effects and part.children for part in node.walk())


def dereferenced(node: Tree) -> Tree | None:
    """Returns the pointer that this very node follows."""
    return None if is_a(node, MEMBER) and node.children[1].label == "." else outer(node)


def addressed(node: Tree) -> Tree | None:
    """Returns the `x` of `&x`."""
    node = bare(node)
    return bare(node.children[1]) if is_a(node, POINTER) and node.children[0].label == "&" else None


def operands(node: Tree, *operators: str) -> tuple[Tree, Tree] | None:
    """Returns the two sides of one of these operators."""
    node = bare(node)
    fits = is_a(node, BINARY) and node.children[1].label in operators
    return (node.children[0], node.children[2]) if fits else None


def branches(node: Tree) -> list[Tree]:
    """Returns the values that a `?:` chooses between, or else the expression itself."""
    return list(node.children[2::2]) if is_a(node, CHOICE) else [node]


def callee(node: Tree) -> str:
    """Returns the name that an expression calls: for a call through a member, the member's."""
    node = bare(node)
    if not is_a(node, "call"):
        return ""
    name = bare(node.children[0])
    name = name if name.is_leaf else name.children[-1] if name.children else NOTHING
    return name.label if name.is_leaf else "?"


def passed_on(result: Tree) -> Tree:
    """Like `bare`, and takes the `status` out of a macro such as `THROW(status)` that traces it."""
    result = bare(result)
    is_traced = re.fullmatch(r"[A-Z_]*(THROW|TRACE|RET(URN)?|LOG)[A-Z_]*", callee(result))
    return bare(result.children[1]) if is_traced and len(result.children) == 2 else result


def calls(node: Tree) -> Iterator[Tree]:
    """Yields every call in a tree."""
    return (part for part in node.walk() if is_a(part, "call"))


def expression_of(statement: Tree) -> Tree:
    """Returns the `x` of the statement `x;`, or `NOTHING`."""
    return (
        bare(statement.children[0]) if statement.label == "stmt" and statement.children else NOTHING
    )


def declared(declarator: Tree) -> Tree:
    """Returns the name in a declarator such as `*p = q` or `a[3]`."""
    while declarator.children and declarator.label in ("init", "array", "pointer"):
        declarator = declarator.children[-1 if declarator.label == "pointer" else 0]
    return declarator


def assignment(node: Tree) -> tuple[Tree, Tree] | None:
    """Returns the place and the value of `x = v`, in an expression or a declaration."""
    if node.label not in ("assign", "init") or len(node.children) != 2:
        return None
    return declared(node) if node.label == "init" else bare(node.children[0]), node.children[1]


def assignments(tree: Tree) -> Iterator[tuple[Tree, Tree]]:
    """Yields every assignment in a tree."""
    return filter(None, map(assignment, tree.walk()))


def null_test(condition: Tree) -> tuple[Tree, bool] | None:
    """Returns the place that a condition compares with zero, and whether it holds for zero."""
    node, holds_for_null = bare(condition), False
    while is_a(node, UNARY) and node.children[0].label == "!":
        node, holds_for_null = bare(node.children[1]), not holds_for_null
    if (sides := operands(node, "==", "!=")) and any(map(is_null, sides)):
        holds_for_null ^= node.children[1].label == "=="
        node = bare(sides[is_null(sides[0])])
    node = bare(node.children[0]) if is_a(node, "assign") else node
    return (node, holds_for_null) if is_place(node) else None


def terms(condition: Tree, *operators: str) -> list[Tree]:
    """Splits a condition at `&&` or `||`, from left to right."""
    found, stack = [], [condition]
    while stack:
        node = stack.pop()
        if sides := operands(node, *operators):
            stack += reversed(sides)
        else:
            found.append(node)
    return found


def mentions(tree: Tree, place: Tree) -> bool:
    """Says whether a place occurs in a tree. A member's name is not the variable of that name."""
    stack = [tree]
    while stack:
        if (node := stack.pop()) == place:
            return True
        stack += node.children[:1] if node.label == MEMBER else node.children
    return False


def replaced(tree: Tree, old: Tree, new: Tree) -> Tree:
    """Puts one expression in the place of another throughout a tree."""
    return tree.transform(lambda node: new if node == old else node)


def sounds_like_release(name: str) -> bool:
    """Says whether a function's name is like `free`, `xmlFreeDoc` or `list_destroy`."""
    return bool(_RELEASES.search(name)) and not _NOT_A_RELEASE.search(name.replace("block", ""))


def sounds_like_allocator(name: str) -> bool:
    """Says whether a function's name is like `malloc`, `fopen` or `list_new`."""
    return bool(_ALLOCATES.search(name)) and not _RELEASES.search(name)


def sounds_fatal(name: str) -> bool:
    """Says whether a function's name is like `exit` or `log_fatal`."""
    return bool(_NEVER_RETURNS.fullmatch(name))


def released(call: Tree) -> Tree | None:
    """Returns the place that a call like `free(p)` or `pool_free(pool, p, 8)` seems to release."""
    call = bare(call)
    if not sounds_like_release(callee(call)):
        return None
    given = (addressed(argument) or bare(argument) for argument in call.children[1:])
    places = [p for p in given if is_place(p) and not p.label.isupper()]
    sized = [p for p in places if not re.search(r"(?i)len|size|count|num|^n$", p.leaves()[-1])]
    return (sized or places)[-1] if places else None


def measured(node: Tree) -> Tree | None:
    """Returns what a `sizeof` is applied to, without casts, and None for any other node."""
    is_sizeof = node.label in ("sizeof", "sizeof_expression") and node.children
    return bare(node.children[-1]) if is_sizeof else None


def failure_test(condition: Tree) -> tuple[Tree | None, bool]:
    """Returns the place that `!p` or `fd < 0` is about, and whether it holds for its failure."""
    if test := null_test(condition):
        return test
    if not (sides := operands(condition, "<", ">=", "==", "!=", ">")):
        return None, False
    sign, (left, right) = bare(condition).children[1].label, map(bare, sides)
    left, right = (right, left) if is_constant(left) and sign in ("==", "!=") else (left, right)
    left = bare(left.children[0]) if is_a(left, "assign") else left
    fits = number(right) == (0 if sign in ("<", ">=") else -1)
    return (left, sign in ("<", "==")) if fits and is_place(left) else (None, False)


def is_valid(place: Tree, is_descriptor: bool = False) -> Tree:
    """Returns the condition `place != NULL`, or `place >= 0`."""
    return Tree(BINARY, [place, *((">=", "0") if is_descriptor else ("!=", "NULL"))])


def is_invalid(place: Tree, is_descriptor: bool = False) -> Tree:
    """Returns the opposite condition."""
    return Tree(BINARY, [place, *(("<", "0") if is_descriptor else ("==", "NULL"))])
