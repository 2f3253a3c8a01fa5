"""Finds the headings that a document links to. Generators spell an address in different ways."""

import re
import urllib.parse

from tt_keras.frontends.english.markup.block import Role

# A fragment, a label in brackets, and the references and roles of reStructuredText.
_REFERENCE = re.compile(
    r"""(?<![\s#])\#([\w%.~-]+) | \[([^\[\]]{1,200})\](?!\() | <([^<>]{1,200})_>`
    | `([^`<>]{1,200})`_ | (?<![\w.-])([\w.-]+)_(?!\w)
    | (?::ref:|\{ref\})`(?:[^`<]{0,200}<)?(?:[^`:<>]{0,200}:)?([^`<>]{1,200})""",
    re.VERBOSE,
)
_UNSHOWN = re.compile(r"(?<=\])\([^()]*\)|<[^<>]*>|:[\w:]+:(?=`)")


class Anchors:
    """The names that one document refers to."""

    def __init__(self, text: str) -> None:
        names = ("".join(groups) for groups in _REFERENCE.findall(text))
        self._keys = {_key(urllib.parse.unquote(name)) for name in names}

    def role_of(self, heading: str) -> Role:
        """Takes a heading as it is written."""
        return "linked" if _key(_UNSHOWN.sub("", heading)) in self._keys else "anchor"


def _key(name: str) -> str:
    """Leaves out what generators differ in, such as the number after a repeated heading."""
    return re.sub("[^a-z]", "", name.lower())
