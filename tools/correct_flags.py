"""The flags of `tt-correct`."""

import os
import sys

from absl import flags

from tt_keras import files
from tt_keras.correction import settings
from tt_keras.errors import InputError
from tt_keras.tools import model_flags, settings_flags

_EXCLUSIVE = {
    "interactive": ("format", "check", "in_place", "update_baseline"),
    "update_baseline": ("format", "check", "in_place", "since"),
}


def define(values: flags.FlagValues) -> None:
    """Adds them all."""
    model_flags.define(values)
    settings_flags.define(values)
    flags.DEFINE_enum(
        "format", "diff", ["diff", "text", "json", "sarif", "html"], "What to print.", values
    )
    flags.DEFINE_enum("color", "auto", ["auto", "always", "never"], "Colour the diff.", values)
    flags.DEFINE_bool("in_place", False, "Also rewrite the files.", values)
    flags.DEFINE_bool("check", False, "Exit with status 1 if there are edits or warnings.", values)
    flags.DEFINE_bool("strict", False, "Exit with status 2 if anything was skipped.", values)
    flags.DEFINE_bool("no_cache", False, "Neither use nor keep the results of other runs.", values)
    flags.DEFINE_multi_string(
        "warnings", [], "A log or SARIF file to repair, or -. Repeatable.", values
    )
    flags.DEFINE_float(
        "analyzer_timeout", 300.0, "The seconds for it on one file.", 0.001, None, values
    )
    flags.DEFINE_multi_string("exclude", [], "A pattern as in .gitignore. Repeatable.", values)
    flags.DEFINE_string("since", None, "Only what has changed since this revision.", values)
    flags.DEFINE_string(
        "verify",
        None,
        "Keep only repairs with which this passes. The file is {}, or comes last, except for make.",
        values,
    )
    flags.DEFINE_float(
        "verify_timeout", 60.0, "The seconds for one run of it.", 0.001, None, values
    )
    flags.DEFINE_integer(
        "candidates", 10, "The repairs, and the files without one, to try.", 1, 1024, values
    )
    flags.DEFINE_string("project", None, "What to copy for it, if not this repository.", values)
    flags.DEFINE_bool(
        "tokenized", False, "For English: a sentence a line, with spaced tokens.", values
    )
    flags.DEFINE_bool(
        "interactive", False, "Ask about each finding, and rewrite the files.", values
    )
    flags.DEFINE_bool("update_baseline", False, "Record today's findings in the baseline.", values)
    flags.DEFINE_bool("prose", False, "In a folder, correct the documents too.", values)
    flags.DEFINE_bool("lenient", False, "Treat named files as if they were in a folder.", values)


def is_warned(values: flags.FlagValues) -> bool:
    """Says whether the flags ask for repairs of warnings, and for nothing else."""
    return bool(values.warnings or set(values.analyzer) - {"none"})


def checked(values: flags.FlagValues, named: list[str]) -> list[str]:
    """Refuses flags that do not go together, and returns the paths to read."""
    if is_warned(values):
        named = named or ["."]
        if files.STDIN in named:
            raise InputError("warnings are repaired in files, not in standard input")
        if values.tokenized:
            raise InputError("only a model of prose takes tokenised text")
    has_analyzer = values.analyzer or (not values.warnings and settings.find(".").analyzers)
    for name in ("analyzer_timeout", *(("define", "compile_commands") if values.warnings else ())):
        if values[name].present and not has_analyzer:
            raise InputError(f"--{name} goes with --analyzer")
    if not named and not values.since and sys.stdin.isatty():
        raise InputError("name a file or a folder. See tt-correct --help.")
    named = named or ["." if values.since else files.STDIN]
    for name in ("since", "verify"):
        if values[name].value == "":
            raise InputError(f"--{name} is empty")
    for name in ("in_place", "since", "verify", "interactive", "update_baseline"):
        if values[name].value and files.STDIN in named:
            raise InputError(f"--{name} needs files, not standard input")
    for name in ("verify_timeout", "candidates", "project"):
        if values[name].present and not (values.verify or settings.find(".", values.trust).verify):
            raise InputError(f"--{name} goes with --verify")
    if values.format == "text" and (len(named) > 1 or os.path.isdir(named[0])):
        raise InputError("--format=text prints one file. For several, use diff or json.")
    if values.format == "text" and (values.since or values.exclude):
        raise InputError("--format=text always prints its file: leave out --since and --exclude")
    for name, others in _EXCLUSIVE.items():
        if values[name].value and (other := next((x for x in others if values[x].present), "")):
            raise InputError(f"--{name} does not go with --{other}")
    if values.baseline and not (values.update_baseline or os.path.isfile(values.baseline)):
        raise InputError(f"{values.baseline}: no such baseline. Make it with --update_baseline.")
    return named
