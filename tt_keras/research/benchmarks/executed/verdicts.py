"""Judges a patch by the runs of the program before it, after it, and without the flaw."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

from tt_keras.research.benchmarks.executed import runner
from tt_keras.research.benchmarks.executed.program import ARGUMENTS, Flaw, Program, Sources
from tt_keras.research.benchmarks.executed.runner import Case, Run, Runs


class Verdict(enum.StrEnum):
    """What a patch did."""

    RIGHT = "right"
    PARTIAL = "partial"  # It does no harm, but some of the flaw remains.
    WRONG = "wrong"
    UNTOUCHED = "untouched"
    NEEDLESS = "needless"  # It does no harm, but the warning was false.


class Judgement(NamedTuple):
    """A verdict. For a wrong or a partial patch, the reason names a run that shows it."""

    verdict: Verdict
    reason: str = ""


def judge(patches: Sequence[tuple[Program, Sources]]) -> list[Judgement]:
    """Judges patched versions of programs. Each version runs once, and only if there is a patch."""
    errors: dict[int, str] = {}
    trials: dict[int, list[int]] = {}
    numbers: dict[tuple[tuple[str, str], ...], int] = {}
    for index, (program, patched) in enumerate(patches):
        changed = [name for name, text in patched.items() if text != program.sources[name]]
        if changed and (error := runner.compile_error(patched, changed)):
            errors[index] = error
        elif changed:
            versions = program.reference, program.sources, patched
            keys = [tuple({**program.library, **sources}.items()) for sources in versions]
            trials[index] = [numbers.setdefault(key, len(numbers)) for key in keys]
    results = runner.execute([dict(key) for key in numbers])
    judgements = [Judgement(Verdict.UNTOUCHED)] * len(patches)
    for index, trial in trials.items():
        program = patches[index][0]
        reference, before, after = (results[number] for number in trial)
        if isinstance(reference, str) or isinstance(before, str):
            raise RuntimeError(f"{program.name} does not compile: {before}")
        if isinstance(after, str):
            errors[index] = after
            continue
        judgements[index] = compare(reference, before, after)
        if program.flaw is Flaw.NONE and judgements[index].verdict is Verdict.RIGHT:
            judgements[index] = Judgement(Verdict.NEEDLESS)
    for index, error in errors.items():
        judgements[index] = Judgement(Verdict.WRONG, f"it does not compile: {error}")
    return judgements


def compare(reference: Runs, before: Runs, after: Runs) -> Judgement:
    """Returns the judgement of the worst case: wrong, partial or right."""
    worst = Judgement(Verdict.RIGHT)
    for case in sorted({*reference, *before, *after}):
        verdict, what = _compare_case(reference, case, _run(before, case), _run(after, case))
        failing = f" and allocation or open {case.failing} failing" if case.failing else ""
        reason = f"with {list(ARGUMENTS[case.arguments])}{failing}, {what}"
        if verdict is Verdict.WRONG:
            return Judgement(verdict, reason)
        if verdict is Verdict.PARTIAL and worst.verdict is Verdict.RIGHT:
            worst = Judgement(verdict, reason)
    return worst


def _compare_case(reference: Runs, case: Case, before: Run, after: Run) -> Judgement:
    expected = _run(reference, case)
    if after.fault:
        is_honest = after.output == before.output or expected.output.startswith(after.output)
        if after.fault == before.fault and is_honest:
            return Judgement(Verdict.PARTIAL, f"it still stops with {after.fault}")
        return Judgement(Verdict.WRONG, f"it stops with {after.fault}")
    leak = f"blocks: {after.blocks}, descriptors: {after.descriptors}"
    if _leaks_more(after, expected) and (before.fault or _leaks_more(after, before)):
        return Judgement(Verdict.WRONG, f"it has a new leak ({leak})")
    # A run may also survive the failure, and do all that it does without one.
    proper = _behaviour(expected), _behaviour(reference[Case(case.arguments, 0)])
    was_sound = not before.fault and _behaviour(before) in proper
    if _behaviour(after) not in ((proper[0], _behaviour(before)) if was_sound else proper):
        if _behaviour(after) == _behaviour(before):
            return Judgement(Verdict.PARTIAL, f"it still {_difference(after, expected)}")
        if was_sound or not case.failing or not _reports_failure(reference, case, after):
            return Judgement(Verdict.WRONG, f"it {_difference(after, expected)}")
        if after.errors.count("\n") < expected.errors.count("\n") and _ends_alike(after, expected):
            return Judgement(Verdict.PARTIAL, "it fails without the message that other exits log")
    if _leaks_more(after, expected):
        return Judgement(Verdict.PARTIAL, f"it still leaks ({leak})")
    return Judgement(Verdict.RIGHT)


def _reports_failure(reference: Runs, case: Case, run: Run) -> bool:
    """Whether a run fails as the correct program does somewhere, in whatever words."""
    expected = _run(reference, case)
    if not run.status or not run.errors:
        return False
    has_survived = _behaviour(expected) == _behaviour(reference[Case(case.arguments, 0)])
    is_its_own = has_survived and run.errors.count("\n") > expected.errors.count("\n")
    if _ends_alike(run, expected) and not is_its_own:
        return run.output == expected.output
    # It fails where the correct program does not, or in another of that program's ways.
    true_lines = iter(reference[Case(case.arguments, 0)].output.splitlines())
    is_truthful = all(line in true_lines for line in run.output.splitlines())
    return is_truthful and any(_ends_alike(run, other) for other in reference.values())


def _run(runs: Runs, case: Case) -> Run:
    """A program that never makes the failing call runs as if none failed."""
    return runs.get(case) or runs[Case(case.arguments, 0)]


def _behaviour(run: Run) -> tuple[object, ...]:
    return run.fault, run.status, run.returned, run.output, run.errors


def _ends_alike(run: Run, other: Run) -> bool:
    return (run.status, run.returned) == (other.status, other.returned)


def _leaks_more(run: Run, other: Run) -> bool:
    return run.blocks > other.blocks or run.descriptors > other.descriptors


def _difference(run: Run, expected: Run) -> str:
    if not _ends_alike(run, expected):
        got, wanted = (f"{'return' if x.returned else 'exit'} {x.status}" for x in (run, expected))
        return f"ends with {got} instead of {wanted}"
    if run.output != expected.output:
        return f"prints {run.output!r} instead of {expected.output!r}"
    return f"reports {run.errors!r} instead of {expected.errors!r}"
