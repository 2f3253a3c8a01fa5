"""The shift-reduce system (Zhu et al., 2013): a tree as actions, and actions as a tree.

An action is `shift`, `finish`, `unary X`, or `left X` or `right X`, which join two nodes under `X`
and name the one with the head. A label that ends in `*` is part of a longer phrase.
"""

from collections.abc import Iterable, Sequence

from tt_keras.frontends.english.treebank import ROOT, is_tag
from tt_keras.trees import Tree

SHIFT, FINISH = "shift", "finish"
MAX_UNARIES = 3

# Whether to look for a phrase's head from the right, and what it can be, best first.
_VERBS = "TO MD VBD VBZ VBP VB VBN VBG"
_NOUNS = "NN|NNS|NNP|NNPS|NX|POS|PRP"
_HEADS = {
    "ADJP": (False, "JJ|JJR|JJS|VBN|VBG ADJP NN|NNS|QP"),
    "ADVP": (True, "RB|RBR|RBS ADVP JJ|IN"),
    "NP": (True, f"{_NOUNS} <NP CD|QP JJ|JJS|ADJP DT"),
    "PP": (False, "IN|TO VBG|VBN PP"),
    "QP": (True, "$ CD"),
    "S": (False, "VP S SBAR ADJP|UCP NP"),
    "SBAR": (False, "WHNP|WHPP|WHADVP|WHADJP IN|DT S|SQ|SINV|SBAR"),
    "SBARQ": (False, "SQ S|SINV|SBARQ"),
    "SINV": (False, f"{_VERBS} VP S"),
    "SQ": (False, f"{_VERBS} VP SQ"),
    "VP": (False, f"{_VERBS} VP ADJP"),
    "WHNP": (False, "WDT|WP|WP$ WHADJP|WHPP|WHNP"),
}


def actions_for(tree: Tree) -> list[str]:
    """Returns the actions that build a tree from `treebank.cleaned`."""
    actions = []
    stack: list[Tree | str] = [
        tree.children[0] if len(tree.children) == 1 else Tree("X", tree.children)
    ]
    while stack:
        node = stack.pop()
        if isinstance(node, str) or node.is_leaf or is_tag(node):
            actions.append(node if isinstance(node, str) else SHIFT)
            continue
        # The head takes its right neighbours first, and then its left ones.
        head, count = _head(node), len(node.children)
        todo: list[Tree | str] = list(node.children[: head + 1])
        for child in node.children[head + 1 :]:
            todo += [child, f"left {node.label}*"]
        todo += [f"right {node.label}*"] * head
        if count == 1:
            todo.append(f"unary {node.label}*")
        stack += [str(todo[-1]).removesuffix("*"), *todo[-2::-1]]
    return [*actions, FINISH]


def build_tree(words: Sequence[Tree], actions: Iterable[str]) -> Tree:
    """Carries out actions on words, with or without their tags, and puts `ROOT` on top."""
    stack: list[tuple[str, list[Tree]]] = []
    pending = iter(words)

    def closed(label: str, children: list[Tree]) -> list[Tree]:
        return [Tree(label, children)] if label and not label.endswith("*") else children

    for action in actions:
        if action == SHIFT:
            stack.append(("", [next(pending)]))
        elif action != FINISH:
            kind, label = action.split()
            taken = 1 if kind == "unary" else 2
            stack[-taken:] = [(label, [c for part in stack[-taken:] for c in closed(*part)])]
    label, children = stack[0]
    return Tree(ROOT, closed(label.removesuffix("*"), children))


def _head(node: Tree) -> int:
    from_right, wanted = _HEADS.get(node.label, (False, ""))
    labels = [child.label for child in node.children]
    for choices in wanted.split():
        found = [n for n, label in enumerate(labels) if label in choices.lstrip("<").split("|")]
        if found:
            return found[-1] if from_right and choices[0] != "<" else found[0]
    found = [n for n, label in enumerate(labels) if label[:1].isalpha()] or [0]
    return found[-1] if from_right else found[0]
