"""The checks that a repair must pass. Each gives its reason against one, or the empty string."""

from collections.abc import Callable, Iterable

from tt_keras.checkers.c.checks import cleanup, extent, form, intent, null_tests, outcome, paths
from tt_keras.checkers.c.checks.form import ends_marked_fallthrough, faults
from tt_keras.checkers.c.checks.trial import Trial
from tt_keras.checkers.c.flow.states import TooIntricate

__all__ = [
    "CHECKS",
    "FORM",
    "HARMLESS",
    "Trial",
    "ends_marked_fallthrough",
    "faults",
    "objection",
]

Check = Callable[[Trial], str]

# Every candidate must pass these, whatever model wrote it and whoever is to judge it.
FORM: list[Check] = [form.scope, form.objects_are_kept, form.sizes_fit, form.fallthrough]
# A fix that the evidence itself spells out needs only these.
HARMLESS: list[Check] = [*FORM, paths.all_reachable, paths.no_new_fault]
# The quick ones come first. Those that are about a warning pass a repair that has none.
CHECKS: list[Check] = [
    *FORM,
    extent.keeps_the_work,
    extent.adds_only_what_is_needed,
    extent.leaves_cleanups_alone,
    intent.is_not_refuted,
    paths.all_reachable,
    paths.jumps_outward,
    paths.holds_in_every_configuration,
    paths.flaw_is_gone,
    null_tests.is_not_foregone,
    null_tests.is_near_its_allocation,
    null_tests.failure_ends_the_work,
    null_tests.outputs_are_still_set,
    null_tests.can_say_so,
    null_tests.failure_is_reported,
    null_tests.exit_is_a_failure,
    null_tests.success_is_kept,
    cleanup.cleans_up_like_its_neighbours,
    cleanup.keeps_what_was_built,
    cleanup.stays_in_its_process,
    cleanup.keeps_errno,
    cleanup.leaves_no_empty_branch,
    outcome.result_is_unchanged,
    outcome.first_value_fits,
    paths.no_new_fault,
    paths.is_not_reset_early,
    paths.releases_only_its_own,
    paths.no_lock_is_left,
]


def objection(trial: Trial, checks: Iterable[Check] = CHECKS) -> str:
    """Returns the first reason against a repair, or the empty string."""
    try:
        return next(filter(None, (check(trial) for check in checks)), "")
    except TooIntricate:
        return "the function is too intricate for our flow check" if trial.flaw else ""
