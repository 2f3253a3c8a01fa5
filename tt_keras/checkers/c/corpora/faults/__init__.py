"""Puts faults into correct C functions.

Each injector finds the sites for one kind of fault. A model that reads warnings learns from any of
them, through `warned`. Any other learns only from the evident faults, through `inject`.
"""

import collections
import itertools
import random
from collections.abc import Iterator

from tt_keras.checkers.c.corpora.faults import leaks, lifetimes, nulls, one_line, rewrites
from tt_keras.checkers.c.corpora.faults.base import Fault, Injector, Recipe, WarnedFault
from tt_keras.checkers.c.statements import Code
from tt_keras.trees import Tree

# Each injector, and how many faults with a warning to expect of a function that has room for them.
INJECTORS: dict[str, tuple[Injector, float]] = {
    "dropped release": (leaks.dropped_releases, 2.0),
    "skipped clean-up": (leaks.skipped_cleanups, 0.7),
    "lost pointer": (leaks.lost_pointers, 2.0),
    "dropped null test": (nulls.dropped_tests, 1.3),
    "dropped term": (nulls.dropped_terms, 0.3),
    "dropped guard": (nulls.dropped_guards, 0.3),
    "late null test": (nulls.late_tests, 0.15),
    "dropped initialiser": (lifetimes.dropped_initializers, 0.5),
    "early release": (lifetimes.early_releases, 0.4),
    "dropped copy": (lifetimes.dropped_copies, 2.0),
    "extra release": (lifetimes.extra_releases, 0.4),
    "dropped reset": (lifetimes.dropped_resets, 1.0),
    "off by one": (one_line.off_by_one, 0.15),
    "wrong sizeof": (one_line.wrong_sizeof, 0.12),
    "wrong allocation size": (one_line.wrong_allocation, 0.4),
    "unbounded copy": (one_line.unbounded_copy, 0.5),
    "format string": (one_line.format_string, 0.3),
    "= for ==": (one_line.assignment_in_condition, 0.03),
    "missing break": (one_line.missing_break, 0.15),
}
# The kinds of evident fault.
KINDS = (
    "dropped free",
    "dropped fclose",
    "dropped NULL check",
    "double free",
    "use after free",
    "off by one",
    "wrong sizeof",
    "wrong allocation size",
    "unbounded copy",
    "format string",
    "missing initialiser",
    "= for ==",
    "missing break",
)
_MAX_PER_KIND, _MAX_ONE_LINE_SITES, _TRIES = 20, 3, 5


def inject(function: Tree) -> dict[str, list[Fault]]:
    """Maps each of `KINDS` that fits a function, with its real names, to its first few faults."""
    code, found = Code(function), collections.defaultdict[str, list[Fault]](list)
    for injector, _ in INJECTORS.values():
        for site in sorted(injector(code), key=lambda site: site.block):
            for fault in itertools.islice(site.evident, _MAX_PER_KIND):
                found[fault.kind].append(fault)
    return {kind: found[kind][:_MAX_PER_KIND] for kind in KINDS if kind in found}


def warned(code: Code, rng: random.Random) -> Iterator[tuple[str, WarnedFault]]:
    """Draws faults with warnings for one function, and yields each after its injector's name."""
    for name, (_, share) in INJECTORS.items():
        if wanted := int(share + rng.random()):
            recipes = _recipes(name, code, rng)
            made = (make(rng) for make in rng.sample(recipes, min(len(recipes), _TRIES)))
            yield from ((name, fault) for fault in itertools.islice(filter(None, made), wanted))


def _recipes(name: str, code: Code, rng: random.Random) -> list[Recipe]:
    injector, limit = INJECTORS[name][0], _MAX_ONE_LINE_SITES if name in one_line.KINDS else None
    sites = list(itertools.islice(injector(code), limit))
    if not sites and name in rewrites.KINDS:
        for other in rewrites.rewritten(code.tree, rng, [name]).values():
            sites = list(itertools.islice(injector(Code(other)), limit))
    return [site.warned for site in sites if site.warned]
