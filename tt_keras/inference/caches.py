"""Where the caches lie, and the keys that outdate their entries."""

import functools
import hashlib
import importlib.metadata
import importlib.resources
import json
import os
import pathlib

# An upgrade of one of these can change a graph, a tree or a word's forms.
_LIBRARIES = """keras tensorflow tensorflow-text tree-sitter tree-sitter-c tree-sitter-cpp
    tree-sitter-python markdown-it-py lemminflect symspellpy""".split()
_PACKAGE = pathlib.Path(str(importlib.resources.files("tt_keras")))
_SOURCES = sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.glob("frontends/*/*.npz")])
# Taken at the import, so that an upgrade during a long run cannot misname an entry.
_SOURCE_DIGEST = hashlib.sha256(b"".join(map(pathlib.Path.read_bytes, _SOURCES))).hexdigest()


def folder() -> pathlib.Path | None:
    """Returns the user's folder for the caches, or None if they are turned off."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    name = os.environ.get("TT_KERAS_CACHE", os.path.join(base, "tt-keras"))
    return pathlib.Path(name) if name else None


def key(*inputs: object) -> str:
    """Returns a digest of some JSON values, of this package's source, and of its libraries."""
    return hashlib.sha256(json.dumps([_software(), *inputs]).encode()).hexdigest()[:32]


@functools.cache
def _software() -> str:
    def version(name: str) -> list[str]:
        return [found.version for found in importlib.metadata.distributions(name=name)][:1]

    return json.dumps([_SOURCE_DIGEST, *map(version, _LIBRARIES)])
