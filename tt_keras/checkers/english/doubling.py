"""The small words that rightly stand twice, or side by side, as in `log in in the morning`."""

from collections.abc import Sequence

import lemminflect

from tt_keras.checkers.english import closed_classes as closed
from tt_keras.checkers.english.rules import Change

# Nothing near such a pair shows whether it is a slip.
_FREELY_DOUBLED = frozenset("that had do her very really many far long so no bye".split())
# A clause that is a subject can end in one of these: `what it is is`.
_ENDS_A_CLAUSE = frozenset("is was are were does did has have".split())
_OPENS_A_CLAUSE = frozenset("what whatever whoever whichever where who how why all".split())
# A verb's particle, or the preposition of a clause that has no object, can meet another.
_VERBS_BEFORE = {
    particle: frozenset(verbs.split())
    for particle, verbs in {
        "in": "log sign check opt plug fill build hand pass turn kick chime zoom bring drop move",
        "on": "turn switch log sign go move carry work rely depend run power pass hold",
        "off": "turn switch log sign power",
        "to": "connect refer point listen talk subscribe belong",
        "for": "look ask wait search pay",
        "with": "work deal start come",
    }.items()
}
_OPENS_A_RELATIVE = frozenset("that which what who whom whatever".split())
_PRONOUNS = frozenset("it them this that you me us him her".split())


def spoils_a_pair(words: Sequence[str], change: Change) -> bool:
    """Says whether a change alters or parts two words that may be right together."""
    lower, (start, end, _) = [word.lower() for word in words], change
    firsts = range(max(0, start - 1), min(max(start, end), len(words) - 1))
    return any(_is_a_pair(lower[:place], *lower[place : place + 2]) for place in firsts)


def _is_a_pair(before: Sequence[str], first: str, second: str) -> bool:
    if first in _VERBS_BEFORE and (first == second or (first in ("in", "on") and second == "to")):
        verb = [word for word in before[-2:] if word not in _PRONOUNS][-1:]
        lemmas = {x for word in verb for x in lemminflect.getAllLemmas(word).get("VERB", ())}
        # `connect to to the host` is a slip, and `the host that you connect to to read` is none.
        is_stranded = first in ("in", "on", "off") or not _OPENS_A_RELATIVE.isdisjoint(before)
        return is_stranded and not lemmas.isdisjoint(_VERBS_BEFORE[first])
    if first != second:
        return False
    if first in ("it", "you"):
        # The first is an object: `if you run it it fails`.
        last = "".join(before[-1:])
        is_verb = "VERB" in lemminflect.getAllLemmas(last) and last not in closed.AUXILIARIES
        return is_verb or last in closed.PREPOSITIONS
    if first in _ENDS_A_CLAUSE:
        return not _OPENS_A_CLAUSE.isdisjoint(before[:-1])
    return first in _FREELY_DOUBLED
