"""Puts a beginner's slips into correct C functions. Unlike a fault, a slip need not show."""

import random
import re
from collections.abc import Callable, Iterator

from tt_keras.frontends.c import endings, syntax
from tt_keras.trees import FlatTree, Tree

_BINARY = "binary_expression"
# What is written by mistake for each operator. The likelier ones are repeated.
_CONFUSED = {
    "<": "<= <= >", "<=": "< < ==", ">": ">= >= <", ">=": "> > ==", "==": "!= <=", "!=": "==",
    "&&": "||", "||": "&&", "+": "-", "-": "+", "*": "/ +", "/": "% *", "%": "/",
    "++": "--", "--": "++", "+=": "-=",
}  # fmt: skip
_PROMPTS = [Tree("stmt", [Tree("call", ["printf", f'"{"?" * n}"'])]) for n in (5, 12, 20, 31, 45)]
_WIDTH = re.compile(r"%[\d.]+")
_LETTERS = re.compile(r"(?<![%\\\d])[a-zA-Z]")
_MAX_DROPPED_NODES = 6

# Each yields a node's position with what could stand there.
_Slips = Iterator[tuple[int, list[Tree]]]


def _calls(function: FlatTree, name: str) -> list[int]:
    found = enumerate(function.nodes)
    return [i for i, node in found if node.label == "call" and node.children[:1] == (Tree(name),)]


def _operator(function: FlatTree) -> _Slips:
    for index, node in enumerate(function.nodes):
        parent = function.nodes[function.parents[index]].label
        if parent in (_BINARY, "update_expression", "assignment_expression"):
            yield from ((index, [Tree(new)]) for new in _CONFUSED.get(node.label, "").split())


def _number(function: FlatTree) -> _Slips:
    for index, node in enumerate(function.nodes):
        if node.label.isdecimal() and function.nodes[function.parents[index]].label != "return":
            value = int(node.label)
            yield from ((index, [Tree(str(new))]) for new in (value + 1, abs(value - 1)))


def _offset(function: FlatTree) -> _Slips:
    for index, node in enumerate(function.nodes):
        parent = function.nodes[function.parents[index]]
        if node.label == _BINARY and node.children[1].label in "+-":
            if node.children[2].label == "1":
                yield from [(index, [node.children[0]])] * 4
        elif node.is_leaf and syntax.is_name(node.label) and node is parent.children[-1]:
            is_bound = parent.label == _BINARY and parent.children[1].label in ("<", "<=")
            if is_bound or parent.label in ("index", "assign"):
                yield from ((index, [Tree(_BINARY, [node, sign, "1"])]) for sign in "+-")


def _variable(function: FlatTree) -> _Slips:
    uses: dict[tuple[str, bool], list[int]] = {}
    names = syntax.local_names(function.nodes[0])
    for index, node in enumerate(function.nodes):
        parent = function.nodes[function.parents[index]]
        if node.label in names and parent.label in (_BINARY, "index", "assign", "call", "return"):
            uses.setdefault((parent.label, node is parent.children[0]), []).append(index)
    for places in uses.values():
        alike = sorted({function.nodes[index].label for index in places})
        yield from ((index, [Tree(name)]) for index in places for name in alike)


def _omission(function: FlatTree) -> _Slips:
    for index, node in enumerate(function.nodes):
        parent = function.nodes[function.parents[index]]
        in_block = parent.label == "block" and len(parent.children) > 1
        if node.label == "init" and node.children[-1].label in ("0", "1"):
            yield index, [node.children[0]]
        elif in_block and node.label in ("stmt", "break") and node.size <= _MAX_DROPPED_NODES:
            yield index, []
        elif in_block and node.label == "if" and [x.label for x in node.children[2:]] == ["if"]:
            yield index, [Tree("if", node.children[:2]), node.children[2]]


def _stray_output(function: FlatTree) -> _Slips:
    for index, node in enumerate(function.nodes):
        if node.label != "stmt" or function.nodes[function.parents[index]].label != "block":
            continue
        leaves = node.leaves()
        if leaves[:1] == ["scanf"]:
            yield from ((index, [prompt, node]) for prompt in _PROMPTS)
        elif leaves and node.children[0].label == "assign":
            shown = Tree("call", ["printf", '"%d"', node.children[0].children[0]])
            yield index, [node, Tree("stmt", [shown])]


def _width(function: FlatTree) -> _Slips:
    for index in (call + 2 for call in _calls(function, "printf")):
        text = function.nodes[index].label if index < len(function.nodes) else ""
        if _WIDTH.search(text) and not _LETTERS.search(text):
            yield index, [Tree(_WIDTH.sub("%", text))]


def _one_of(slips: Callable[[FlatTree], _Slips]) -> Callable[[FlatTree, random.Random], Tree]:
    def slip(function: FlatTree, rng: random.Random) -> Tree:
        found = list(slips(function))
        return function.replaced(*rng.choice(found)) if found else function.nodes[0]

    return slip


def _ending(function: FlatTree, rng: random.Random) -> Tree:
    """Gives one `printf`, the last one or all of them another ending."""
    calls, tree = _calls(function, "printf"), function.nodes[0]
    label = rng.choices(["with_nothing", "with_newline", "with_space"], [8, 1, 1])[0]
    for call in rng.choice([calls, calls, calls[-1:], rng.sample(calls, len(calls))[:1]]):
        texts = function.nodes[call].children[1:2]
        if texts and (new := endings.with_ending(texts[0].label, label)) and len(new) > 2:
            tree = FlatTree(tree).replaced(call + 2, [Tree(new)])
    return tree


# The weights roughly follow the small fixes in the training problems.
_SLIPS = {
    _ending: 25,
    _one_of(_operator): 22,
    _one_of(_omission): 14,
    _one_of(_variable): 12,
    _one_of(_stray_output): 9,
    _one_of(_number): 8,
    _one_of(_offset): 7,
    _one_of(_width): 3,
}


def inject(function: Tree, tries: int, rng: random.Random) -> list[Tree]:
    """Returns distinct versions of a function, given with its real names, each with one slip."""
    flat = FlatTree(function)
    found = (slip(flat, rng) for slip in rng.choices(list(_SLIPS), list(_SLIPS.values()), k=tries))
    return [tree for tree in dict.fromkeys(found) if tree != function]
