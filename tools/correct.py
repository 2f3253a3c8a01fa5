"""Corrects files, folders or standard input, and prints the changes as a diff.

Usage: tt-correct [--model=c | --server=URL] [--format=diff|text|json|sarif|html]
                  [--in_place] [--suggestions] [--check] [--since=REV] [--verify=COMMAND] [PATH...]
       tt-correct --interactive | --update_baseline [PATH...]
       tt-correct --analyzer=gcc|clang-tidy|cppcheck|auto [--compile_commands=build] [PATH...]
       tt-correct --warnings=LOG [PATH...]

Only fixes, which are safe to apply unread, are in the diff. --suggestions adds the other repairs.
With --analyzer or --warnings, it repairs what is reported in C, below the current folder unless
paths are named, and says what became of each warning.

Without --model, each file's extension picks the preset. In a folder, only code is corrected unless
--prose is given, and what is hidden, ignored by git or a symbolic link is passed over. Without a
path, or for -, standard input is read. A project's tt-correct.toml gives defaults for the flags.
The comment "tt-correct: ignore" silences a finding. The exit status is 0, or 1 if --check found
edits or warnings, or 2 if an input could not be used or --check could not look at everything.
"""

import dataclasses
import functools
import json
import os
import pathlib
import sys
from collections.abc import Callable, Iterable, Sequence

from tt_keras import files
from tt_keras.correction import coverage, inputs, reports, reviewing
from tt_keras.correction.analysis import analyzers, logs
from tt_keras.correction.baseline import Baseline
from tt_keras.correction.findings import Correction
from tt_keras.correction.reports import FileReport, page, sarif, terminal
from tt_keras.correction.routing import Router
from tt_keras.correction.settings import Settings
from tt_keras.correction.verify import scratch, trials
from tt_keras.correction.workspace import Workspace
from tt_keras.errors import InputError
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.inference.result_cache import ResultCache
from tt_keras.system import git, parallel
from tt_keras.system.build import Build
from tt_keras.system.selection import Selection
from tt_keras.tools import cli, correct_flags, model_flags, settings_flags
from tt_keras.trees.drawing import visible

_COMMAND = cli.Command("tt-correct", __doc__, takes_paths=True)
FLAGS = _COMMAND.flags
correct_flags.define(FLAGS)


def main(named: list[str]) -> int:
    named, errors = correct_flags.checked(FLAGS, named), []

    def fail(error: object) -> None:
        _note(error)
        errors.append(str(error))

    router, command = _router(named, fail)
    paths = _paths(named, router)
    baseline_at = functools.cache(Baseline)

    def baseline_of(path: str) -> Baseline | None:
        name = router.workspace.settings_for(path).baseline
        return baseline_at(os.path.realpath(name)) if name and path != files.STDIN else None

    with cli.stopping_on_sigterm(), parallel.sharing():
        if correct_flags.is_warned(FLAGS):
            router.warnings = [x for log in FLAGS.warnings for x in logs.read(log, fail)]
        found: Iterable[FileReport] = map(inputs.with_unknown_rules, router.reports(paths, named))
        if FLAGS.update_baseline:
            return _record(list(found), router, baseline_of, errors)
        found = (_new_part(report, baseline_of(report.path), router) for report in found)
        found = _verified(paths, found, command, router) if command else found
        if FLAGS.interactive:
            reviewed = _review(found, router)
            _tell_gaps(router, is_error=FLAGS.strict)
            _tell_skipped(reviewed, False, fail)
            return cli.BAD_INPUT if errors else cli.DONE
        kept = _shown(found, named, fail, bool(command))
    has_work = _has_work(kept, named, router)
    _tell_gaps(router, is_error=FLAGS.check or FLAGS.strict)
    if not errors:
        _tell_skipped(kept, has_work, fail)
    hidden = sum(its.hidden for its in set(map(baseline_of, paths)) if its)
    count = sum(
        bool(its.sources) or x not in router.unanalyzed for x, its in router.coverage.items()
    )
    summary = terminal.summary(kept, count, len(errors), router.unplaced, hidden)
    _conclude(kept, summary, named, router, errors)
    return cli.BAD_INPUT if errors else cli.FOUND_EDITS if FLAGS.check and has_work else cli.DONE


