"""The flags that override a project's settings, in `tt-correct` and `tt-lsp`."""

import dataclasses
from collections.abc import Callable
from typing import Any

from absl import flags

from tt_keras import files
from tt_keras.checkers.preferences import DIALECTS
from tt_keras.correction import preset_choice, settings
from tt_keras.correction.analysis import analyzers
from tt_keras.correction.settings import Settings

_PLAIN = "baseline comments compile_commands dialect encoding prose suggestions verify".split()
_LISTS = "define include rules".split()


def define(values: flags.FlagValues) -> None:
    """Adds those that both commands have."""
    names = [*analyzers.NAMES, "auto", "none"]
    flags.DEFINE_multi_enum("analyzer", [], names, "Run it, and repair what it reports.", values)
    flags.DEFINE_multi_string("include", [], "For an analyzer or Clang: headers' folder.", values)
    flags.DEFINE_multi_string("define", [], "For those: NAME or NAME=value.", values)
    flags.DEFINE_string("compile_commands", None, "For those: that file, or its folder.", values)
    flags.DEFINE_string("baseline", None, "Leave out the findings in this file.", values)
    flags.DEFINE_string("encoding", None, "That of files without a byte order mark.", values)
    flags.DEFINE_list("rules", None, "Report only these rules.", values)
    flags.DEFINE_list("ignore_rules", [], "Leave out these rules.", values)
    flags.DEFINE_bool("comments", False, "Correct the English of comments too.", values)
    flags.DEFINE_enum("dialect", None, DIALECTS, "Respell the other dialect's words.", values)
    flags.DEFINE_multi_string("words", [], "A file of words that are right. Repeatable.", values)
    flags.DEFINE_bool("suggestions", False, "Apply the suggestions, and not only fixes.", values)
    flags.DEFINE_bool("trust", False, "Let a project's settings name a model or a command.", values)


def overriding(values: flags.FlagValues) -> Callable[[Settings], Settings]:
    """Returns what applies the flags to settings. Lists of things to leave alone add up."""
    named = (*(values.rules or ()), *values.ignore_rules)
    settings.check_names("rule", named, preset_choice.rules() if named else ())
    if values.encoding:
        files.codec_named(values.encoding)
    words = tuple(word for path in values.words for word in settings.words_in(path))
    present = {name: values[name].value for name in values if values[name].present}
    given: dict[str, Any] = {name: present[name] for name in _PLAIN if name in present}
    given |= {name: tuple(present[name]) for name in _LISTS if name in present}
    if "min_confidence" in present or any("min_confidence=" in x for x in values.set):
        given["min_confidence"] = ()
    if values.analyzer or present.get("warnings"):
        given["analyzers"] = tuple(name for name in values.analyzer if name != "none")

    def adjusted(found: Settings) -> Settings:
        ignored = (*(() if values.rules else found.ignore_rules), *values.ignore_rules)
        return dataclasses.replace(found, **given, ignore_rules=ignored, words=found.words + words)

    return adjusted
