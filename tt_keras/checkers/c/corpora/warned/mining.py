"""Finds the commits of a history that mend a flaw of memory inside one function."""

import collections
import difflib
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pathspec

from tt_keras import files
from tt_keras.checkers.c.corpora import projects
from tt_keras.corpora import history

_FLAWS = (
    r"leak|null|deref|uninit|unitiali|not initiali|double.?free|after.?free|\buaf\b|realloc|"
    r"(missing|forgot\w*|check\w*).{0,30}(free|close|alloc|strdup)|coverity|scan-build|cppcheck|"
    r"static analy"
)
_MAX_FUNCTIONS, _MAX_CHANGED_LINES, _COMMITS_AT_ONCE = 3, 12, 200
_AFTER_FUNCTION = re.compile(r"(?<=\n\})[ \t]*\r?\n")
_LEFT_OUT = pathspec.GitIgnoreSpec.from_lines(projects.LEFT_OUT)
_LICENCE_CHARACTERS = 5000


class Change(NamedTuple):
    """One function's text before and after a commit, with whatever precedes it since the last."""

    commit: str
    path: str
    message: str
    before: str
    after: str


def changes(repository: files.PathLike) -> Iterator[Change]:
    """Yields the small changes of the commits whose message speaks of such a flaw."""
    commits = list(history.log(repository, {".c"}, _FLAWS, 10**6))
    for start in range(0, len(commits), _COMMITS_AT_ONCE):
        batch = commits[start : start + _COMMITS_AT_ONCE]
        blobs = {blob for commit in batch for _, *both in commit.changes for blob in both}
        texts = history.texts_of(repository, blobs)
        messages = history.messages_of(repository, [commit.name for commit in batch])
        for commit, message in zip(batch, messages, strict=True):
            found = list(_in_commit(commit, message, texts))
            if len(found) <= _MAX_FUNCTIONS:
                yield from filter(_is_small, found)


def _in_commit(commit: history.Commit, message: str, texts: Mapping[str, str]) -> Iterator[Change]:
    for path, old, new in commit.changes:
        if old not in texts or new not in texts or _LEFT_OUT.match_file(path):
            continue
        if projects.COPYLEFT.search(texts[old][:_LICENCE_CHARACTERS]):
            continue
        # Cutting at closing braces is a hundred times quicker than parsing both files.
        olds, news = (_AFTER_FUNCTION.split(texts[blob]) for blob in (old, new))
        if len(olds) == len(news):
            pairs = zip(olds, news, strict=True)
            yield from (Change(commit.name, path, message, a, b) for a, b in pairs if a != b)


def _is_small(change: Change) -> bool:
    old, new = ([x.strip() for x in text.splitlines()] for text in (change.before, change.after))
    a, b = collections.Counter(old), collections.Counter(new)
    if (a - b).total() + (b - a).total() > _MAX_CHANGED_LINES:
        return False
    steps = difflib.SequenceMatcher(None, old, new).get_opcodes()
    size = sum(max(i2 - i1, j2 - j1) for tag, i1, i2, j1, j2 in steps if tag != "equal")
    return 0 < size <= _MAX_CHANGED_LINES
