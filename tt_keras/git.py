"""Asks git about a repository. Nothing here changes one."""

import contextlib
import functools
import os
import pathlib
import subprocess

from tt_keras import files
from tt_keras.errors import InputError


def root_of(path: files.PathLike) -> pathlib.Path | None:
    """Returns the top of the work tree that holds a path, if any. This needs no git."""
    full = pathlib.Path(os.path.abspath(path))
    return next((place for place in (full, *full.parents) if os.path.exists(place / ".git")), None)


def ask(folder: files.PathLike, *arguments: str, stdin: bytes = b"") -> bytes:
    """Returns what a git command prints.

    Raises:
        InputError: It failed, or git is not installed.
    """
    command = ["git", "-C", os.fspath(folder), *arguments]
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    except FileNotFoundError:
        raise InputError("this needs git, which is not installed") from None
    if done.returncode:
        reason = [*done.stderr.decode(errors="replace").strip().splitlines(), "failed"][0]
        raise InputError(f"{folder}: git: {reason.removeprefix('fatal: ')}")
    return done.stdout


def commit_of(folder: files.PathLike, revision: str) -> str:
    """Returns the commit that a user's name for one stands for."""
    ask(folder, "rev-parse", "--git-dir")
    try:
        found = ask(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except InputError:
        raise InputError(f"{folder}: '{revision}' names no commit here") from None
    return found.decode().strip()


class Since:
    """What has changed in work trees since they parted from a revision, committed or not."""

    def __init__(self, revision: str) -> None:
        self._revision = revision
        self._changes = functools.cache(self._find_changes)

    def has_changed(self, path: str) -> bool:
        """Says whether a file is new or differs. One that git ignores has not changed."""
        root, name = self._place(path)
        return name in self._changes(root)

    def earlier(self, path: str) -> bytes:
        """Returns a changed file as it was, under whatever name. A new file was empty."""
        root, name = self._place(path)
        blob = self._changes(root)[name]
        return ask(root, "cat-file", "blob", blob) if blob.strip("0") else b""

    def _place(self, path: str) -> tuple[pathlib.Path, bytes]:
        real = pathlib.Path(path).resolve()
        if (root := root_of(real)) is None:
            raise InputError(f"{path}: --since needs files in a git repository")
        return root, os.fsencode(real.relative_to(root).as_posix())

    def _find_changes(self, root: pathlib.Path) -> dict[bytes, str]:
        """Maps each changed file to its earlier blob."""
        commit = commit_of(root, self._revision)
        # A shallow clone may hold both commits, and nothing that joins them.
        with contextlib.suppress(InputError):
            commit = ask(root, "merge-base", commit, "HEAD").decode().strip()
        new = ask(root, "ls-files", "-z", "--others", "--exclude-standard").split(b"\0")[:-1]
        changes = dict.fromkeys(new, "")
        options = "--raw", "-z", "--no-abbrev", "--find-renames", "--ignore-submodules"
        fields = iter(ask(root, "diff", *options, commit, "--").split(b"\0")[:-1])
        for header in fields:
            *_, blob, _, status = header.decode().split()
            names = [next(fields) for _ in range(1 + (status[0] in "RC"))]
            changes[names[-1]] = blob
        return changes
