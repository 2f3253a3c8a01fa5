"""Hidden scratch folders beside their result, which not even `kill -9` leaves behind for good."""

import contextlib
import fcntl
import pathlib
import re
import shutil
import time
import uuid
from collections.abc import Iterator

# The shorter names are those of the first release, whose folders have no lock.
_NAME = re.compile(r"\.(?:[0-9a-f]{12}|[0-9a-z_]{8})\.tmp")
_LOCK, _SECONDS_WITHOUT_A_LOCK = ".lock", 86_400


@contextlib.contextmanager
def folder_in(parent: pathlib.Path) -> Iterator[pathlib.Path]:
    """Yields an empty folder, which may be renamed. It first removes those of dead runs."""
    parent.mkdir(parents=True, exist_ok=True)
    for old in [path for path in parent.iterdir() if _NAME.fullmatch(path.name)]:
        if _is_abandoned(old):
            shutil.rmtree(old, ignore_errors=True)
    own = parent / f".{uuid.uuid4().hex[:12]}.tmp"
    try:
        (own / "files").mkdir(parents=True)
        with open(own / "new", "w") as lock:
            # The system drops the lock however this process ends. Some disks have no locks.
            with contextlib.suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
                (own / "new").rename(own / _LOCK)
            yield own / "files"
    finally:
        shutil.rmtree(own, ignore_errors=True)


def _is_abandoned(folder: pathlib.Path) -> bool:
    try:
        if not (folder / _LOCK).exists():
            return time.time() - folder.stat().st_mtime > _SECONDS_WITHOUT_A_LOCK
        with open(folder / _LOCK, "r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
