"""Where the caches lie, and the keys that outdate their entries."""

import functools
import hashlib
import importlib.metadata
import importlib.resources
import json
import os
import pathlib

# An upgrade of one of these can change a graph.
_LIBRARIES = ("keras", "tensorflow", "tensorflow-text")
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
    software = [_SOURCE_DIGEST, *map(version_of, _LIBRARIES)]
    return hashlib.sha256(json.dumps([software, *inputs]).encode()).hexdigest()[:32]


@functools.cache
def version_of(package: str) -> str:
    """Returns an installed package's version, or the empty string."""
    return next((found.version for found in importlib.metadata.distributions(name=package)), "")
