"""Flaws in a function that acquires, borrows, branches and releases in any of the ways listed."""

from collections.abc import Container

from tt_keras.research.benchmarks.executed.idioms import MEMORY, Category, Handover
from tt_keras.research.benchmarks.executed.program import Flaw
from tt_keras.research.benchmarks.executed.wording import Check
from tt_keras.research.benchmarks.executed.writer import (
    Recipe,
    Variable,
    Writer,
    either,
    jumps,
    never_jumps,
)

_ANY = tuple(Category)
_POINTERS = tuple(category for category in Category if category is not Category.DESCRIPTOR)


def bystander(w: Writer, chance: float = 0.4) -> None:
    """Sometimes acquires another resource, which every later exit must release too."""
    if w.rng.random() < chance:
        w.use(w.acquire(w.resource()))


def _start(w: Writer, categories: Container[Category] = _ANY) -> tuple[Variable, str]:
    """Acquires the resource that the warning is about. Returns it with a later read of it."""
    bystander(w)
    variable = w.acquire(w.resource(categories), "@acquired ")
    w.use(variable)
    return variable, w.borrow(variable)


def _handovers(w: Writer, variable: Variable) -> list[Handover]:
    return [x for x in w.catalogue.handovers if x.category is variable.resource.category]


def _end(w: Writer, variable: Variable, value: str) -> None:
    """Reads the resource for the last time, and then releases it or hands it over."""
    w.write(f"total += {value};")
    if (handovers := _handovers(w, variable)) and w.rng.random() < 0.5:
        w.hand_over(variable, w.choose(handovers))
    w.finish()


def _leak_on_an_early_exit(w: Writer) -> None:
    variable, value = _start(w)
    flow = w.flow()
    may_fail = flow.count("@fail") == 1 and not w.convention.is_fatal
    w.write(flow, variable, at=[w.rng.choice(["fail", "fail", "done"]) if may_fail else "done"])
    _end(w, variable, value)
    w.warning = variable.leak, variable.name


def _leak_after_a_last_read(w: Writer) -> None:
    variable, value = _start(w)
    w.write(f"if (text[0] == '#') {{ printf(\"skipped %d\\n\", {value}); @done }}", variable)
    w.write("if (text[0] == '!') @fail")
    _end(w, variable, value)
    w.warning = variable.leak, variable.name


def _leak_when_the_next_acquisition_fails(w: Writer) -> None:
    variable, value = _start(w)
    other = Variable("extra", w.resource())
    w.declarations.append(f"{other.resource.type}extra;")
    w.write(f"extra = {other.resource.acquire};")
    w.write(f"if ({w.is_empty(other)}) @fail", variable, why="no resources")
    w.use(other)
    w.write(other.release)
    _end(w, variable, value)
    w.warning = variable.leak, variable.name


def _leak_at_the_end(w: Writer) -> None:
    variable, value = _start(w)
    w.write(f"{w.flow()} total += {value};")
    w.finish(forgets=variable)
    w.warning = variable.leak, variable.name


def _leak_in_a_return_that_reads(w: Writer) -> None:
    variable = w.acquire(w.resource(), "@acquired ")
    w.use(variable)
    value = w.borrow(variable)
    w.write(w.flow())
    correct = f"total += {value}; {variable.release} return total;"
    w.write(either(correct, f"@warn return total + {value};"))
    w.warning = variable.leak, variable.name


def _leak_on_all_early_exits(w: Writer) -> None:
    variable, value = _start(w)
    w.write(w.flow(), variable)
    _end(w, variable, value)
    w.warning = variable.leak, variable.name


def _never_released(w: Writer) -> None:
    variable, value = _start(w)
    w.write(f"{w.flow()} total += {value};", None if w.convention.label else variable)
    w.finish(forgets=variable)
    w.warning = variable.leak, variable.name


def _untested_pointer(w: Writer) -> None:
    bystander(w, 0.7)
    variable = w.acquire(w.resource(_POINTERS), "@acquired ", tested="correct")
    w.use(variable, "@warn ")
    value = w.borrow(variable)
    w.write(w.flow())
    _end(w, variable, value)
    w.warning = Check.NULL, variable.name


def _untested_descriptor(w: Writer) -> None:
    bystander(w, 0.7)
    w.declarations.append("char first = 0;")
    variable = w.acquire(w.resource([Category.DESCRIPTOR]), "@acquired ", tested="correct")
    w.write(f"@warn if (read({variable.name}, &first, 1) == 1) total += first; {w.flow()}")
    _end(w, variable, variable.value)
    w.warning = Check.DESCRIPTOR, variable.name


def _release_before_the_last_read(w: Writer) -> None:
    variable, value = _start(w, MEMORY)
    read = f"total += {value};"
    w.write(w.flow())
    w.write(either(f"{read} {variable.release}", f"@released {variable.release} @warn {read}"))
    w.disown(variable)
    w.finish()
    w.warning = Check.USE_AFTER_FREE, variable.name


def _twice(variable: Variable) -> tuple[Check, str]:
    is_memory = variable.resource.category in MEMORY
    return Check.DOUBLE_FREE if is_memory else Check.DOUBLE_CLOSE, variable.name


