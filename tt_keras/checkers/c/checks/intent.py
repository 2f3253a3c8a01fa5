"""Checks that a repair does not undo what the code plainly means."""

from tt_keras.checkers.c import evidence
from tt_keras.checkers.c.checks.trial import Trial
from tt_keras.checkers.c.evidence import Sign, Weight
from tt_keras.frontends.c.syntax import without_grouping


def mends(trial: Trial, sign: Sign) -> bool:
    """Says whether a repair is one of a sign's fixes, and nothing else."""
    new = without_grouping(trial.new.code.tree)
    return any(without_grouping(tree) == new for tree in sign.repairs(trial.old.code))


def is_not_refuted(trial: Trial) -> str:
    """No bound, format, copy, assignment or case is changed that the code shows to be right."""
    for sign in evidence.signs(trial.old, evidence.ON_THE_PAGE):
        if sign.weight == Weight.REFUTED and mends(trial, sign):
            return sign.reason
    return ""
