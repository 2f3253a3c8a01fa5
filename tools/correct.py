"""Corrects files, folders or standard input, and prints the changes as a diff.

Usage: tt-correct [--model=c | --server=URL] [--format=diff|text|json|sarif|html]
                  [--in_place] [--check] [--since=REV] [--verify=COMMAND] [PATH...]
       tt-correct --analyzer=gcc|clang-tidy|cppcheck|auto [--compile_commands=build] [PATH...]
       tt-correct --warnings=LOG [PATH...]

With --analyzer or --warnings, it repairs what is reported in C, below the current folder unless
paths are named, and says what became of each warning.

Without --model, each file's extension picks the preset. In a folder, only code is corrected, and
what is hidden, ignored by git or a symbolic link is passed over. Without a path, or for -, standard
input is read. The comment "tt-correct: ignore" silences a finding. The exit status is 0, or 1 if
--check found edits or warnings, or 2 if an input could not be used.
"""

import contextlib
import functools
import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence

from absl import flags

from tt_keras import files, presets
from tt_keras.correction import inputs, preset_choice, reports
from tt_keras.correction.accounts import SILENCED, Account
from tt_keras.correction.analysis import analyzers, logs
from tt_keras.correction.corrector import Corrector, Listing
from tt_keras.correction.mending.run import Run
from tt_keras.correction.reports import page, sarif, terminal
from tt_keras.correction.verify import scratch, trials
from tt_keras.errors import InputError
from tt_keras.frontends import registry
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.inference.result_cache import ResultCache
from tt_keras.store.model_folder import ModelFolder
from tt_keras.system import git
from tt_keras.system.build import Build
from tt_keras.system.selection import Selection
from tt_keras.tools import cli, model_flags
from tt_keras.trees.drawing import visible

_COMMAND = cli.Command("tt-correct", __doc__, takes_paths=True)
FLAGS = _COMMAND.flags
model_flags.define(FLAGS)
flags.DEFINE_enum(
    "format", "diff", ["diff", "text", "json", "sarif", "html"], "What to print.", FLAGS
)
flags.DEFINE_enum("color", "auto", ["auto", "always", "never"], "Colour the diff.", FLAGS)
flags.DEFINE_bool("in_place", False, "Also rewrite the files.", FLAGS)
flags.DEFINE_bool("check", False, "Exit with status 1 if there are edits or warnings.", FLAGS)
flags.DEFINE_bool("strict", False, "Exit with status 2 if anything was skipped.", FLAGS)
flags.DEFINE_bool("no_cache", False, "Neither use nor keep the results of other runs.", FLAGS)
flags.DEFINE_multi_string("warnings", [], "A log or SARIF file to repair, or -. Repeatable.", FLAGS)
flags.DEFINE_multi_enum(
    "analyzer", [], [*analyzers.NAMES, "auto"], "Run it, and repair what it reports.", FLAGS
)
flags.DEFINE_float("analyzer_timeout", 300.0, "The seconds for it on one file.", 0.001, None, FLAGS)
flags.DEFINE_multi_string("exclude", [], "A pattern as in .gitignore. Repeatable.", FLAGS)
flags.DEFINE_string("since", None, "Only the functions that changed since this revision.", FLAGS)
flags.DEFINE_string(
    "verify",
    None,
    "Keep only repairs with which this passes. The file is {}, or comes last, except for make.",
    FLAGS,
)
flags.DEFINE_float("verify_timeout", 60.0, "The seconds for one run of it.", 0.001, None, FLAGS)
flags.DEFINE_integer(
    "candidates", 10, "The repairs, and the files without one, to try.", 1, 1024, FLAGS
)
flags.DEFINE_string("project", None, "What to copy for it, if not this repository.", FLAGS)
flags.DEFINE_bool("tokenized", False, "For English: a sentence a line, with spaced tokens.", FLAGS)
flags.DEFINE_multi_string("include", [], "For an analyzer or Clang: a folder of headers.", FLAGS)
flags.DEFINE_multi_string("define", [], "For those: NAME or NAME=value.", FLAGS)
flags.DEFINE_string("compile_commands", None, "For those: that file, or its folder.", FLAGS)


