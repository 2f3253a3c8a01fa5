"""A front end with only what the docs of commit dbb30ab ask for. Each line is `name: words`."""

import re
import types

from tt_keras import Edit, Tree
from tt_keras.frontends.base import Document, Patch, Rejected
from tt_keras.frontends.interface import FrontEnd


class Slots:
    """Every word stays as it is."""

    def __init__(self, raw, keeps):
        self.tree = raw

    def abstract_target(self, raw):
        return raw

    def restore(self, tree, taken=()):
        return tree


class Line:
    def __init__(self, match):
        self.name, self._span = match[1], match.span(2)
        self.line = match.string.count("\n", 0, match.start()) + 1
        self.tree = self.raw = Tree("list", [Tree("words", match[2].split())])
        self.node = types.SimpleNamespace(text=match[0].encode())

    def patch(self, corrected):
        words = [node.label for node in corrected.walk() if node.is_leaf]
        if not words:
            raise Rejected("a list needs a word")
        return Patch([Edit(*self._span, " ".join(words))], [])

    def shown(self, tree):
        return tree


class Lists(FrontEnd):
    suffixes = frozenset([".list"])
    slots = Slots

    def read(self, text, vocabulary, filename=None):
        return Document(list(map(Line, re.finditer(r"(?m)^(\w+): (.+)$", text))), [])


FRONT_END = Lists
