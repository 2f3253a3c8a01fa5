"""A project's settings: `tt-correct.toml`, or `[tool.tt-correct]` in `pyproject.toml`."""

import dataclasses
import difflib
import functools
import os
import pathlib
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any

from tt_keras import config, files, presets
from tt_keras.checkers.preferences import DIALECTS, Preferences
from tt_keras.correction import preset_choice
from tt_keras.correction.analysis import analyzers
from tt_keras.errors import InputError
from tt_keras.system import git
from tt_keras.system.build import Build

FILE, WORDS, BASELINE = "tt-correct.toml", "tt-correct.words", "tt-correct.baseline"
_PYPROJECT, _TABLE = "pyproject.toml", "tt-correct"
NAMES = (FILE, _PYPROJECT, WORDS, BASELINE)
# These run a command, or load a graph, that someone else may have written.
_NEED_TRUST = ("models", "verify")
_PATHS = ("include", "compile_commands", "words_file", "baseline", "models")


@dataclasses.dataclass(frozen=True)
class Settings:
    """`docs/settings.md` explains each key. Paths are in full.

    Attributes:
        folder: The top of the project, from which patterns count.
        withheld: The keys that were passed over, because the user has not trusted the project.
        min_confidence: Each front end's threshold, or under the empty name that of all.
        on_failure: For some functions, the statement that meets their failure.
    """

    folder: pathlib.Path
    withheld: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    ignore_rules: tuple[str, ...] = ()
    min_confidence: tuple[tuple[str, float], ...] = ()
    baseline: str = ""
    encoding: str = ""
    analyzers: tuple[str, ...] = ()
    compile_commands: str = ""
    include: tuple[str, ...] = ()
    define: tuple[str, ...] = ()
    on_failure: tuple[tuple[str, str], ...] = ()
    prose: bool = False
    comments: bool = False
    dialect: str = ""
    words: tuple[str, ...] = ()
    words_file: str = ""
    models: tuple[str, ...] = ()
    verify: str = ""
    suggestions: bool = False

    @functools.cached_property
    def build(self) -> Build:
        """How its files are compiled."""
        return Build(self.include, self.define, self.compile_commands or None)

    @property
    def silenced(self) -> frozenset[str]:
        """The rules that are off."""
        unlisted = (name for name in preset_choice.rules() if self.rules and name not in self.rules)
        return frozenset([*unlisted, *self.ignore_rules])

    def preferences(self, front_end: str) -> Preferences:
        """Returns what they ask of a model with this front end."""
        thresholds = dict(self.min_confidence)
        threshold = thresholds.get(front_end, thresholds.get(""))
        of_prose = frozenset(self.words), self.dialect, self.comments
        return Preferences(self.silenced, *of_prose, threshold, self.suggestions)


_KEYS = {field.name: field.default for field in dataclasses.fields(Settings)[2:]}


def find(start: files.PathLike, is_trusted: bool = False) -> Settings:
    """Returns the settings of the nearest folder that has any, from this one upward.

    Without any, the top is the nearest folder with a baseline or words, or that of the repository.
    """
    start = pathlib.Path(os.path.abspath(start))
    folders = (start, *start.parents)
    for folder in folders:
        for path in (folder / FILE, folder / _PYPROJECT):
            if (table := _table(path)) is not None:
                with files.located(path):
                    return _settings(folder, table, is_trusted or _is_listed(folder))
    marked = (x for x in folders if os.path.isfile(x / WORDS) or os.path.isfile(x / BASELINE))
    return _settings(next(marked, git.root_of(start) or start), {}, False)


def trusted_list() -> pathlib.Path:
    """Returns the file in which a user lists trusted folders, one a line."""
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return pathlib.Path(base, "tt-keras", "trusted")


def words_in(path: files.PathLike) -> tuple[str, ...]:
    """Reads a list of accepted words, in which `#` starts a comment."""
    return tuple(x for line in files.read_lines(path) for x in line.partition("#")[0].split())