def main(named: list[str]) -> int:
    named, errors = _checked(named), []

    def fail(error: object) -> None:
        _note(error)
        errors.append(str(error))

    load = functools.cache(_load)
    is_warned = bool(FLAGS.warnings or FLAGS.analyzer)
    reader = _warning_reader() if is_warned else None
    wanted: Callable[[str], bool]
    if reader:
        wanted = registry.lookup(reader.config.data).is_for
    elif FLAGS.model or FLAGS.server:
        wanted = load(FLAGS.model).language.is_for
    else:
        wanted = preset_choice.code_filter()
    paths = inputs.listed(named, wanted, Selection(FLAGS.exclude), _note, fail)
    if since := git.Since(FLAGS.since, named) if FLAGS.since else None:
        paths = [path for path in paths if not os.path.exists(path) or since.has_changed(path)]
    listing: Listing = "all" if FLAGS.verify else "others" if FLAGS.format == "html" else "best"
    # As a filter, the command must not swallow what it cannot correct.
    unread = sys.stdout.buffer if FLAGS.format == "text" else None
    found: Iterable[reports.FileReport]
    unplaced: list[Account] = []
    if reader:
        found, unplaced = _mended(reader, paths, named, fail)
    else:
        job = inputs.Job(_model_for, load, listing, since, unread)
        found = inputs.correct_files(paths, job, fail)

    has_folder = any(map(os.path.isdir, named))
    kept, count = [], 0
    for report in _verified(paths, found) if FLAGS.verify else found:
        _show(
            report, named, fail, (has_folder or FLAGS.check or bool(FLAGS.verify)) and not is_warned
        )
        count, correction = count + 1, report.correction
        if FLAGS.format == "json" or correction.findings or correction.notes or correction.accounts:
            kept.append(report)
    accounts = reports.accounts_of(kept, unplaced)
    for line in terminal.account_lines(accounts) if FLAGS.format in ("diff", "text") else ():
        print(line, file=sys.stderr)
    summary = terminal.summary(kept, len(paths) if is_warned else count, len(errors), unplaced)
    if FLAGS.strict and any(report.skipped for report in kept):
        fail("--strict: not everything could be checked")
    if FLAGS.format == "json":
        listed = [report.to_json() for report in kept]
        others = {"warnings": [account.to_json() for account in unplaced]} if is_warned else {}
        print(
            json.dumps(
                {"version": reports.JSON_VERSION, "files": listed, "errors": errors, **others}
            )
        )
    elif FLAGS.format == "sarif":
        print(json.dumps(sarif.log(kept, errors, unplaced)))
    elif FLAGS.format == "html":
        print(page.page(kept, summary, errors, unplaced), end="")
    if has_folder or is_warned:
        _note(summary)
    # A warning about a file that exists, and that the user has left out, is none of this check's.
    remains = any(not os.path.exists(a.warning.path) for a in unplaced)
    remains |= any(a.reason != SILENCED for r in kept for a in r.correction.accounts)
    edited = remains or any(report.correction.edits for report in kept)
    return cli.BAD_INPUT if errors else cli.FOUND_EDITS if FLAGS.check and edited else cli.DONE


def _note(message: object) -> None:
    _COMMAND.note(visible(str(message)))


def _checked(named: list[str]) -> list[str]:
    if FLAGS.warnings or FLAGS.analyzer:
        named = named or ["."]
        if files.STDIN in named:
            raise InputError("warnings are repaired in files, not in standard input")
        if FLAGS.tokenized:
            raise InputError("only a model of prose takes tokenised text")
    for name in ("analyzer_timeout", *(("define", "compile_commands") if FLAGS.warnings else ())):
        if FLAGS[name].present and not FLAGS.analyzer:
            raise InputError(f"--{name} goes with --analyzer")
    if not named and not FLAGS.since and sys.stdin.isatty():
        raise InputError("name a file or a folder. See tt-correct --help.")
    named = named or ["." if FLAGS.since else files.STDIN]
    for name in ("since", "verify"):
        if FLAGS[name].value == "":
            raise InputError(f"--{name} is empty")
    for name in ("in_place", "since", "verify"):
        if FLAGS[name].value and files.STDIN in named:
            raise InputError(f"--{name} needs files, not standard input")
    for name in ("verify_timeout", "candidates", "project"):
        if FLAGS[name].present and not FLAGS.verify:
            raise InputError(f"--{name} goes with --verify")
    if FLAGS.format == "text" and (len(named) > 1 or os.path.isdir(named[0])):
        raise InputError("--format=text prints one file. For several, use diff or json.")
    if FLAGS.format == "text" and (FLAGS.since or FLAGS.exclude):
        raise InputError("--format=text always prints its file: leave out --since and --exclude")
    return named


