"""How a file is compiled: include paths, defines and `compile_commands.json`."""

import dataclasses
import functools
import json
import os
import pathlib
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tt_keras import files
from tt_keras.errors import InputError

# Only these are taken from a compile command. Others can load plug-ins or write files.
_WITH_PATH = ("-isystem", "-iquote", "-idirafter", "-include", "-I")
_WITH_VALUE = ("-std=", "-D", "-U", "-x")
_LANGUAGES = ("c", "c++", "c-header", "c++-header")
_CPP_SUFFIXES = (".C", ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".h++")


class Flags(NamedTuple):
    """How one file is compiled, in a form that suits any compiler and any working folder.

    Attributes:
        paths: Options such as `-I` and `-include`, each with its path in full.
        macros: Options such as `-DNAME=value` and `-UNAME`, in order.
        standard: Such as `gnu11`, or the empty string.
        is_cpp: Whether the file is C++.
    """

    paths: list[tuple[str, str]]
    macros: list[str]
    standard: str
    is_cpp: bool


@dataclasses.dataclass(frozen=True)
class Build:
    """What Clang needs to know to read a project's files.

    Attributes:
        include_paths: Folders to search for headers.
        defines: Macros, as `NAME` or `NAME=value`.
        compile_commands: A `compile_commands.json`, or its folder. A file that it lists gets its
            include paths, defines and language standard, before those above. An analyzer gets
            those of the nearest listed file for any other.
    """

    include_paths: Sequence[files.PathLike] = ()
    defines: Sequence[str] = ()
    compile_commands: files.PathLike | None = None

    def arguments(self, filename: str) -> list[str]:
        """Returns Clang's arguments for one file."""
        listed = self._listed.get(os.path.realpath(filename), [])
        return [*listed, *self._given(), *_built_in_headers()]

    def lists(self, filename: files.PathLike) -> bool | None:
        """Says whether the database has a command for a file, or None if there is no database."""
        if self.compile_commands is None:
            return None
        return os.path.realpath(filename) in self._listed

    def flags(self, filename: str) -> Flags:
        """Returns what an analyzer needs to know of one file."""
        paths, macros, standard, is_cpp = [], [], "", filename.endswith(_CPP_SUFFIXES)
        words = iter([*self._nearest_options(os.path.realpath(filename)), *self._given()])
        for word in words:
            if word in _WITH_PATH:
                paths.append((word, os.path.abspath(next(words, ""))))
            elif word.startswith("-I"):
                paths.append(("-I", os.path.abspath(word[2:])))
            # gcc hands `-D@name` on as two words, of which the second names a response file.
            elif re.match(r"-[DU][A-Za-z_$]", word):
                macros.append(word)
            elif re.fullmatch(r"-std=[\w+:]+|-ansi", word):
                standard = word.partition("=")[2] or ("c++98" if is_cpp else "c89")
            elif word.startswith("-x"):
                is_cpp = "++" in word
        return Flags(paths, macros, standard, is_cpp)

    def _nearest_options(self, path: str) -> list[str]:
        if path in self._listed or not self._listed:
            return self._listed.get(path, [])

        def is_alike(other: str) -> bool:
            is_cpp = other.endswith(_CPP_SUFFIXES) or "-xc++" in self._listed[other]
            return is_cpp == path.endswith(_CPP_SUFFIXES)

        nearest = max(self._listed, key=lambda x: (is_alike(x), len(os.path.commonpath([x, path]))))
        of_its_language = () if is_alike(nearest) else ("-x", "-std=", "-ansi")
        return [word for word in self._listed[nearest] if not word.startswith(of_its_language)]

    def _given(self) -> list[str]:
        return [
            *(f"-I{os.fspath(path) or os.curdir}" for path in self.include_paths),
            *(f"-D{define}" for define in self.defines),
        ]

    @functools.cached_property
    def _listed(self) -> dict[str, list[str]]:
        if self.compile_commands is None:
            return {}
        path = pathlib.Path(self.compile_commands)
        path = path / "compile_commands.json" if path.is_dir() else path
        try:
            entries = json.loads(files.read_text(path))
        except json.JSONDecodeError as error:
            raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
        if not isinstance(entries, list):
            raise InputError(f"{path}: expected a list of compile commands")
        listed: dict[str, list[str]] = {}
        for number, entry in enumerate(entries, 1):
            try:
                folder = path.parent / entry["directory"]
                words = (
                    entry["arguments"] if "arguments" in entry else shlex.split(entry["command"])
                )
                listed.setdefault(os.path.realpath(folder / entry["file"]), [*_kept(words, folder)])
            except (LookupError, TypeError, ValueError, AttributeError):
                raise InputError(
                    f"{path}: entry {number} needs a directory, a file, and a command or arguments"
                ) from None
        return listed


def _kept(words: Sequence[str], folder: pathlib.Path) -> Iterator[str]:
    if "++" in os.path.basename(words[0]) or any(re.match(r"-std=\w+\+\+", word) for word in words):
        yield "-xc++"
    rest = iter(words[1:])
    for word in rest:
        option = next((o for o in (*_WITH_PATH, *_WITH_VALUE) if word.startswith(o)), None)
        if word in ("-Xclang", "-include-pch"):
            next(rest, None)
        elif word == "-ansi":
            yield word
        elif option and (value := word.removeprefix(option) or next(rest, "")):
            if option == "-x" and value not in _LANGUAGES:
                continue
            yield from [option, str(folder / value)] if option in _WITH_PATH else [option + value]


@functools.cache
def _built_in_headers() -> list[str]:
    """libclang's wheel lacks `stddef.h` and the like, so they come from an installed compiler."""
    for compiler in filter(None, map(shutil.which, ("clang", "cc", "gcc"))):
        asked = subprocess.run([compiler, "-print-file-name=include"], capture_output=True)
        if os.path.isfile(os.path.join(folder := os.fsdecode(asked.stdout.strip()), "stddef.h")):
            return ["-idirafter", folder]
    return []
