"""A parsed file of a declared language."""

import functools
import re
from collections.abc import Callable

from tt_keras.frontends.base import Rejected
from tt_keras.frontends.declared import layout
from tt_keras.frontends.declared.language import Language
from tt_keras.frontends.tree_sitter.source import Source
from tt_keras.trees import Tree


class File(Source):
    """A `Source` with its `language`, and the `root` of its syntax tree."""

    def __init__(self, language: Language, text: str) -> None:
        super().__init__(text)
        self.language, self.root = language, language.parse(self.data)

    @functools.cached_property
    def spacing(self) -> layout.Spacing:
        """Where it usually has a space."""
        return layout.spacing_of(self.language, self.root)

    def check_new_tokens(self, old: Tree, new: Tree, keeps: Callable[[str], bool]) -> None:
        """Raises `Rejected` if a repair makes up a name that the model has never seen either."""
        for token in sorted(set(new.leaves()) - set(old.leaves()) - self.language.fixed):
            if not token.isascii() or not token:
                raise Rejected("it makes up text that the file may not hold")
            if token.isidentifier() and token not in self._words and not keeps(token):
                raise Rejected(f"'{token}' is neither in the file nor known to the model")

    @functools.cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"\w+", self.text))
