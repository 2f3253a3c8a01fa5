"""Asks the analyzers about a file's repairs, and takes back those that they do not confirm."""

import collections
import dataclasses
from collections.abc import Sequence

from tt_keras.analysis.analyzers import Analysis
from tt_keras.frontends.diagnostic import Diagnostic, Kind
from tt_keras.mending.file import WarnedFile
from tt_keras.mending.function import Mending, Task

# In the first rounds a refused repair gives way to the next. Then it is only taken back, then with
# the rest of its function, and in the last round with the rest of its file.
RETRIES, ROUNDS = 1, 5


def confirms(
    file: WarnedFile, before: Sequence[Diagnostic], after: Sequence[Analysis], round_: int
) -> bool:
    """Says whether every repaired warning is gone and none is new. If not, it amends the tasks.

    Args:
        file: The file, with its repairs.
        before: What the analyzers reported for it, and for its headers.
        after: What they report with the repairs.
        round_: How often they have refused before.
    """
    repaired = [(mending, task) for mending, task in file.tasks() if task.repairs]
    edits = file.correction().edits

    def as_before(warning: Diagnostic) -> Diagnostic:
        if warning.path != file.path:
            return warning
        related = tuple(
            p._replace(line=file.old_line(edits, p.line))
            for p in warning.related
            if p.path == file.path
        )
        return dataclasses.replace(
            warning, line=file.old_line(edits, warning.line), related=related
        )

    def key(warning: Diagnostic) -> tuple[object, ...]:
        function = file.function_at(warning.line) if warning.path == file.path else None
        return warning.path, function and function.line, warning.tool, warning.check

    now = [as_before(warning) for analysis in after for warning in analysis.warnings]
    left = collections.Counter(map(key, before)) - collections.Counter(
        key(t.warning) for _, t in repaired if t.warning in before
    )
    spare = collections.Counter(map(key, now)) - left
    known = {(key(w), w.line, w.subject) for w in before} - {
        (key(t.warning), t.warning.line, t.warning.subject) for _, t in repaired
    }
    blamed: dict[int, tuple[Mending, Task, str]] = {}
    for warning in (w for w in now if key(w) in spare and (key(w), w.line, w.subject) not in known):
        same = [pair for pair in repaired if key(pair[1].warning) == key(warning)]
        mending, task = _likeliest(same or repaired, warning)
        said = "still reports it" if same else f'then reports "{warning.message}"'
        blamed[id(task)] = mending, task, f"with our repair, {warning.tool} {said}"
    if problem := next((analysis.problem for analysis in after if analysis.problem), ""):
        lines = [
            int(word)
            for word in problem.partition(f"{file.path}:")[2].split(":")[:1]
            if word.isdigit()
        ]
        at_fault = [_likeliest(repaired, as_before(Diagnostic(file.path, line))) for line in lines]
        blamed = {
            id(task): (mending, task, f"with our repair, {problem}")
            for mending, task in at_fault or repaired
        }
        round_ = round_ if at_fault else ROUNDS
    if not blamed and not spare:
        file.rechecked = {task.warning for _, task in repaired if task.warning in before}
        return True
    for mending, task, reason in blamed.values() or [
        (*pair, "with our repair, the analyzer reports more") for pair in repaired
    ]:
        if (
            round_ < RETRIES
            and task.warning.kind in (Kind.LEAK, Kind.RESOURCE_LEAK)
            and "still" in reason
            and len(task.site.flaws(True)) > len(task.site.flaws())
        ):
            task.thorough = True
        elif round_ < RETRIES:
            task.banned.update(task.repairs)
            task.doubt = reason
        else:
            group = (
                repaired
                if round_ >= ROUNDS - 1
                else [(mending, t) for t in mending.tasks]
                if round_ == ROUNDS - 2
                else [(mending, task)]
            )
            for _, other in group:
                other.refusal = other.refusal or (reason if other.repairs else other.reason)
    if round_ >= RETRIES:
        # What was not repaired in a confirmed state must not start to be now.
        for _, task in file.tasks():
            task.refusal = task.refusal or ("" if task.repairs else task.reason)
    return False


def _likeliest(
    repaired: Sequence[tuple[Mending, Task]], warning: Diagnostic
) -> tuple[Mending, Task]:
    """Finds the repair that a warning is most likely due to."""
    lines = [warning.line, *(place.line for place in warning.related)]

    def distance(pair: tuple[Mending, Task]) -> tuple[int, ...]:
        mending, task = pair
        is_on_path = any(line in mending.lines for line in lines)
        return (
            warning.line not in mending.lines,
            not is_on_path,
            task.warning.subject != warning.subject,
            abs(task.warning.line - warning.line),
        )

    return min(repaired, key=distance)