def _note(message: object) -> None:
    _COMMAND.note(visible(str(message)))


def _router(named: list[str], fail: inputs.Tell) -> tuple[Router, str]:
    """Also returns the command that verifies repairs, if there is one."""

    def open_model(model: str | None) -> TreeDecoder:
        cache = None if FLAGS.no_cache else ResultCache.of_user()
        width = FLAGS.candidates if command and not correct_flags.is_warned(FLAGS) else 1
        return model_flags.load_decoder(FLAGS, model, width, True, cache)

    def adjusted(found: Settings) -> Settings:
        # A run over warnings reads English only if a flag asks for that too.
        if correct_flags.is_warned(FLAGS):
            found = dataclasses.replace(found, prose=False, comments=False)
        return overriding(found)

    given = FLAGS.include, FLAGS.define, FLAGS.compile_commands
    build = Build(*given) if any(given) and not FLAGS.warnings else None
    overriding = settings_flags.overriding(FLAGS)
    workspace = Workspace(open_model, _note, FLAGS.trust, adjusted, build, FLAGS.tokenized)
    command = "" if files.STDIN in named else workspace.settings_for(files.STDIN).verify
    has_others = FLAGS.format == "html" or FLAGS.interactive
    router = Router(
        workspace,
        fail,
        is_forced=bool(FLAGS.model or FLAGS.server),
        model=FLAGS.model or None,
        listing="all" if command else "others" if has_others else "best",
        since=git.Since(FLAGS.since, named) if FLAGS.since else None,
        # As a filter, the command must not swallow what it cannot correct.
        unread=sys.stdout.buffer if FLAGS.format == "text" else None,
        seconds=FLAGS.analyzer_timeout,
        is_partial=bool(FLAGS.since or FLAGS.exclude),
    )
    return router, command


def _paths(named: list[str], router: Router) -> list[str]:
    workspace, is_warned = router.workspace, correct_flags.is_warned(FLAGS)
    here = workspace.settings_for(files.STDIN)
    # A model or an analyzer that cannot be opened is an error even if there is nothing to check.
    reader = router.warning_reader(here) if is_warned else None
    if is_warned:
        analyzers.choose(here.analyzers)
    if router.is_forced:
        router.corrector_for(files.STDIN)

    def wants(path: str, is_named: bool = False) -> bool:
        if reader and not (FLAGS.prose or FLAGS.comments):
            return reader.language.is_for(path)
        return router.wants(path, is_named)

    def is_kept(path: str) -> bool:
        return FLAGS.format == "text" or not workspace.excludes(path)

    if FLAGS.lenient:
        named = [x for x in named if not os.path.isfile(x) or wants(x, is_named=True)]
    selection = Selection(FLAGS.exclude)
    paths = list(filter(is_kept, inputs.listed(named, wants, selection, router.fail)))
    for folder in filter(os.path.isdir, named):
        is_read = any(path.startswith(os.path.join(folder, "")) for path in paths)
        is_left_out = selection.excludes(folder) or not is_kept(folder)
        if not (
            is_read or is_left_out or any(map(wants, Selection().walk(folder, lambda _: None)))
        ):
            # A commit, or the files that a hook is given, may well hold nothing to check.
            tell = _note if FLAGS.since or FLAGS.lenient else router.gaps.append
            tell(f"{folder}: holds no code to correct")
    since = router.since
    return [x for x in paths if not (since and os.path.exists(x)) or since.has_changed(x)]


