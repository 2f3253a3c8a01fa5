"""Asks git about a repository. Nothing here changes one."""

import contextlib
import os
import pathlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterable

from tt_keras import files
from tt_keras.errors import InputError

# git sets these for a hook, and they would override the folder that we ask about.
OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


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
    variables = {key: value for key, value in os.environ.items() if key not in OF_A_HOOK}
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=variables, check=False)
    except FileNotFoundError:
        raise InputError("this needs git, which is not installed") from None
    if done.returncode:
        reason = [*done.stderr.decode(errors="replace").strip().splitlines(), "failed"][0]
        raise InputError(f"{folder}: git: {reason.removeprefix('fatal: ')}")
    return done.stdout


def ignored_in(folder: str) -> set[str]:
    """Returns the normal paths of the files that git ignores below a folder.

    That is none without git, and none in a folder that is itself ignored, and so named on purpose.
    """
    if not shutil.which("git") or not os.access(folder, os.R_OK | os.X_OK):
        return set()
    with contextlib.ExitStack() as stack:
        root = root_of(os.path.realpath(folder))
        options: list[str] = []
        try:
            ask(folder, "rev-parse", "--show-toplevel")
        except InputError:
            # Outside a repository, or in one that git distrusts, an empty one stands in.
            empty = stack.enter_context(tempfile.TemporaryDirectory())
            ask(empty, "init", "--bare", "--template=")
            options = [f"--git-dir={empty}", f"--work-tree={root or os.path.realpath(folder)}"]
        if root and root != (real := pathlib.Path(folder).resolve()):
            with contextlib.suppress(InputError):
                ask(root, *options, "check-ignore", "--", os.fspath(real))
                return set()
        listing = "ls-files", "-z", "--others", "--ignored", "--exclude-standard"
        names = ask(folder, *options, *listing).split(b"\0")[:-1]
    return {os.path.normpath(os.path.join(folder, os.fsdecode(name))) for name in names}


def commit_of(folder: files.PathLike, revision: str) -> str:
    """Returns the commit that a user's name for one stands for."""
    ask(folder, "rev-parse", "--git-dir")
    try:
        found = ask(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except InputError:
        raise InputError(f"{folder}: '{revision}' names no commit here") from None
    return found.decode().strip()


class Since:
    """What has changed since a work tree parted from a revision, committed or not.

    Args:
        revision: Any name of a commit.
        named: Files and folders. Only their repositories count, and not those nested in them.
    """

    def __init__(self, revision: str, named: Iterable[str]) -> None:
        self._revision = revision
        roots = {self._place(path)[0] for path in named if os.path.exists(path)}
        self._changes = {root: self._find_changes(root) for root in roots}

    def has_changed(self, path: str) -> bool:
        """Says whether a file is new or differs. One that git ignores has not changed."""
        root, name = self._place(path)
        return name in self._changes.get(root, ())

    def earlier(self, path: str) -> bytes:
        """Returns a changed file as it was, under whatever name. A new file was empty."""
        root, name = self._place(path)
        blob = self._changes[root][name]
        return ask(root, "cat-file", "blob", blob) if blob.strip("0") else b""

    def _place(self, path: str) -> tuple[pathlib.Path, bytes]:
        real = pathlib.Path(path).resolve()
        if (root := root_of(real)) is None:
            raise InputError(f"{path}: --since needs files in a git repository")
        return root, os.fsencode(real.relative_to(root).as_posix())

    def _find_changes(self, root: pathlib.Path) -> dict[bytes, str]:
        """Maps each changed file to its earlier blob."""
        commit = self._parting(root)
        new = ask(root, "ls-files", "-z", "--others", "--exclude-standard").split(b"\0")[:-1]
        changes = dict.fromkeys(new, "")
        options = "--raw", "-z", "--no-abbrev", "--find-renames", "--ignore-submodules"
        fields = iter(ask(root, "diff", *options, commit, "--").split(b"\0")[:-1])
        for header in fields:
            *_, blob, _, status = header.decode().split()
            names = [next(fields) for _ in range(1 + (status[0] in "RC"))]
            changes[names[-1]] = blob
        return changes

    def _parting(self, root: pathlib.Path) -> str:
        """Returns the commit at which the work tree parted from the revision."""
        is_shallow = ask(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
        advice = (
            "This clone is shallow. Run git fetch --unshallow, or check out with fetch-depth: 0."
        )
        try:
            commit = commit_of(root, self._revision)
        except InputError as error:
            if self._revision == "HEAD":
                # Before the first commit, everything is new.
                return ask(root, "hash-object", "-t", "tree", "--stdin").decode().strip()
            raise InputError(f"{error}. {advice}" if is_shallow else error) from None
        with contextlib.suppress(InputError):
            return ask(root, "merge-base", commit, "HEAD").decode().strip()
        # Where the history is cut off, a commit still names its parents.
        header = (
            ask(root, "cat-file", "commit", "HEAD").partition(b"\n\n")[0] if is_shallow else b""
        )
        if is_shallow and f"\nparent {commit}\n".encode() not in header:
            raise InputError(
                f"{root}: cannot tell where HEAD parted from {self._revision}. {advice}"
            )
        return commit
