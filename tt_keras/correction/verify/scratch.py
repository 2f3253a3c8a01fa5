"""A user's command, and the copy of their project that it runs in."""

import contextlib
import os
import pathlib
import re
import shlex
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator

from tt_keras import files
from tt_keras.errors import InputError
from tt_keras.system import git, processes

FILE = "{}"
MAX_BYTES, MAX_FILES = 5_000_000_000, 200_000
MAX_OUTPUT_BYTES = 16_000_000
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[;&|<>$`*\n]|^\s*\w+=")
_ADVICE = """Put it in a script, or write: sh -c 'gcc "$1" && ./a.out' sh"""
# These would take a file's name for a target, and build nothing.
_BUILD_TOOLS = ("make", "gmake", "ninja", "cmake", "ctest", "meson")
_OPTION_WITH_PATH = re.compile(r"(-[A-Za-z]+|[-\w]+=)(/.*)", re.DOTALL)
# File times tick every few milliseconds, and make must see each version as newer than its build.
_TICK_SECONDS = 0.02


def parse_command(text: str) -> list[str]:
    """Splits a command as a shell would. The file takes the place of `{}`, or else comes last.

    A build tool gets no name that it did not ask for.
    """
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise InputError(f"--verify: {str(error).lower()}") from None
    if not words:
        raise InputError("--verify: expected a command")
    if syntax := _SHELL_SYNTAX.search(_QUOTED.sub("", text.strip())):
        raise InputError(f"--verify runs no shell, so '{syntax[0]}' would not work. {_ADVICE}")
    if any(FILE in word and word != FILE for word in words):
        raise InputError(f"--verify: {FILE} must be an argument by itself. {_ADVICE}")
    return words if FILE in words or os.path.basename(words[0]) in _BUILD_TOOLS else [*words, FILE]


class Scratch(contextlib.ExitStack):
    """One copy of a project, without `.git`, made at its first use. Use it in a `with`.

    Args:
        project: The folder to copy.
        command: From `parse_command`. It runs in the copy of the current folder.
        seconds: The time for one run.

    Attributes:
        takes_name: Whether the command is given a file's name.
        is_verbose: Whether it has printed more than `MAX_OUTPUT_BYTES`. From then on, only the end
            of its output is kept.
    """

    def __init__(self, project: files.PathLike, command: list[str], seconds: float) -> None:
        super().__init__()
        self._project, self._command = pathlib.Path(project).resolve(), command
        self._seconds, self.takes_name, self.is_verbose = seconds, FILE in command, False
        self._copy: pathlib.Path | None = None
        if not self._project.is_dir():
            raise InputError(f"{project}: not a folder")
        here = pathlib.Path.cwd()
        self._start = here if here.is_relative_to(self._project) else self._project
        program = os.path.join(self._start, command[0]) if os.sep in command[0] else command[0]
        if command[0] != FILE and not shutil.which(program):
            raise InputError(f"--verify: '{program}' is not a program that can be run")
        self._entries = list(self._list())

    @property
    def folder(self) -> pathlib.Path:
        """The folder of the copy in which the command runs."""
        return self._twin(self._start)

    def check_inside(self, path: str) -> None:
        """Refuses a file that the copy would not hold."""
        if not pathlib.Path(path).resolve().is_relative_to(self._project):
            raise InputError(f"{path}: outside {self._project}. Name its project with --project.")

    def write(self, path: str, data: bytes) -> None:
        """Sets the content of a project's file in the copy."""
        self.check_inside(path)
        target = self._twin(pathlib.Path(path).resolve())
        if not target.resolve().is_relative_to(self._twin(self._project)):
            raise InputError(f"{path}: the command replaced it by a link that leaves the copy")
        if not target.is_file() or files.read_bytes(target) != data:
            time.sleep(_TICK_SECONDS)
            files.write_bytes(target, data)

    def run(self, path: str) -> processes.Outcome:
        """Runs the command, with the name of a project's file as an argument."""
        name = os.path.relpath(os.path.realpath(path), self._start)
        # Without this, a name could pass for an option, or for a variable of make.
        name = name if re.match(r"[^-@+][^=]*$", name) and self._command[0] != FILE else f"./{name}"
        command = [name if word == FILE else self._in_copy(word) for word in self._command]
        # Python would take a file of the same size and second for the one that it has compiled.
        variables = {"PYTHONDONTWRITEBYTECODE": "1", **dict.fromkeys(git.OF_A_HOOK)}
        limits = processes.Limits(self._seconds, 0, 0 if self.is_verbose else MAX_OUTPUT_BYTES)
        outcome = processes.run(command, self.folder, limits, variables=variables)
        if 0 < limits.output_bytes < len(outcome.output):
            # The limit has ended the command, but printing much is no failure.
            self.is_verbose = True
            return self.run(path)
        return outcome

    def _in_copy(self, word: str) -> str:
        """A full path, of a script or after an option, must not lead to the real project."""
        if option := _OPTION_WITH_PATH.fullmatch(word):
            return option[1] + self._in_copy(option[2])
        folder, name = os.path.split(word)
        for path in (
            pathlib.Path(os.path.realpath(folder), name),
            pathlib.Path(os.path.realpath(word)),
        ):
            if os.path.isabs(word) and path.is_relative_to(self._project):
                return os.fspath(self._twin(path))
        return word

    def _list(self) -> Iterator[pathlib.Path]:
        total, count = 0, 0
        for parent, folders, names in os.walk(self._project):
            folders[:] = [name for name in folders if name != ".git"]
            for path in (pathlib.Path(parent, n) for n in (*folders, *names) if n != ".git"):
                with files.located(path):
                    total, count = total + path.lstat().st_size, count + 1
                if total > MAX_BYTES or count > MAX_FILES:
                    raise InputError(
                        f"{self._project}: too large to copy, at more than {MAX_BYTES:,} bytes or "
                        f"{MAX_FILES:,} files. Name a smaller --project."
                    )
                yield path

    def _twin(self, path: pathlib.Path) -> pathlib.Path:
        if self._copy is None:
            scratch = self.enter_context(tempfile.TemporaryDirectory(prefix="tt-correct-"))
            self._copy = pathlib.Path(scratch).resolve() / (self._project.name or "project")
            self._copy.mkdir()
            for entry in self._entries:
                # What we may not read, the command could not read either.
                with files.located(entry), contextlib.suppress(FileNotFoundError, PermissionError):
                    self._bring(entry)
        return self._copy / path.relative_to(self._project)

    def _bring(self, path: pathlib.Path) -> None:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            # A link into the project must lead to the copy, and any other to where it led.
            target = pathlib.Path(os.path.realpath(path))
            inside = target.is_relative_to(self._project)
            self._twin(path).symlink_to(self._twin(target) if inside else target)
        elif stat.S_ISDIR(mode):
            self._twin(path).mkdir()
        elif stat.S_ISREG(mode):
            shutil.copy2(path, self._twin(path))