def _record(
    found: Sequence[FileReport],
    router: Router,
    baseline_of: Callable[[str], Baseline | None],
    errors: Sequence[str],
) -> int:
    for report in found:
        _show_notes(report, [], router.fail)
    _tell_gaps(router, is_error=True)
    if errors:
        raise InputError("the baseline is left as it was, because not everything could be checked")
    by_path, nothing = {report.path: report for report in found}, Correction("", [], [])
    baselines = {path: baseline for path in router.coverage if (baseline := baseline_of(path))}
    for path, baseline in baselines.items():
        own = (by_path[path].text, by_path[path].correction) if path in by_path else ("", nothing)
        # A threshold of the user's own hides findings that the usual one gives.
        if FLAGS.min_confidence is not None or FLAGS.set:
            router.coverage[path].sources -= {coverage.CODE, coverage.PROSE}
        baseline.update(path, *own, router.coverage[path])
    for baseline in dict.fromkeys(baselines.values()):
        _note(f"{os.path.relpath(baseline.path)}: {baseline.write():,} recorded")
    return cli.DONE


def _new_part(report: FileReport, baseline: Baseline | None, router: Router) -> FileReport:
    if not baseline:
        return report
    ran = router.coverage[report.path].analyzers
    correction = baseline.without_known(report.path, report.text, report.correction, ran)
    return dataclasses.replace(report, correction=correction)


def _verified(
    paths: list[str], found: Iterable[FileReport], command: str, router: Router
) -> list[FileReport]:
    project, words = FLAGS.project or git.root_of(".") or ".", scratch.parse_command(command)
    with scratch.Scratch(project, words, FLAGS.verify_timeout) as copy:
        for path in paths:
            copy.check_inside(path)
        listed = {report.path: report for report in found}
        # A run over warnings has no report on a clean file, on which the command may still fail.
        clean = [
            FileReport(path, text, encoding, Correction(text, [], []))
            for path in router.coverage
            if path not in listed
            for text, encoding in [files.decode(files.read_bytes(path), router.codec_for(path))]
        ]
        given = FLAGS.candidates, FLAGS.min_confidence or 0.0, _note, FLAGS.strict or FLAGS.check
        results = trials.verified([*listed.values(), *clean], copy, *given)
        return [x for x in results if x.path in listed or x.correction.notes]


def _review(found: Iterable[FileReport], router: Router) -> list[FileReport]:
    coloured = terminal.wants_colour(FLAGS.color, sys.stdout)
    console, made = reviewing.Console(input, functools.partial(print, end=""), coloured), []
    seen: list[FileReport] = []
    try:
        for report in found:
            _show_notes(report, [], router.fail)
            seen.append(report)
            made.append(reviewing.Review(report, router.corrector_for(report.path), console))
            try:
                if not made[-1].run():
                    break
            except InputError as error:
                router.fail(error)
    finally:
        _note(f"{sum(review.accepted for review in made):,} accepted")
    return seen


def _shown(
    found: Iterable[FileReport], named: list[str], fail: inputs.Tell, is_verified: bool
) -> list[FileReport]:
    """Prints each report as it comes, and returns those that the end has a use for."""
    kept, lists = [], any(map(os.path.isdir, named)) or FLAGS.check or is_verified
    for report in found:
        correction = report.correction
        _show(report, [] if FLAGS.lenient else named, fail, lists and not correction.accounts)
        if (
            FLAGS.format in ("json", "text")
            or correction.findings
            or correction.notes
            or correction.accounts
        ):
            kept.append(report)
    return kept


def _has_work(kept: Sequence[FileReport], named: Sequence[str], router: Router) -> bool:
    """Says whether there is an edit to make, or a warning that remains."""
    selection, folders = Selection(FLAGS.exclude), list(filter(os.path.isdir, named))

    def is_left_out(path: str) -> bool:
        if selection.excludes(path, *folders) or router.workspace.excludes(path):
            return True
        # Of the files that exist, only one such as `part.inc` is passed over unasked.
        real = pathlib.Path(path).resolve()
        is_inside = any(real.is_relative_to(os.path.realpath(folder)) for folder in folders)
        return real.exists() and (router.wants(path) or not is_inside)

    return (
        any(report.correction.edits for report in kept)
        or not all(result.is_silenced for result in reports.results_of(kept))
        or not all(is_left_out(result.warning.path) for result in router.unplaced)
    )


