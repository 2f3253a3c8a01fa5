"""Learns from a project's own code which function releases what."""

import collections
import enum
import itertools
import re
from collections.abc import Iterator

from tt_keras.checkers.c import expressions as ex
from tt_keras.checkers.c import fragments
from tt_keras.checkers.c.symbols.index import MAX_FUNCTION, Index
from tt_keras.trees import Tree

# In a call that is returned, this stands for what is released.
RELEASED = Tree("$")
_MAX_USES, _MAX_CALLS = 200, 4
# A call with one other argument on either side, and with a cast or an address.
_BEFORE = r"(?<![\w.>])(\w+)\s*\(((?:[\w.>-]+,\s*)?)(?:\([\w\s*]+\)\s*)?(&?)"
_AFTER = r"((?:,\s*\w+)?)\)\s*;"


class Clue(enum.Enum):
    """How a name leads to a variable: the text before the name and after it, with one group."""

    RESULT = r"([\w.>-]+)\s*=\s*(?:\([\w\s*]+\)\s*)?$", r"\s*\("
    OUTPUT = "", r"\s*\([^;&]{0,200}&([\w.>-]+)\s*[,)](?![^;]{0,200}&\w)"
    TYPE = "", r"[\s*]+(\w+)\s*[;=,)]"
    MEMBER = r"(\w[\w.>-]*(?:->|\.))$", r"\s*\)"


def usual(index: Index, name: str, clue: Clue) -> list[Tree]:
    """Returns the calls that release the variables that a name leads to, commonest first."""
    votes = collections.Counter(_calls(index, name, clue))
    return [
        *filter(None, (fragments.expression(text) for text, _ in votes.most_common(_MAX_CALLS)))
    ]


def _calls(index: Index, name: str, clue: Clue) -> Iterator[str]:
    text, (leads, follows) = index.text, map(re.compile, clue.value)
    uses = ((use, tail) for use in index.uses(name) if (tail := follows.match(text, use.end())))
    for use, tail in itertools.islice(uses, _MAX_USES):
        line = max(text.rfind("\n", 0, use.start()) + 1, use.start() - 200)
        if not (head := leads.search(text, line, use.start())):
            continue
        subject = head[1] if leads.groups else tail[1]
        end = text.find("\n" if clue is Clue.MEMBER else "\n}", use.end(), use.end() + MAX_FUNCTION)
        pattern = _BEFORE + re.escape(subject + name * (clue is Clue.MEMBER)) + _AFTER
        found = re.finditer(pattern, text[line : max(line, end)])
        if call := next((call for call in found if ex.sounds_like_release(call[1])), None):
            yield f"{call[1]}({call[2]}{call[3]}{RELEASED.label}{call[4]})"
