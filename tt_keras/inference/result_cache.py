"""Keeps results between runs, in one SQLite file that only its owner can read.

A cache that cannot be read or written costs only time, so nothing here raises.

`results.sqlite` holds the models' answers for each function or sentence, and each file's findings.
An entry counts only for the same weights, settings and content. A C file's findings are made again
after any change to the project's C files, since they can depend on its macros and functions. Past
about 100 MB, the entries that have gone unused for longest are dropped.

Several runs can use it at once, and a file of another user's is not used. Analyzers and `--verify`
always run again, and nothing is kept of a server's answers. In Python, nothing is kept unless
`TreeDecoder.load` is given `cache=ResultCache.of_user()`.
"""

import contextlib
import dataclasses
import json
import os
import pathlib
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import cachetools

from tt_keras.inference import caches
from tt_keras.trees.results import Decoded, Hypothesis, Search
from tt_keras.trees.status import Status

MAX_BYTES, MAX_BYTES_IN_MEMORY, _ENTRY_BYTES = 100_000_000, 8_000_000, 300
_SECONDS_TO_WAIT, _SECONDS_A_DAY = 10, 86_400
_NO_DAMAGE = tuple(f"SQLITE_{x}" for x in "BUSY LOCKED READONLY FULL IOERR CANTOPEN".split())
_SCHEMA = "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, day INTEGER, value BLOB)"
_SIZE = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
_DROP_A_QUARTER = """DELETE FROM results WHERE rowid IN (
    SELECT rowid FROM results ORDER BY day, rowid LIMIT (SELECT count(*) FROM results) / 4 + 1)"""


class ResultCache:
    """Maps keys to JSON values. Threads and processes may share it.

    Args:
        path: Its file.
        max_bytes: Past this size, the entries that have gone unused for longest are dropped.
    """

    def __init__(self, path: pathlib.Path, max_bytes: int = MAX_BYTES) -> None:
        self._path, self._max_bytes, self._is_open = path, max_bytes, True

    @classmethod
    def of_user(cls) -> "ResultCache | None":
        """Returns the user's, unless the caches are turned off."""
        return cls(folder / "results.sqlite") if (folder := caches.folder()) else None

    def close(self) -> None:
        """Makes this object store nothing more."""
        self._is_open = False

    def get(self, keys: Sequence[str]) -> dict[str, Any]:
        """Returns the entries that there are."""
        found = {}
        with self._opened() as database:
            for key in keys if database else ():
                query = "SELECT day, value FROM results WHERE key = ?"
                for day, value in database.execute(query, [key]).fetchall():
                    # A value holds its key too, so zlib's checksum shows damage to either.
                    with contextlib.suppress(zlib.error, TypeError, KeyError):
                        found[key] = json.loads(zlib.decompress(value))[key]
                    if day != _today():
                        database.execute(
                            "UPDATE results SET day = ? WHERE key = ?", [_today(), key]
                        )
        return found

    def put(self, entries: Mapping[str, Any]) -> None:
        """Adds or replaces entries."""
        rows = [
            (k, _today(), zlib.compress(json.dumps({k: x}).encode())) for k, x in entries.items()
        ]
        if not (rows and self._is_open):
            return
        with self._opened() as database:
            if database:
                database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", rows)
                self._shrink(database)

    def _shrink(self, database: sqlite3.Connection) -> None:
        while database.execute(_SIZE).fetchone()[0] > self._max_bytes:
            if not database.execute(_DROP_A_QUARTER).rowcount:
                return

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        """Yields a connection inside a transaction, or None. A damaged file is removed."""
        database = None
        with contextlib.ExitStack() as stack:
            with self._forgiving():
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                # Closing any other descriptor of the file would drop SQLite's locks on it.
                with contextlib.suppress(FileExistsError):
                    os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
                # In a shared folder, someone else's file could hold any repair.
                if self._path.lstat().st_uid == os.getuid():
                    opened = sqlite3.connect(self._path, timeout=_SECONDS_TO_WAIT)
                    stack.callback(opened.close)
                    opened.execute("PRAGMA synchronous = OFF")
                    opened.execute(_SCHEMA)
                    database = opened
            with self._forgiving(), database or contextlib.nullcontext():
                yield database

    @contextlib.contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            pass
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if not getattr(error, "sqlite_errorname", "").startswith(_NO_DAMAGE):
                with contextlib.suppress(OSError):
                    self._path.unlink()


class MemoryCache(ResultCache):
    """Keeps its entries in this process alone, so that no draft is written to a disk."""

    def __init__(self, max_bytes: int = MAX_BYTES_IN_MEMORY) -> None:
        super().__init__(pathlib.Path(), max_bytes)
        self._entries = cachetools.LRUCache[str, str](max_bytes, lambda x: len(x) + _ENTRY_BYTES)
        self._lock = threading.Lock()

    def get(self, keys: Sequence[str]) -> dict[str, Any]:
        with self._lock:
            return {key: json.loads(self._entries[key]) for key in keys if key in self._entries}

    def put(self, entries: Mapping[str, Any]) -> None:
        for key, value in entries.items() if self._is_open else ():
            # An entry that is larger than the whole cache is refused.
            with self._lock, contextlib.suppress(ValueError):
                self._entries[key] = json.dumps(value)


def _today() -> int:
    return int(time.time() // _SECONDS_A_DAY)


class CachedSearch:
    """A `Search` that decodes only new trees, and that loads its model only for those.

    Args:
        load: Returns the model's search. It is called at most once.
        model: A digest of the model and its settings.
        cache: Where the results go.
    """

    def __init__(self, load: Callable[[], Search], model: str, cache: ResultCache) -> None:
        self._load, self._model, self._cache = load, model, cache
        self._search: Search | None = None
        self._lock = threading.Lock()

    @property
    def is_loaded(self) -> bool:
        """Whether any tree has been new."""
        return self._search is not None

    def __call__(
        self, texts: Sequence[str], min_confidence: float, min_listed: float
    ) -> list[Decoded]:
        keys = [caches.key(self._model, text, min_confidence, min_listed) for text in texts]
        known = self._cache.get(keys)
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            with self._lock:
                self._search = self._search or self._load()
            found = self._search(list(new.values()), min_confidence, min_listed)
            fresh = {
                key: [status, list(map(dataclasses.astuple, listed))]
                for key, (status, listed) in zip(new, found, strict=True)
            }
            self._cache.put(fresh)
            known |= fresh
        return [
            Decoded(
                Status(status), [Hypothesis(a, b, c, tuple(origins)) for a, b, c, origins in rows]
            )
            for status, rows in map(known.__getitem__, keys)
        ]