def _gaps(router: Router) -> list[str]:
    if not router.unanalyzed:
        return router.gaps
    first, *others = sorted(router.unanalyzed)
    which = f"{first} and {len(others):,} more" if others else first
    return [*router.gaps, f"{which} could not be analyzed. Put that right, or use --exclude."]


def _tell_gaps(router: Router, is_error: bool) -> None:
    for gap in _gaps(router) if is_error else router.gaps:
        (router.fail if is_error else _note)(gap)


def _tell_skipped(kept: Sequence[FileReport], has_work: bool, fail: inputs.Tell) -> None:
    """With `--check`, this is said once no finding fails the check any more."""
    if not any(report.skipped for report in kept):
        return
    if FLAGS.strict:
        fail("--strict: not everything could be checked")
    elif FLAGS.check and not has_work:
        kinds = {note.kind for report in kept for note in report.correction.notes}
        fail(
            "--check: the command of --verify still fails"
            if "unverified" in kinds
            else "--check: not everything could be checked. To accept a part that is skipped, "
            "use --update_baseline, or the comment `tt-correct: ignore[skipped]`."
        )


def _conclude(
    kept: list[FileReport], summary: str, named: list[str], router: Router, errors: list[str]
) -> None:
    unplaced, results = router.unplaced, reports.results_of(kept, router.unplaced)
    is_warned = correct_flags.is_warned(FLAGS) or bool(results)
    for line in terminal.warning_lines(results) if FLAGS.format in ("diff", "text") else ():
        print(line, file=sys.stderr)
    if (
        FLAGS.format == "text"
        and not kept
        and os.path.isfile(named[0])
        and (is_warned or not errors)
    ):
        sys.stdout.buffer.write(files.read_bytes(named[0]))
    if FLAGS.format == "json":
        listed = [report.to_json() for report in kept]
        others = {"warnings": [result.to_json() for result in unplaced]} if is_warned else {}
        print(
            json.dumps(
                {"version": reports.JSON_VERSION, "files": listed, "errors": errors, **others}
            )
        )
    elif FLAGS.format == "sarif":
        print(json.dumps(sarif.log(kept, errors or _gaps(router), unplaced)))
    elif FLAGS.format == "html":
        print(page.page(kept, summary, errors, unplaced), end="")
    if is_warned or any(map(os.path.isdir, named)):
        _note(summary)
    elif FLAGS.format in ("diff", "text") and (left := terminal.suggestions_left(kept)):
        _note(left)


def _show_notes(report: FileReport, named: list[str], fail: inputs.Tell) -> None:
    for line, kind, message in report.correction.notes:
        tell = fail if kind == "unparsable" and report.path in named else _note
        tell(f"{files.display_name(report.path)}:{line}: {message}")


def _show(report: FileReport, named: list[str], fail: inputs.Tell, listed: bool) -> None:
    """Prints what can be said of one file, and rewrites it if asked to."""
    _show_notes(report, named, fail)
    if FLAGS.format in ("diff", "text"):
        for text in terminal.finding_lines(report) if listed else ():
            print(visible(text), file=sys.stderr, flush=True)
        coloured = terminal.wants_colour(FLAGS.color, sys.stdout)
        if FLAGS.format == "text":
            sys.stdout.buffer.write(report.corrected)
        elif coloured or sys.stdout.isatty():
            sys.stdout.buffer.write(terminal.for_the_eye(report, coloured))
        else:
            sys.stdout.buffer.write(report.diff())
        sys.stdout.buffer.flush()
    if FLAGS.in_place and report.correction.edits:
        try:
            report.rewrite()
        except InputError as error:
            fail(error)


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
