"""The share of real projects' function definitions that the C front end reads."""

import collections
import pathlib
import shutil
import subprocess
from collections.abc import Iterator, Sequence

from tt_keras.errors import InputError
from tt_keras.frontends.c import document
from tt_keras.trees import Vocabulary

_CTAGS = "--options=NONE --quiet --languages=C --kinds-C=f -x --_xformat=%n:%N:%F".split()
_FILES_AT_ONCE = 200


def table(folder: pathlib.Path) -> Iterator[str]:
    """Yields a Markdown table's lines, with a row for the `.c` files of each project in a folder.

    Universal Ctags finds the definitions. One is parsed if a function holds the line of its name,
    and else named if a note has its name.
    """
    projects = sorted(path for path in folder.glob("*") if path.is_dir())
    if not projects:
        raise InputError(f"{folder}: expected a folder for each project, found none")
    program = shutil.which("ctags-universal") or shutil.which("ctags")
    if program is None:
        raise InputError("ctags is missing. Install it with: apt-get install universal-ctags")
    yield "| Project | Definitions | Parsed | Share | Neither parsed nor named |"
    yield "|---|---|---|---|---|"
    totals: collections.Counter[str] = collections.Counter()
    for project in projects:
        paths = sorted(path.absolute() for path in project.rglob("*.c") if path.is_file())
        counts: collections.Counter[str] = collections.Counter()
        for path, tags in _definitions(program, paths).items():
            counts.update(_outcomes(path, tags))
        totals += counts
        yield _row(project.name, counts)
    yield _row("All", totals)


def _row(name: str, counts: collections.Counter[str]) -> str:
    total, parsed = counts.total(), counts["parsed"]
    return (
        f"| {name} | {total:,} | {parsed:,} | {parsed / max(1, total):.2%} | {counts['lost']:,} |"
    )


def _definitions(program: str, paths: Sequence[pathlib.Path]) -> dict[str, list[tuple[int, str]]]:
    """Returns the line and the name of each file's definitions."""
    found = collections.defaultdict(list)
    for start in range(0, len(paths), _FILES_AT_ONCE):
        command = [program, *_CTAGS, *map(str, paths[start : start + _FILES_AT_ONCE])]
        done = subprocess.run(command, capture_output=True, text=True, errors="surrogateescape")
        if done.returncode:
            raise InputError(f"{program} failed. Is it Universal Ctags? {done.stderr.strip()}")
        for row in done.stdout.splitlines():
            line, name, path = row.split(":", 2)
            found[path].append((int(line), name))
    return found


def _outcomes(path: str, tags: Sequence[tuple[int, str]]) -> Iterator[str]:
    text = pathlib.Path(path).read_bytes().decode(errors="replace")
    found = document.read(text, Vocabulary([], []), path)
    parsed: set[int] = set()
    for unit in found.units:
        assert isinstance(unit, document.Function)
        last = unit.file.lines.number(unit.file.offset(unit.node.end_byte - 1))
        parsed.update(range(unit.line, last + 1))
    named = {note.message.partition(":")[0].removeprefix("skipped ") for note in found.notes}
    for line, name in tags:
        yield "parsed" if line in parsed else "named" if name in named else "lost"
