"""What a function's own code says for a flaw, or against one."""

from collections.abc import Callable, Iterator

from tt_keras.checkers.c.evidence import amounts, bounds, control, lifetimes, strings
from tt_keras.checkers.c.evidence.sign import Sign, Weight
from tt_keras.checkers.c.flow.states import TooIntricate
from tt_keras.checkers.c.flow.study import Study

__all__ = ["FINDERS", "ON_THE_PAGE", "Sign", "Weight", "signs"]

Finder = Callable[[Study], Iterator[Sign]]

# These follow no paths, and each of their signs lists the ways to mend it.
ON_THE_PAGE: list[Finder] = [
    control.assignments,
    control.fallthroughs,
    strings.formats,
    strings.copies,
    bounds.loops,
    bounds.ends,
    amounts.pointer_sizes,
    amounts.allocations,
]
FINDERS: list[Finder] = [*ON_THE_PAGE, lifetimes.releases, lifetimes.leaks, lifetimes.unset]


def signs(study: Study, finders: list[Finder] = FINDERS) -> list[Sign]:
    """Lists a function's signs. One that is too intricate has none that need its paths."""
    found: list[Sign] = []
    for finder in finders:
        try:
            found += finder(study)
        except TooIntricate:
            continue
    return found