def _load_decoder(model: str | None, min_beam_size: int = 1) -> TreeDecoder:
    cache = None if FLAGS.no_cache else ResultCache.of_user()
    return model_flags.load_decoder(FLAGS, model, min_beam_size, True, cache)


def _load(model: str | None) -> Corrector:
    given = FLAGS.include, FLAGS.define, FLAGS.compile_commands
    decoder = _load_decoder(model, FLAGS.candidates if FLAGS.verify else 1)
    return Corrector(decoder, Build(*given) if any(given) else None, FLAGS.tokenized)


def _warning_reader() -> TreeDecoder:
    """Opens the model for warnings. A preset that reads none hands over to one that does."""
    model = FLAGS.model
    if not FLAGS.server and (not model or model in presets.folders()):
        language = registry.lookup(ModelFolder.open(model).config.data) if model else None
        model = preset_choice.for_language(language, reads_warnings=True).name
    decoder = _load_decoder(model)
    language = registry.lookup(decoder.config.data)
    if not language.reads_warnings(decoder.vocabulary):
        raise InputError(
            f"{model or FLAGS.server}: this model was not trained to read warnings. Leave it out, "
            f"or fine-tune {preset_choice.for_language(language, reads_warnings=True).name}."
        )
    return decoder


def _mended(
    decoder: TreeDecoder, paths: list[str], named: list[str], fail: Callable[[object], None]
) -> tuple[list[reports.FileReport], list[Account]]:
    chosen = analyzers.choose(FLAGS.analyzer)
    warnings = [warning for log in FLAGS.warnings for warning in logs.read(log)]
    for path in (path for path in paths if not os.path.isfile(path)):
        fail(f"{path}: No such file or directory")
    paths = list(filter(os.path.isfile, paths))
    run = Run(
        paths, decoder, project=registry.lookup(decoder.config.data).project(paths, FLAGS.include)
    )
    with cli.stopping_on_sigterm():
        if chosen:
            build = Build(FLAGS.include, FLAGS.define, FLAGS.compile_commands)
            run.analyze(chosen, build, FLAGS.analyzer_timeout, named)
        run.report(warnings)
        mended = run.finish()
    for error in mended.errors:
        fail(error)
    if chosen and paths and not mended.analyzed:
        fail("no file could be analyzed")
    found = [reports.FileReport(*file) for file in mended.files]
    if FLAGS.format == "text" and paths and not found and not mended.errors:
        sys.stdout.buffer.write(files.read_bytes(paths[0]))
    return found, mended.unplaced


def _model_for(path: str) -> str | None:
    if FLAGS.model or FLAGS.server:
        return FLAGS.model or None
    model = preset_choice.for_file(path)
    if not model and (path == files.STDIN or os.path.exists(path)):
        raise InputError(
            f"{files.display_name(path)}: no preset goes with this name. Give --model."
        )
    return model


def _verified(paths: list[str], found: Iterable[reports.FileReport]) -> list[reports.FileReport]:
    command = scratch.parse_command(FLAGS.verify)
    with contextlib.ExitStack() as stack:
        stack.enter_context(cli.stopping_on_sigterm())
        project = FLAGS.project or git.root_of(".") or "."
        copy = stack.enter_context(scratch.Scratch(project, command, FLAGS.verify_timeout))
        for path in paths:
            copy.check_inside(path)
        floor = FLAGS.min_confidence or 0.0
        return trials.verified(list(found), copy, FLAGS.candidates, floor, _note, FLAGS.strict)


def _show(
    report: reports.FileReport, named: list[str], fail: Callable[[object], None], listed: bool
) -> None:
    """Prints what can be said of one file, and rewrites it if asked to."""
    for line, kind, message in report.correction.notes:
        # A folder may well hold a header that is nothing but macros.
        tell = fail if kind == "unparsable" and report.path in named else _note
        tell(f"{files.display_name(report.path)}:{line}: {message}")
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
