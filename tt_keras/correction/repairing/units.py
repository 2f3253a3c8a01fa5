"""Chooses the files that an analyzer is given."""

import contextlib
import os
import pathlib
import re
from collections.abc import Callable, Container, Sequence

from tt_keras import files
from tt_keras.errors import InputError

_INCLUDED = re.compile(rb'#[ \t]*include[ \t]*[<"](?:[^>"\r\n]*[/\\])?([^>"\r\n/\\]+)[>"]')
# The programs with which a build system tries the compiler are no part of the project.
_PROBES = frozenset(["CMakeFiles", "meson-private"])


def translation_units(
    paths: Sequence[str],
    named: Container[str],
    is_source: Callable[[str], bool],
    has_functions: Callable[[str], bool],
) -> list[str]:
    """Returns the sources, and each header with a function that is named or that none includes."""
    paths = [x for x in paths if x in named or _PROBES.isdisjoint(pathlib.PurePath(x).parts)]
    sources, unseen = set(filter(is_source, paths)), dict[bytes, list[str]]()
    for path in (path for path in paths if path not in sources):
        unseen.setdefault(os.fsencode(os.path.basename(path)), []).append(path)
    waiting = list(sources)
    while waiting and unseen:
        # The analyzer will say why it cannot read the file.
        with contextlib.suppress(InputError):
            for name in _INCLUDED.findall(files.read_bytes(waiting.pop())):
                waiting += unseen.pop(name, ())
    alone = {path for same_name in unseen.values() for path in same_name}
    return [x for x in paths if x in sources or ((x in named or x in alone) and has_functions(x))]
