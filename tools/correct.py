"""Corrects files, folders or standard input, and prints the changes as a diff.

Usage: tt-correct [--model=c | --server=URL] [--format=diff|text|json]
                  [--in_place] [--check] [PATH...]

Without --model, each file's extension picks the preset. In a folder, only code is corrected, and
hidden files and symbolic links are passed over. Without a path, or for -, standard input is read.
The exit status is 0, or 1 if --check found edits, or 2 if an input could not be used.
"""

import functools
import itertools
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

from absl import flags
from tt_keras.tools import cli, model_flags

from tt_keras import files, reports
from tt_keras.corrector import MAX_TEXT_LENGTH, Corrector
from tt_keras.errors import InputError
from tt_keras.frontends import registry
from tt_keras.frontends.clang.build import Build

_COMMAND = cli.Command("tt-correct", __doc__, takes_paths=True)
FLAGS = _COMMAND.flags
model_flags.define(FLAGS)
flags.DEFINE_enum("format", "diff", ["diff", "text", "json"], "What to print.", FLAGS)
flags.DEFINE_bool("in_place", False, "Also rewrite the files.", FLAGS)
flags.DEFINE_bool("check", False, "Exit with status 1 if there are edits.", FLAGS)
flags.DEFINE_bool("tokenized", False, "For English: a sentence a line, with spaced tokens.", FLAGS)
flags.DEFINE_multi_string("include", [], "For a Clang model: a folder of headers.", FLAGS)
flags.DEFINE_multi_string("define", [], "For a Clang model: NAME or NAME=value.", FLAGS)
flags.DEFINE_string("compile_commands", None, "For a Clang model: that file, or its folder.", FLAGS)

_FILES_PER_BATCH = 32


def main(named: list[str]) -> int:
    if not named and sys.stdin.isatty():
        raise InputError("name a file or a folder. See tt-correct --help.")
    named = named or [files.STDIN]
    if FLAGS.in_place and files.STDIN in named:
        raise InputError("--in_place needs files, not standard input")
    if FLAGS.format == "text" and (len(named) > 1 or os.path.isdir(named[0])):
        raise InputError("--format=text prints one file. For several, use diff or json.")
    given = FLAGS.include, FLAGS.define, FLAGS.compile_commands
    build = Build(*given) if any(given) else None
    load = functools.cache(
        lambda model: Corrector(model_flags.load_decoder(FLAGS, model), build, FLAGS.tokenized)
    )
    chosen = FLAGS.model or FLAGS.server
    front_ends = [load(FLAGS.model).front_end] if chosen else ["c"]
    errors: list[str] = []

    def fail(error: object) -> None:
        _COMMAND.note(error)
        errors.append(str(error))

    listed, edited = [], False
    for report in _correct(_expand(named, front_ends, fail), load, fail):
        for line, kind, message in report.correction.notes:
            # A folder may well hold a header that is nothing but macros.
            tell = fail if kind == "unparsable" and report.path in named else _COMMAND.note
            tell(f"{files.display_name(report.path)}:{line}: {message}")
        edited |= bool(report.correction.edits)
        if FLAGS.format == "json":
            listed.append(report.to_json())
        else:
            sys.stdout.buffer.write(report.diff() if FLAGS.format == "diff" else report.corrected)
            sys.stdout.buffer.flush()
        if FLAGS.in_place and report.correction.edits:
            try:
                _rewrite(report)
            except InputError as error:
                fail(error)
    if FLAGS.format == "json":
        print(json.dumps({"version": reports.JSON_VERSION, "files": listed, "errors": errors}))
    return cli.BAD_INPUT if errors else cli.FOUND_EDITS if FLAGS.check and edited else cli.DONE


def _expand(named: list[str], front_ends: list[str], fail: Callable[[object], None]) -> list[str]:
    """Replaces each folder by the code in it, and lists each file once."""
    paths: dict[str, str] = {}
    for name in named:
        found = [name]
        if os.path.isdir(name):
            walked = files.walk(name, fail)
            found = [
                path for path in walked if any(registry.reads(kind, path) for kind in front_ends)
            ]
            if not found:
                _COMMAND.note(f"{name}: holds no code to correct")
        for path in found:
            paths.setdefault(os.path.realpath(path), path)
    return list(paths.values())


def _correct(
    paths: Iterable[str], load: Callable[[str | None], Corrector], fail: Callable[[object], None]
) -> Iterator[reports.FileReport]:
    def readable() -> Iterator[tuple[str | None, str, str, files.Encoding]]:
        for path in paths:
            try:
                chosen = FLAGS.model or FLAGS.server
                model = FLAGS.model if chosen else registry.front_end_for(path)
                if not (chosen or model) and (path == files.STDIN or os.path.exists(path)):
                    raise InputError(
                        f"{files.display_name(path)}: no preset goes with this name. Give --model."
                    )
                yield (model, path, *_read(path))
            except InputError as error:
                fail(error)

    for model, group in itertools.groupby(readable(), key=lambda entry: entry[0]):
        while batch := list(itertools.islice(group, _FILES_PER_BATCH)):
            _, names, texts, encodings = zip(*batch, strict=True)
            corrections = load(model).correct_all(texts, names)
            yield from map(reports.FileReport, names, texts, encodings, corrections)


def _read(path: str) -> tuple[str, files.Encoding]:
    with files.located(path), files.opened(path) as file:
        data = file.read(MAX_TEXT_LENGTH + 1)
        try:
            if len(data) > MAX_TEXT_LENGTH:
                raise InputError(f"larger than the limit of {MAX_TEXT_LENGTH:,} bytes")
            return files.decode(data)
        except InputError:
            # As a filter, the command must not swallow what it cannot correct.
            if FLAGS.format == "text":
                sys.stdout.buffer.write(data)
                shutil.copyfileobj(file, sys.stdout.buffer)
            raise


def _rewrite(report: reports.FileReport) -> None:
    if files.read_bytes(report.path) != report.original:
        raise InputError(f"{report.path}: changed while it was being corrected, so not rewritten")
    files.write_bytes(report.path, report.corrected)


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