def check_names(what: str, names: Iterable[str], known: Iterable[str]) -> None:
    """Refuses a name that is not known, and offers the nearest one."""
    known = list(known)
    for name in (name for name in names if name not in known):
        (nearest,) = difflib.get_close_matches(name, known, n=1, cutoff=0)
        raise InputError(f"unknown {what} '{name}'. Did you mean '{nearest}'?")


def _table(path: pathlib.Path) -> Mapping[str, Any] | None:
    # A broken pyproject.toml that does not name us is none of our business.
    if not os.path.isfile(path) or not (
        path.name == FILE or b"tt-correct" in files.read_bytes(path)
    ):
        return None
    try:
        found = tomllib.loads(files.read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    if path.name == FILE:
        return found
    tools = found.get("tool", {})
    table = tools.get(_TABLE) if isinstance(tools, dict) else tools
    if not isinstance(table, dict | None):
        raise InputError(f"{path}: expected a table [tool.{_TABLE}]")
    return table


def _is_listed(folder: pathlib.Path) -> bool:
    lines = files.read_lines(trusted_list()) if trusted_list().is_file() else []
    listed = (pathlib.Path(line.strip()).expanduser() for line in lines)
    return any(x.is_absolute() and folder.resolve().is_relative_to(x.resolve()) for x in listed)


def _settings(folder: pathlib.Path, table: Mapping[str, Any], is_trusted: bool) -> Settings:
    check_names("key", table, _KEYS)
    values = {"baseline": BASELINE, "words_file": WORDS}
    found: dict[str, Any] = values | {key: _checked(key, value) for key, value in table.items()}
    # Listing the rules means importing every front end.
    if named := (*found.get("rules", ()), *found.get("ignore_rules", ())):
        check_names("rule", named, preset_choice.rules())
    check_names("analyzer", found.get("analyzers", ()), (*analyzers.NAMES, "auto"))
    check_names("dialect", filter(None, [found.get("dialect")]), DIALECTS)
    if found.get("encoding"):
        files.codec_named(found["encoding"])
    withheld = tuple(key for key in _NEED_TRUST if not is_trusted and found.pop(key, None))
    for key in found.keys() & _PATHS:
        found[key] = _in_full(folder, key, found[key])
    for key in values:
        # We write to these, so a stranger's project must not aim them at the user's other files.
        if not pathlib.Path(found[key]).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{key} must lie in {folder}")
    if "words_file" in table or os.path.isfile(found["words_file"]):
        found["words"] = (*found.get("words", ()), *words_in(found["words_file"]))
    return Settings(folder, withheld, **found)


def _in_full(folder: pathlib.Path, key: str, value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(_in_full(folder, key, one) for one in value)
    return (
        value
        if not value
        or (key == "models" and (value in presets.folders() or value.startswith("hf://")))
        else str(folder / value)
    )


def _checked(key: str, value: Any) -> Any:
    if key == "min_confidence":
        table = value if isinstance(value, dict) else {"": value}
        check_names("front end", filter(None, table), config.FRONT_ENDS)
        if not all(type(x) in (int, float) and 0 <= x <= 1 for x in table.values()):
            raise InputError(f"{key} must be from 0 to 1, or a table such as {{ c = 0.8 }}")
        return tuple(table.items())
    if key == "on_failure":
        if not (isinstance(value, dict) and all(isinstance(x, str) for x in value.values())):
            raise InputError(f'{key} must be a table such as {{ malloc = "die_no_memory()" }}')
        return tuple(value.items())
    if isinstance(_KEYS[key], tuple):
        if not (isinstance(value, list) and all(isinstance(one, str) for one in value)):
            raise InputError(f'{key} must be a list of strings, such as ["a", "b"]')
        return tuple(value)
    if type(value) is not type(_KEYS[key]):
        raise InputError(f"{key} must be {'a string' if _KEYS[key] == '' else 'true or false'}")
    return value
