"""Has a corrector repair generated programs, and reports the verdicts."""

import collections
import difflib
import pathlib
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tt_keras import Corrector
from tt_keras.errors import InputError
from tt_keras.research.benchmarks.executed import runner, wording
from tt_keras.research.benchmarks.executed.generator import generate
from tt_keras.research.benchmarks.executed.program import Flaw, Program, Sources
from tt_keras.research.benchmarks.executed.verdicts import Judgement, Verdict, judge
from tt_keras.scoring.tables import markdown

DEFAULT_COUNT = 2000
_COUNTED = Verdict.RIGHT, Verdict.PARTIAL, Verdict.WRONG, Verdict.UNTOUCHED


class Attempt(NamedTuple):
    """A program's files after a repair, and the judgement of them."""

    sources: Sources
    judgement: Judgement


class Result(NamedTuple):
    """What came of one program.

    Attributes:
        program: The program.
        fixes: With the fixes applied.
        suggestions: With the suggestions applied too.
        outcomes: What the corrector said of each warning, a line each.
    """

    program: Program
    fixes: Attempt
    suggestions: Attempt
    outcomes: str


def results(
    programs: Sequence[Program], corrector: Corrector, analyzers: Sequence[str] = ()
) -> list[Result]:
    """Repairs and judges programs, from their own logs or else from the named analyzers."""
    repairs = [_repair(program, corrector, analyzers) for program in programs]
    patches = [
        (program, sources)
        for program, (fixed, suggested, _) in zip(programs, repairs, strict=True)
        for sources in ([fixed] if fixed == suggested else [fixed, suggested])
    ]
    judgements, found = iter(judge(patches)), []
    for program, (fixed, suggested, outcomes) in zip(programs, repairs, strict=True):
        fixes = Attempt(fixed, next(judgements))
        both = fixes if fixed == suggested else Attempt(suggested, next(judgements))
        found.append(Result(program, fixes, both, outcomes))
    return found


def _repair(
    program: Program, corrector: Corrector, analyzers: Sequence[str]
) -> tuple[Sources, Sources, str]:
    """One call reads all its paths as one project, so each program needs a call of its own."""
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name).resolve()
        runner.write(program.sources, folder)
        # This ends the search for the project's top, even if the folder lies in a repository.
        (folder / ".git").mkdir()
        if analyzers:
            result = corrector.analyze([folder], analyzers, suggestions=False)
        else:
            log = wording.in_folder(program.log, str(folder))
            result = corrector.repair_warnings(log, [folder], suggestions=False)
    fixed, suggested = dict(program.sources), dict(program.sources)
    for file in result.files:
        name = pathlib.Path(file.path).name
        fixed[name] = file.correction.text
        suggested[name] = file.correction.with_suggestions(program.sources[name]).text
    lines = (f"{x.warning.message}: {x.outcome}: {x.reason}\n" for x in result.accounts)
    return fixed, suggested, "".join(lines)


def table(title: str, judged: Sequence[tuple[Flaw, Verdict]]) -> list[str]:
    """Returns a Markdown table of verdicts by kind of flaw."""
    groups = {str(flaw): [x for x in judged if x[0] is flaw] for flaw in Flaw}
    groups["All flaws"] = [x for x in judged if x[0] is not Flaw.NONE]
    groups["All programs"] = list(judged)
    rows = []
    for name, group in groups.items():
        counts = collections.Counter(verdict for _, verdict in group)
        touched = sum(flaw is Flaw.NONE and x is not Verdict.UNTOUCHED for flaw, x in group)
        if group:
            rows.append([name, *map(str, [len(group), *(counts[x] for x in _COUNTED), touched])])
    titles = [title, "Programs", *(x.capitalize() for x in _COUNTED), "False warnings touched"]
    return markdown(titles, rows)


def write_failures(found: Sequence[Result], folder: pathlib.Path) -> None:
    """Stores each program that was not dealt with rightly, as `VERDICT/NAME/`.

    `VERDICT` is that of its fixes, or `wrong_suggestion` if only a suggestion does harm.
    """
    for program, fixes, suggestions, outcomes in found:
        verdict = fixes.judgement.verdict
        if verdict is not Verdict.WRONG and suggestions.judgement.verdict is Verdict.WRONG:
            place = folder / "wrong_suggestion" / program.name
        elif verdict is not (Verdict.UNTOUCHED if program.flaw is Flaw.NONE else Verdict.RIGHT):
            place = folder / verdict / program.name
        else:
            continue
        summary = [
            f"Flaw: {program.flaw}",
            f"Idioms: {', '.join(program.idioms)}",
            f"Fixes: {' '.join(fixes.judgement)}",
            f"With suggestions: {' '.join(suggestions.judgement)}",
            outcomes,
        ]
        notes = {
            "verdict.txt": "\n".join(summary),
            "warnings.log": program.log,
            "fixes.diff": diff(program.sources, fixes.sources),
            "suggestions.diff": diff(program.sources, suggestions.sources),
            "reference.diff": diff(program.sources, program.reference),
        }
        # Under another extension, the library stays out of sight when the repair is run again.
        library = {f"{name}.txt": text for name, text in program.library.items()}
        try:
            runner.write({**program.sources, **library, **notes}, place)
        except OSError as error:
            raise InputError(f"{place}: {error.strerror}") from None


def diff(before: Sources, after: Sources) -> str:
    """Returns a unified diff between two versions of a program."""
    return "".join(
        line
        for name, text in before.items()
        for line in difflib.unified_diff(
            text.splitlines(True), after[name].splitlines(True), f"a/{name}", f"b/{name}"
        )
    )


def report(
    corrector: Corrector,
    count: int,
    seed: int,
    analyzers: Sequence[str] = (),
    failures: pathlib.Path | None = None,
) -> Iterator[str]:
    """Yields the tables for so many programs, a quarter of which are held out.

    Held-out programs are never written to `failures`.
    """
    for title, size, is_held_out in (
        ("Development", count - count // 4, False),
        ("Held out", count // 4, True),
    ):
        found = results(generate(size, seed, is_held_out), corrector, analyzers)
        if failures and not is_held_out:
            write_failures(found, failures)
        if found:
            fixes = [(x.program.flaw, x.fixes.judgement.verdict) for x in found]
            both = [(x.program.flaw, x.suggestions.judgement.verdict) for x in found]
            yield from (*table(f"{title}, fixes", fixes), "")
            yield from (*table(f"{title}, with suggestions", both), "")
