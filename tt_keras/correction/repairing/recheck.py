"""Asks the analyzers about a file's repairs, and takes back those that they do not confirm."""

import collections
import dataclasses
import functools
import re
from collections.abc import Iterator, Sequence

from tt_keras.checkers.warnings import FunctionRepair, Task
from tt_keras.correction.analysis.analyzers import Analysis
from tt_keras.correction.repairing.file import WarnedFile
from tt_keras.text.diagnostic import Diagnostic
from tt_keras.text.edits import Edit

# In the first rounds a refused repair gives way to the next. Then it is only taken back, then with
# the rest of its function, and in the last round with the rest of its file.
RETRIES, ROUNDS = 1, 5
_NO_REPAIR = "we cannot tell how to repair it so that"
Pair = tuple[FunctionRepair, Task]


def confirms(
    file: WarnedFile, before: Sequence[Diagnostic], after: Sequence[Analysis], round_: int
) -> bool:
    """Says whether every repaired warning is gone and none is new. If not, it amends the tasks.

    The fixes are asked about by themselves, and then the suggestions on top of them.

    Args:
        file: The file, with its repairs.
        before: What the analyzers reported for it, and for its headers.
        after: What they report with the repairs.
        round_: How often they have refused before.
    """
    open_ = [pair for pair in file.tasks() if pair[1].is_suggested == file.is_suggesting]
    repaired = [(work, task) for work, task in open_ if task.repairs]
    as_before = functools.partial(_as_before, file, file.correction(suggestions=True).edits)
    now = [as_before(warning) for analysis in after for warning in analysis.warnings]
    if problem := next((analysis.problem for analysis in after if analysis.problem), ""):
        line = re.search(rf"{re.escape(file.path)}:(\d+)", problem)
        at_fault = (
            [_likeliest(repaired, as_before(Diagnostic(file.path, int(line[1]))))] if line else []
        )
        blamed = [
            (pair, f"{_NO_REPAIR} it can be checked: {problem}") for pair in at_fault or repaired
        ]
        round_ = round_ if at_fault else ROUNDS
    else:
        blamed = list(_blamed(file, repaired, before, now))
    if not blamed:
        file.confirm(task.warning for _, task in repaired if task.warning in before)
        left = {_key(file, warning) for warning in now}
        file.confirm(warning for warning in before if _key(file, warning) not in left)
        return True
    for (work, task), reason in {id(pair[1]): (pair, why) for pair, why in blamed}.values():
        if round_ < RETRIES:
            task.banned.update(task.repairs)
            task.doubt = reason
            continue
        wider = [t for m, t in open_ if m is work] if round_ == ROUNDS - 2 else [task]
        for other in [other for _, other in repaired] if round_ >= ROUNDS - 1 else wider:
            other.refusal = other.refusal or (reason if other.repairs else other.reason)
    for _, task in open_ if round_ >= RETRIES else ():
        # From here on the repairs only become fewer, so the rounds come to an end.
        task.refusal = task.refusal or ("" if task.repairs else task.reason)
    return False


def _as_before(file: WarnedFile, edits: list[Edit], warning: Diagnostic) -> Diagnostic:
    """Gives a warning about the repaired text the lines of the original one."""
    if warning.path != file.path:
        return warning
    own = (place for place in warning.related if place.path == file.path)
    related = tuple(place._replace(line=file.old_line(edits, place.line)) for place in own)
    return dataclasses.replace(warning, line=file.old_line(edits, warning.line), related=related)


def _key(file: WarnedFile, warning: Diagnostic) -> tuple[object, ...]:
    function = file.function_at(warning.line) if warning.path == file.path else None
    return warning.path, function and function.line, warning.tool, warning.check


def _blamed(
    file: WarnedFile,
    repaired: Sequence[Pair],
    before: Sequence[Diagnostic],
    now: Sequence[Diagnostic],
) -> Iterator[tuple[Pair, str]]:
    """Counts each check's warnings in each function, since lines and names may both change."""

    key = functools.partial(_key, file)

    result = {task.warning for _, task in file.tasks() if task.repairs}
    left = [warning for warning in before if warning not in result]
    spare = collections.Counter(map(key, now)) - collections.Counter(map(key, left))
    known = {(key(warning), warning.line, warning.subject) for warning in left}
    for group in spare:
        found = [warning for warning in now if key(warning) == group]
        same = [pair for pair in repaired if key(pair[1].warning) == group]
        for warning in [w for w in found if (group, w.line, w.subject) not in known] or found:
            said = "is satisfied" if same else f'does not report "{warning.message}" instead'
            yield _likeliest(same or repaired, warning), f"{_NO_REPAIR} {warning.tool} {said}"


def _likeliest(repaired: Sequence[Pair], warning: Diagnostic) -> Pair:
    """Finds the repair that a warning is most likely due to."""
    lines = [warning.line, *(place.line for place in warning.related)]

    def distance(pair: Pair) -> tuple[int, ...]:
        work, task = pair
        is_on_path = any(line in work.lines for line in lines)
        return (
            warning.line not in work.lines,
            not is_on_path,
            task.warning.subject != warning.subject,
            abs(task.warning.line - warning.line),
        )

    return min(repaired, key=distance)
