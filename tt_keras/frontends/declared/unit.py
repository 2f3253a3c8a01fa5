"""What a declared language's units share: a model sees their rare names as slots."""

import functools
from collections.abc import Callable

from tt_keras.frontends.declared.file import File
from tt_keras.frontends.declared.slots import Slots
from tt_keras.trees import Tree


class SlottedUnit:
    """A part of a file."""

    _file: File
    _keeps: Callable[[str], bool]

    @functools.cached_property
    def raw(self) -> Tree:
        """Its tree, with the real names and literals. Each subclass provides it."""
        raise NotImplementedError

    @functools.cached_property
    def _slots(self) -> Slots:
        return Slots(self._file.language.fixed, self.raw, self._keeps)

    @property
    def tree(self) -> Tree:
        """Its tree, with slots."""
        return self._slots.tree

    def shown(self, tree: Tree) -> Tree:
        """Returns `tree`, or a correction of it, with the file's own names."""
        return self._slots.restore(tree)