def _release_in_a_branch_too(w: Writer) -> None:
    variable, value = _start(w, (*MEMORY, Category.STREAM, Category.DESCRIPTOR))
    extra = either("", f"@released {variable.release}")
    w.write(f"{w.flow()} total += {value}; if (text[0] == ' ') {{ puts(\"padded\"); {extra} }}")
    w.finish(warns_at=variable)
    w.warning = _twice(variable)


def _release_before_the_jump(w: Writer) -> None:
    variable, value = _start(w, (*MEMORY, Category.STREAM))
    extra = either("", f"@released {variable.release}")
    w.write(f"if (text[0] == '!') {{ {extra} @fail }} total += {value};")
    w.finish(warns_at=variable)
    w.warning = _twice(variable)


def _release_after_a_callee_has(w: Writer) -> None:
    handover = w.choose([x for x in w.catalogue.handovers if x.releases])
    variable, value = _start(w, [handover.category])
    w.write(f"{w.flow()} total += {value};")
    w.hand_over(variable, handover, "@released ")
    w.write(either("", f"@warn {variable.release}"))
    w.finish()
    w.warning = _twice(variable)


def _unset(w: Writer, declared: str) -> None:
    """Takes the initializer from a declaration, in the flawed version."""
    (index,) = (i for i, x in enumerate(w.declarations) if x.startswith(f"{declared} = "))
    w.declarations[index] = either(w.declarations[index], f"@acquired {declared};")


def _unset_sum(w: Writer) -> None:
    variable = w.acquire(w.resource())
    w.write(f"{variable.spell(variable.resource.fill)} @warn total += {variable.value}; {w.flow()}")
    w.finish()
    _unset(w, "int total")
    w.warning = Check.UNSET, "total"


def _unset_status(w: Writer) -> None:
    w.use(w.acquire(w.resource()))
    w.write(w.flow())
    w.finish(mark="@warn ")
    _unset(w, f"{w.convention.returns}rc")
    w.warning = Check.UNSET, "rc"


def _unset_pointer_in_the_clean_up(w: Writer) -> None:
    w.write(w.flow())
    variable = w.acquire(w.resource(MEMORY))
    w.use(variable)
    w.finish(warns_at=variable)
    _unset(w, variable.resource.type + variable.name)
    w.warning = Check.UNSET, variable.name


def _handed_over(w: Writer) -> None:
    handover = w.choose(w.catalogue.handovers)
    variable, value = _start(w, [handover.category])
    w.write(f"{w.flow()} total += {value};")
    w.hand_over(variable, handover)
    w.finish(mark="@warn ")
    w.warning = variable.leak, variable.name


def _released_under_a_flag(w: Writer) -> None:
    variable = Variable("extra", w.resource())
    resource = variable.resource
    w.declarations += [f"{resource.type}extra = {resource.empty};", "int wanted = *text != ' ';"]
    w.write(f"{w.flow()} if (wanted) {{ @acquired extra = {resource.acquire};")
    w.write(f"if ({w.is_empty(variable)}) @fail }} total++; if (wanted) {{", why="no resources")
    is_about_null = resource.category in MEMORY and w.rng.random() < 0.5
    w.use(variable, "@warn " if is_about_null else "")
    w.write(f"{variable.release} }}")
    w.finish(mark="" if is_about_null else "@warn ")
    w.warning = Check.NULL if is_about_null else variable.leak, "extra"


RECIPES = (
    Recipe(Flaw.LEAK, _leak_on_an_early_exit, weight=7),
    Recipe(Flaw.LEAK, _leak_after_a_last_read, weight=2),
    Recipe(Flaw.LEAK, _leak_when_the_next_acquisition_fails, lambda x: not x.is_fatal, 2),
    Recipe(Flaw.LEAK, _leak_at_the_end, never_jumps, 4),
    Recipe(
        Flaw.LEAK, _leak_in_a_return_that_reads, lambda x: x.success == "total" and not x.label, 3
    ),
    Recipe(Flaw.LEAKS, _leak_on_all_early_exits, lambda x: not x.is_fatal, 3),
    Recipe(Flaw.LEAKS, _never_released, weight=4),
    Recipe(Flaw.NULL, _untested_pointer, weight=10),
    Recipe(Flaw.DESCRIPTOR, _untested_descriptor, weight=3),
    Recipe(Flaw.USE_AFTER_FREE, _release_before_the_last_read, never_jumps, 3),
    Recipe(Flaw.DOUBLE_FREE, _release_in_a_branch_too, weight=2),
    Recipe(Flaw.DOUBLE_FREE, _release_before_the_jump, jumps),
    Recipe(Flaw.DOUBLE_FREE, _release_after_a_callee_has, never_jumps),
    Recipe(Flaw.UNSET, _unset_sum),
    Recipe(Flaw.UNSET, _unset_status, jumps),
    Recipe(Flaw.UNSET, _unset_pointer_in_the_clean_up, jumps),
    Recipe(Flaw.NONE, _handed_over, weight=7),
    Recipe(Flaw.NONE, _released_under_a_flag, weight=2),
)
